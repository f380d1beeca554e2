# The .gitlab-ci.yml of a repository of Clusters and Applications. docs/pull-requests.md says what to require.
# Put the full hash of one commit of vks-cmp in the place of main, in both lines.
# For a mirror, use `include: project`, and set VKS_CMP_SOURCE. The jobs run in the stage test.
include:
  - remote: https://raw.githubusercontent.com/vks-cmp/vks-cmp/main/templates/gate.yml
variables:
  VKS_CMP_REF: main
# Without the first rule, a branch's pipeline could pass in the place of the gate's.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH && $CI_COMMIT_REF_PROTECTED == "true"
