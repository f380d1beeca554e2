# Jobs for the .gitlab-ci.yml of a repository of Clusters and Applications.
.vks-cmp:
  # The image that you built from vks-cmp's Dockerfile. It has git, helm and kustomize.
  image: $VKS_CMP_IMAGE
  variables:
    GIT_DEPTH: "0"
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  before_script:
    - git config --global --add safe.directory "$CI_PROJECT_DIR"

applications:
  extends: .vks-cmp
  script:
    - vks-cmp patch . --check

clusters:
  extends: .vks-cmp
  script:
    - vks-cmp check . --snapshot supervisor.snapshot

nodes:
  extends: .vks-cmp
  script:
    - vks-cmp plan . --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --snapshot supervisor.snapshot -o markdown --fail-on delete > plan.md
  artifacts:
    when: always
    expose_as: node plan
    paths: [plan.md]
