# .github/workflows/vks.yaml for a repository of Clusters and Applications, with a project file (vks-cmp init).
# Make the job gate a required check, and give .vks-cmp/ and .vks-cmp.yaml an entry in CODEOWNERS.
name: VKS
on: pull_request
permissions:
  contents: read
concurrency:
  group: vks-${{ github.event.pull_request.number }}
  cancel-in-progress: true
jobs:
  gate:
    runs-on: ubuntu-latest
    container:
      # The image that you built from vks-cmp's Dockerfile. It has git, helm and kustomize.
      image: ${{ vars.VKS_CMP_IMAGE }}
      options: --user root
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          submodules: recursive
          persist-credentials: false
      - run: git config --global --add safe.directory '*'
      - run: vks-cmp gate --base "origin/$GITHUB_BASE_REF" -o github --comment comment.md
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with: {name: comment, path: comment.md, if-no-files-found: ignore}

  # Keeps one comment up to date. A fork's token cannot comment; its author reads the job's log.
  comment:
    needs: gate
    if: ${{ !cancelled() && github.event.pull_request.head.repo.id == github.event.repository.id }}
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v4
        continue-on-error: true
        with: {name: comment}
      - env:
          TOKEN: ${{ github.token }}
          PULL: ${{ github.event.pull_request.number }}
        run: |
          api() { curl --fail --silent --show-error --header "Authorization: Bearer $TOKEN" "$@"; }
          issues=$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues
          marker='<!-- vks-cmp gate -->'
          { echo "$marker"; grep '' comment.md || echo 'vks-cmp made no report; see the log.'; } | jq --raw-input --slurp '{body: .}' > body.json
          own=$(api "$issues/$PULL/comments?per_page=100" |
            jq --arg marker "$marker" 'first(.[] | select(.user.login == "github-actions[bot]" and (.body | startswith($marker))) | .id)')
          if [ -n "$own" ]; then
            api --request PATCH --data @body.json "$issues/comments/$own" > /dev/null
          else
            api --request POST --data @body.json "$issues/$PULL/comments" > /dev/null
          fi
