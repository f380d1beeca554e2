# .github/workflows/vks-next-wave.yaml: opens the pull request of an upgrade's next wave.
# A person then runs `vks-cmp approve` on its branch, and pushes. Put your own version in the place of v1.33.
# The runner must reach your Supervisors, and have vks-cmp, git, gh and kubectl with its vsphere plugin.
# docs/logging-in.md explains the login. PULL_REQUEST_TOKEN is not the job's own token, whose pull requests start no checks.
# It must be able to write contents and pull requests.
name: Upgrade the next wave
on:
  schedule:
    - cron: "47 6 * * 1-4"
  workflow_dispatch:
permissions:
  contents: read
concurrency: vks-next-wave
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
      # The gate judges the wave's order by the snapshots, so they go into the pull request.
      - run: vks-cmp snapshot
      # It writes nothing while a stage is not done, and fails while an upgraded Cluster is unhealthy.
      - run: vks-cmp upgrade --to v1.33 --max 3 --write -o markdown > "$RUNNER_TEMP/description.md"
      - name: Open the pull request
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ secrets.PULL_REQUEST_TOKEN }}
        run: |
          git add --all
          git diff --cached --quiet -- ':!*.snapshot' && exit 0
          # An open pull request may hold an approval already.
          [ -z "$(gh pr list --head vks-next-wave --json number --jq '.[].number')" ] || exit 0
          git -c user.name=vks-cmp -c user.email=vks-cmp@example.com commit --message "Upgrade the next wave"
          git push --force origin HEAD:refs/heads/vks-next-wave
          gh pr create --head vks-next-wave --title "Upgrade the next wave" --body-file "$RUNNER_TEMP/description.md"
