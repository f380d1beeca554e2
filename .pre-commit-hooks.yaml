# Each hook reads the whole repository: an edit to a Cluster can change what its Application needs.
- id: vks-cmp-patch
  name: Applications have the settings that their VKS Clusters need
  language: golang
  entry: vks-cmp patch . --check
  pass_filenames: false
- id: vks-cmp-fix
  name: VKS Clusters have the sync option and no pinned image
  language: golang
  entry: vks-cmp fix . --check
  pass_filenames: false
- id: vks-cmp-check
  name: VKS Clusters will be admitted, and are safe
  language: golang
  entry: vks-cmp check .
  pass_filenames: false
