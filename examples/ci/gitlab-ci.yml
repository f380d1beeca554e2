# Jobs for the .gitlab-ci.yml of a repository of Clusters and Applications, with a project file (vks-cmp init).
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
    - vks-cmp check --fail-on unknown

nodes:
  extends: .vks-cmp
  script:
    # unknown also fails for what is worse: a roll, and a delete. Merge those on purpose.
    - vks-cmp plan --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" -o markdown --fail-on delete,unknown > plan.md
  artifacts:
    when: always
    expose_as: node plan
    paths: [plan.md]

# Keeps one comment up to date. VKS_CMP_TOKEN is a project access token with the scope api and the role Reporter.
comment:
  image: alpine:3
  needs: [nodes]
  resource_group: vks-cmp-$CI_MERGE_REQUEST_IID
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $VKS_CMP_TOKEN
      when: always
  script:
    - apk add --no-cache curl jq
    - |
      api() { curl --fail --silent --show-error --header "PRIVATE-TOKEN: $VKS_CMP_TOKEN" "$@"; }
      notes=$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes
      marker='<!-- vks-cmp plan -->'
      { echo "$marker"; grep '' plan.md || echo 'vks-cmp made no plan; see the log.'; } > comment.md
      me=$(api "$CI_API_V4_URL/user" | jq .id)
      own=$(api "$notes?sort=asc&per_page=100" | jq --arg marker "$marker" --argjson me "$me" 'first(.[] | select(.author.id == $me and (.body | startswith($marker))) | .id)')
      method=${own:+PUT}
      api --request "${method:-POST}" --data-urlencode body@comment.md "$notes${own:+/$own}" > /dev/null
