# The gate for GitLab. Include this file, as examples/ci/gitlab-ci.yml does, and set its variables there.
#
#   VKS_CMP_IMAGE   An image that you built from vks-cmp's Dockerfile. Without one, the job builds the programs from source.
#   VKS_CMP_SOURCE  The repository to build from.
#   VKS_CMP_REF     Its commit's full hash, or a tag or branch.
#   VKS_CMP_FLAGS   More flags for the gate, one to a line, each as --name=value.
#   VKS_CMP_TOKEN   For the comment: a project access token with the scope api and the role Reporter.
#                   A protected variable does not reach a merge request, so whoever can push a branch can read this one.
variables:
  VKS_CMP_IMAGE: golang:1.26-bookworm
  VKS_CMP_SOURCE: https://github.com/vks-cmp/vks-cmp.git
  VKS_CMP_REF: main

.vks-cmp:
  image: $VKS_CMP_IMAGE
  needs: []
  interruptible: true
  variables:
    GIT_DEPTH: "0"
    GIT_SUBMODULE_STRATEGY: recursive
  before_script:
    # A merge request's pipeline has no branches, and Applications may follow any. A fork's own copies do not count.
    - |
      git config --global --add safe.directory '*'
      git remote set-url origin "${CI_REPOSITORY_URL%"$CI_PROJECT_PATH.git"}${CI_MERGE_REQUEST_PROJECT_PATH:-$CI_PROJECT_PATH}.git"
      git fetch --quiet --force --prune origin '+refs/heads/*:refs/remotes/origin/*' '+refs/tags/*:refs/tags/*'
    # Any branch can write the cache that GitLab gives a merge request. So this one is an artifact of the base branch's job.
    - |
      work=$(mktemp -d)
      export VKS_CMP_CACHE_DIR="$work/cache"
      branch=$(printf %s "${CI_MERGE_REQUEST_TARGET_BRANCH_NAME:-$CI_COMMIT_BRANCH}" | sed 's,/,%2F,g')
      artifacts=$CI_API_V4_URL/projects/${CI_MERGE_REQUEST_PROJECT_ID:-$CI_PROJECT_ID}/jobs/artifacts/$branch/raw
      if curl --fail --silent --location --output "$work.tar.gz" "$artifacts/vks-cmp-cache.tar.gz?job=vks-cmp-cache&job_token=$CI_JOB_TOKEN"; then
        tar --extract --gzip --no-same-owner --file "$work.tar.gz" --directory "$work" || rm -rf "${work:?}"/*
      fi
    - |
      if ! command -v vks-cmp >/dev/null; then
        clone=$(mktemp -d)
        git -C "$clone" init --quiet
        git -C "$clone" fetch --quiet --depth 1 "$VKS_CMP_SOURCE" "$VKS_CMP_REF"
        version=$(git -C "$clone" rev-parse FETCH_HEAD)
        if [ ! -x "$work/tools/$version/vks-cmp" ]; then
          rm -rf "$work/tools"
          git -C "$clone" checkout --quiet FETCH_HEAD
          "$clone/scripts/install" "$work/tools/$version" "$version"
        fi
        export PATH="$work/tools/$version:$PATH"
      fi
    - |
      set --
      while read -r flag; do
        [ -z "$flag" ] || set -- "$@" "$flag"
      done <<END
      ${VKS_CMP_FLAGS:-}
      END

vks-cmp-gate:
  extends: .vks-cmp
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  # One job at a time, so that two never both add a comment.
  resource_group: vks-cmp-$CI_MERGE_REQUEST_IID
  script:
    - env -u VKS_CMP_TOKEN vks-cmp gate "$@" --comment vks-cmp-report.md
  after_script:
    - |
      # The merge request may have brought a file of that name, which the gate has not replaced if it never started.
      if git ls-files --error-unmatch vks-cmp-report.md >/dev/null 2>&1 || [ ! -s vks-cmp-report.md ]; then
        rm -rf vks-cmp-report.md
        echo 'vks-cmp made no report; see the log.' >vks-cmp-report.md
      fi
      [ -n "${VKS_CMP_TOKEN:-}" ] || { echo 'No comment, since this job has no VKS_CMP_TOKEN.' && exit 0; }
      command -v jq >/dev/null || { apt-get update --quiet && apt-get install --quiet --yes jq; }
      api() { curl --fail --silent --show-error --header "PRIVATE-TOKEN: $VKS_CMP_TOKEN" "$@"; }
      notes=$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes
      marker='<!-- vks-cmp gate -->'
      me=$(api "$CI_API_V4_URL/user" | jq .id)
      page=0 count=100 own=
      while [ -z "$own" ] && [ "$count" = 100 ]; do
        page=$((page + 1))
        list=$(api "$notes?sort=asc&per_page=100&page=$page")
        count=$(printf %s "$list" | jq length)
        own=$(printf %s "$list" |
          jq --arg marker "$marker" --argjson me "$me" 'first(.[] | select(.author.id == $me and (.body | startswith($marker))) | .id)')
      done
      method=${own:+PUT}
      { echo "$marker" && cat vks-cmp-report.md; } | api --request "${method:-POST}" --data-urlencode body@- "$notes${own:+/$own}" >/dev/null
  artifacts:
    when: always
    expose_as: vks-cmp gate
    paths: [vks-cmp-report.md]

# It fills the cache for the merge requests into its branch.
vks-cmp-cache:
  extends: .vks-cmp
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH && $CI_COMMIT_REF_PROTECTED == "true"
  allow_failure: true
  script:
    - env -u VKS_CMP_TOKEN vks-cmp gate "$@" --base HEAD || [ $? = 1 ]
    - rm -rf vks-cmp-cache.tar.gz
    - tar --create --gzip --file vks-cmp-cache.tar.gz --directory "$work" .
  artifacts:
    expire_in: 1 day
    paths: [vks-cmp-cache.tar.gz]
