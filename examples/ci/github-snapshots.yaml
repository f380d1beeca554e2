# .github/workflows/vks-snapshots.yaml: refreshes the snapshots in a pull request.
# The runner must reach your Supervisors, and have vks-cmp, git, gh and kubectl with its vsphere plugin.
# docs/logging-in.md explains the login. PULL_REQUEST_TOKEN is not the job's own token, whose pull requests start no checks.
# It must be able to write contents and pull requests.
name: Refresh the snapshots
on:
  schedule:
    - cron: "17 5 * * 1-5"
  workflow_dispatch:
permissions:
  contents: read
concurrency: vks-snapshots
jobs:
  propose:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
        with:
          token: ${{ secrets.PULL_REQUEST_TOKEN }}
      # A token lasts some hours, so each run logs in.
      - name: Log in
        env:
          SUPERVISORS: ${{ vars.SUPERVISORS }}
          VSPHERE_USERNAME: ${{ vars.VSPHERE_USERNAME }}
          KUBECTL_VSPHERE_PASSWORD: ${{ secrets.VSPHERE_PASSWORD }}
        run: |
          export KUBECONFIG=$RUNNER_TEMP/kubeconfig
          echo "KUBECONFIG=$KUBECONFIG" >> "$GITHUB_ENV"
          for server in $SUPERVISORS; do
            kubectl vsphere login --server "$server" --vsphere-username "$VSPHERE_USERNAME"
          done
      - run: vks-cmp snapshot
      - name: Open or update the pull request
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ secrets.PULL_REQUEST_TOKEN }}
        run: |
          git add --all
          git diff --cached --quiet && exit 0
          git -c user.name=vks-cmp -c user.email=vks-cmp@example.com commit --message "Refresh the snapshots"
          git push --force origin HEAD:refs/heads/vks-snapshots
          [ -n "$(gh pr list --head vks-snapshots --json number --jq '.[].number')" ] ||
            gh pr create --head vks-snapshots --title "Refresh the snapshots" --body "The Supervisors have changed."
