# Jobs for the .gitlab-ci.yml of a repository of Clusters and Applications, with a project file (vks-cmp init).
# Require a passing pipeline, and give .vks-cmp/ and .vks-cmp.yaml an entry in CODEOWNERS.
gate:
  # The image that you built from vks-cmp's Dockerfile. It has git, helm and kustomize.
  image: $VKS_CMP_IMAGE
  variables:
    GIT_DEPTH: "0"
    GIT_SUBMODULE_STRATEGY: recursive
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  before_script:
    - git config --global --add safe.directory '*'
    # A merge request's pipeline has no branches, and Applications may follow any.
    - git fetch --quiet --tags origin '+refs/heads/*:refs/remotes/origin/*'
  script:
    - vks-cmp gate --base "origin/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME" --comment comment.md
  artifacts:
    when: always
    expose_as: vks-cmp gate
    paths: [comment.md]

# Keeps one comment up to date. VKS_CMP_TOKEN is a project access token with the scope api and the role Reporter.
comment:
  image: alpine:3
  needs: [gate]
  resource_group: vks-cmp-$CI_MERGE_REQUEST_IID
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $VKS_CMP_TOKEN
      when: always
  before_script:
    - apk add --no-cache curl jq
  script:
    - |
      api() { curl --fail --silent --show-error --header "PRIVATE-TOKEN: $VKS_CMP_TOKEN" "$@"; }
      notes=$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes
      marker='<!-- vks-cmp gate -->'
      { echo "$marker"; grep '' comment.md || echo 'vks-cmp made no report; see the log.'; } > body.md
      me=$(api "$CI_API_V4_URL/user" | jq .id)
      own=$(api "$notes?sort=asc&per_page=100" |
        jq --arg marker "$marker" --argjson me "$me" 'first(.[] | select(.author.id == $me and (.body | startswith($marker))) | .id)')
      method=${own:+PUT}
      api --request "${method:-POST}" --data-urlencode body@body.md "$notes${own:+/$own}" > /dev/null
