apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: analytics
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/fleet.git
    targetRevision: main
    path: examples/helm/chart
    helm:
      valueFiles:
        - ../values-prod.yaml
  destination:
    server: https://supervisor.example.com:6443
    namespace: prod
