apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: edge
  namespace: argocd
spec:
  goTemplate: true
  syncPolicy:
    # Otherwise a directory that goes takes its cluster with it.
    preserveResourcesOnDeletion: true
  generators:
    - git:
        repoURL: https://git.example.com/fleet.git
        revision: main
        directories:
          - path: examples/applicationset/clusters/*
  template:
    metadata:
      name: "{{ .path.basename }}"
    spec:
      project: default
      source:
        repoURL: https://git.example.com/fleet.git
        targetRevision: main
        path: "{{ .path.path }}"
      destination:
        server: https://supervisor.example.com:6443
        namespace: prod
