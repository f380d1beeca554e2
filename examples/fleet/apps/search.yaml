apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: search
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/fleet.git
    targetRevision: main
    path: examples/fleet/clusters/search
  destination:
    server: https://supervisor.example.com:6443
    namespace: prod
