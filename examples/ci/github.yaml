# .github/workflows/vks.yaml for a repository of Clusters and Applications. docs/pull-requests.md says what to require.
name: VKS
on:
  # A pull request that gets another base is "edited". Do not skip that event: a skipped job counts as passed.
  pull_request:
    types: [opened, synchronize, reopened, edited]
  merge_group:
  # This fills the cache. List each branch that pull requests go into.
  push:
    branches: [main]
permissions: {actions: read, contents: read, pull-requests: write}
concurrency: vks-${{ github.ref }}
jobs:
  gate:
    # A push judges nothing, so its job must not have the required check's name.
    name: ${{ github.event_name == 'push' && 'cache' || 'gate' }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          # The gate makes the merge itself, with the base as it is now.
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          # A private submodule also needs a token that can read it.
          submodules: recursive
          persist-credentials: false
      # Put the full hash of a commit of vks-cmp in the place of main.
      - uses: vks-cmp/vks-cmp@main
