apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: web
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/fleet.git
    targetRevision: main
    path: examples/kustomize/overlays/prod
    kustomize:
      namePrefix: prod-
  destination:
    server: https://supervisor.example.com:6443
    namespace: prod
