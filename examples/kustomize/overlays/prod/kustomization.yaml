resources:
  - ../../base
patches:
  - path: control-plane.yaml
