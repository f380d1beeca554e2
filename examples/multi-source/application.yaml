# A plugin cannot read $values, so this one stays on Helm, and patch alone ends its drift.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: reports
  namespace: argocd
spec:
  project: default
  sources:
    - repoURL: https://git.example.com/fleet.git
      targetRevision: main
      path: examples/helm/chart
      helm:
        valueFiles:
          - $values/examples/multi-source/values/reports.yaml
    - repoURL: https://git.example.com/fleet.git
      targetRevision: main
      ref: values
  destination:
    server: https://supervisor.example.com:6443
    namespace: prod
