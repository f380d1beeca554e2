# .github/workflows/vks.yaml for a repository of Clusters and Applications.
name: VKS
on: pull_request
permissions:
  contents: read
jobs:
  vks-cmp:
    runs-on: ubuntu-latest
    container:
      # The image that you built from vks-cmp's Dockerfile. It has git, helm and kustomize.
      image: ${{ vars.VKS_CMP_IMAGE }}
      options: --user root
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - name: Applications have their settings
        run: vks-cmp patch . --check
      - name: Clusters will be admitted, and are safe
        if: ${{ !cancelled() }}
        run: vks-cmp check . --snapshot supervisor.snapshot -o github
      - name: Which nodes this replaces
        if: ${{ !cancelled() }}
        run: vks-cmp plan . --base "origin/$GITHUB_BASE_REF" --snapshot supervisor.snapshot -o markdown --fail-on delete >> "$GITHUB_STEP_SUMMARY"
