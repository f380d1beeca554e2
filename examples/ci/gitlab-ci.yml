# The .gitlab-ci.yml of a repository of Clusters and Applications, with a project file (vks-cmp init).
# Require a passing pipeline, and give .vks-cmp/, .vks-cmp.yaml and this file an entry in CODEOWNERS.
# Put one commit of vks-cmp in the place of main, in both lines.
include:
  - remote: https://raw.githubusercontent.com/vks-cmp/vks-cmp/main/templates/gate.yml
variables:
  VKS_CMP_REF: main
