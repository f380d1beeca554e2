# .github/workflows/vks.yaml for a repository of Clusters and Applications, with a project file (vks-cmp init).
name: VKS
on: pull_request
permissions:
  contents: read
  pull-requests: write
concurrency:
  group: vks-${{ github.event.pull_request.number }}
  cancel-in-progress: true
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
          persist-credentials: false
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - name: Applications have their settings
        run: vks-cmp patch . --check
      - name: Clusters will be admitted, and are safe
        if: ${{ !cancelled() }}
        run: vks-cmp check -o github --fail-on unknown
      # unknown also fails for what is worse: a roll, and a delete. Merge those on purpose.
      - name: Which nodes this replaces
        if: ${{ !cancelled() }}
        run: vks-cmp plan --base "origin/$GITHUB_BASE_REF" -o markdown --fail-on delete,unknown > "$RUNNER_TEMP/plan.md"
      - name: Keep one comment up to date
        if: ${{ !cancelled() }}
        uses: actions/github-script@v7
        with:
          script: |
            const marker = '<!-- vks-cmp plan -->'
            const plan = require('fs').readFileSync(`${process.env.RUNNER_TEMP}/plan.md`, 'utf8') || 'vks-cmp made no plan; see the log.'
            await core.summary.addRaw(plan).write()
            // A fork's token cannot comment.
            if (context.payload.pull_request.head.repo.id !== context.payload.repository.id) return
            const pull = { ...context.repo, issue_number: context.issue.number }
            const comments = await github.paginate(github.rest.issues.listComments, pull)
            const own = comments.find(c => c.user.login === 'github-actions[bot]' && c.body.startsWith(marker))
            const body = `${marker}\n${plan}`
            await (own ? github.rest.issues.updateComment({ ...context.repo, comment_id: own.id, body }) : github.rest.issues.createComment({ ...pull, body }))
