# .pre-commit-config.yaml for a repository of Clusters and Applications, with a project file and vks-cmp on the PATH.
# Each hook reads the whole repository: an edit to a Cluster can change what its Application needs.
repos:
  - repo: local
    hooks:
      - id: vks-cmp-patch
        name: Applications have their settings
        language: system
        entry: vks-cmp patch . --check
        pass_filenames: false
      - id: vks-cmp-check
        name: Clusters will be admitted, and are safe
        language: system
        entry: vks-cmp check --fail-on unknown
        pass_filenames: false
