# Add this under components in the kustomization that installs Argo CD, and name your image under images.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: sidecar.yaml
configMapGenerator:
  - name: argocd-cm
    behavior: merge
    files:
      - resource.customizations.health.cluster.x-k8s.io_Cluster=health.lua
    options:
      disableNameSuffixHash: true
