version: "2"
run:
  build-tags: [renderers]
formatters:
  enable: [gofmt]
linters:
  default: standard
  enable: [depguard, errorlint, forbidigo, gocritic, lll, misspell, nilerr, nolintlint, unconvert, unparam]
  exclusions:
    rules:
      - {path: '(^|/)(e2e|internal/cli)/|_test\.go$', linters: [forbidigo]}
      - {path: '(^|/)e2e/', linters: [depguard]}
  settings:
    lll:
      line-length: 140
    staticcheck:
      dot-import-whitelist: [github.com/vks-cmp/vks-cmp/internal/testkit]
    forbidigo:
      forbid:
        - {pattern: '^(fmt\.Print.*|os\.Std(out|err)|print(ln)?)$', msg: only cli prints}
        - {pattern: '^runtime\.GC$', msg: a library does not stop its caller's program}
    depguard:
      # A group imports only the groups below it. The rules go by folder, so they cover a new package.
      rules:
        base:
          files: ["!$test", "**/internal/base/**"]
          list-mode: lax
          deny: &own [{pkg: github.com/vks-cmp/vks-cmp}]
          allow: [github.com/vks-cmp/vks-cmp/internal/base, github.com/vks-cmp/vks-cmp/docs]
        vks:
          files: ["!$test", "**/internal/vks/**"]
          list-mode: lax
          deny: *own
          allow: [github.com/vks-cmp/vks-cmp/internal/base, github.com/vks-cmp/vks-cmp/internal/vks]
        argocd:
          files: ["!$test", "**/internal/argocd/**"]
          deny:
            - pkg: github.com/vks-cmp/vks-cmp/internal/repo
            - pkg: github.com/vks-cmp/vks-cmp/internal/predict
        repo:
          files: ["!$test", "**/internal/repo/**"]
          deny: [{pkg: github.com/vks-cmp/vks-cmp/internal/predict}]
        predict:
          files: ["!$test", "**/internal/predict/**"]
          deny: [{pkg: github.com/vks-cmp/vks-cmp/internal/repo}]
        below-supervisors:
          files: ["!$test", "**/internal/{argocd,repo,predict}/**"]
          deny: [{pkg: github.com/vks-cmp/vks-cmp/internal/supervisors}]
        below-change:
          files: ["!$test", "**/internal/{argocd,repo,predict,supervisors}/**"]
          deny: [{pkg: github.com/vks-cmp/vks-cmp/internal/change}]
        below-judge:
          files: ["!$test", "**/internal/{argocd,repo,predict,supervisors,change}/**"]
          deny: [{pkg: github.com/vks-cmp/vks-cmp/internal/judge}]
        below-rollout:
          files: ["!$test", "**/internal/{argocd,repo,predict,supervisors,change,judge}/**"]
          deny: [{pkg: github.com/vks-cmp/vks-cmp/internal/rollout}]
        below-cli:
          files: ["!$test", "**/internal/{argocd,repo,predict,supervisors,change,judge,rollout,commands}/**"]
          deny:
            - pkg: github.com/vks-cmp/vks-cmp/internal/commands
            - pkg: github.com/vks-cmp/vks-cmp/internal/cli
            - pkg: github.com/vks-cmp/vks-cmp/plugin
            - pkg: github.com/vks-cmp/vks-cmp/generators
        # With these two rules, and a test of its dependencies, the sidecar links neither.
        argo-cd-in-one-package:
          files: ["!$test", "!**/internal/argocd/diff/**"]
          deny: [{pkg: github.com/argoproj}, {pkg: github.com/itchyny/gojq}]
        client-go-in-one-package:
          files: ["!$test", "!**/internal/predict/kubeclient/**"]
          deny: [{pkg: k8s.io/client-go}]
        # Files come as a filetree. Only the file that starts Helm and Kustomize knows where their copies stand.
        files-are-an-argument:
          files: ["!$test", "**/internal/{argocd,repo}/**", "!**/internal/argocd/render/process.go"]
          deny: [{pkg: os}, {pkg: path/filepath}, {pkg: io/ioutil}]
        judges-do-no-io:
          files: ["!$test", "**/internal/predict/*.go", "**/internal/{judge,predict/nodes,rollout/upgradepath}/**", "**/internal/commands/{check,drift,status}/**"]
          deny:
            - pkg: os
            - pkg: net$
            - pkg: net/http
            - pkg: github.com/vks-cmp/vks-cmp/internal/predict/kubeclient
            - pkg: github.com/vks-cmp/vks-cmp/internal/supervisors
            - pkg: github.com/vks-cmp/vks-cmp/internal/base/filetree
