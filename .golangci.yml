version: "2"
run:
  build-tags: [renderers]
formatters:
  enable: [gofmt]
linters:
  default: standard
  enable: [depguard, errorlint, forbidigo, gocritic, misspell, nilerr, nolintlint, unconvert, unparam]
  exclusions:
    rules:
      - {path: '(^|/)(e2e|internal/cli)/|_test\.go$', linters: [forbidigo]}
      - {path: '(^|/)e2e/', linters: [depguard]}
  settings:
    staticcheck:
      dot-import-whitelist: [github.com/vks-cmp/vks-cmp/internal/testkit]
    forbidigo:
      forbid:
        - {pattern: '^(fmt\.Print.*|os\.Std(out|err)|print(ln)?)$', msg: only cli prints}
    depguard:
      # Imports point down only: a layer's rule denies its packages to itself and to every layer below.
      rules:
        argo-cd-in-one-package:
          files: ["!$test", "!**/internal/argocd/**"]
          deny: [{pkg: github.com/argoproj}, {pkg: github.com/itchyny/gojq}]
        client-go-in-one-package:
          files: ["!$test", "!**/internal/supervisor/**"]
          deny: [{pkg: k8s.io/client-go}]
        judges-do-no-io:
          files: ["!$test", "**/internal/{check,plan,drift,adopt,repair}/**"]
          deny: [{pkg: os}, {pkg: net}, {pkg: github.com/vks-cmp/vks-cmp/internal/supervisor}]
        layer-01:
          files: ["!$test", "**/{cli,plugin,generators,fix,check,plan,drift,adopt,repair,workspace,supervisor,apply,delivery,normalize,params,argocd,snapshot,cluster,release,report,yamledit,manifest}/*.go"]
          deny:
            - pkg: github.com/vks-cmp/vks-cmp/internal/cli
        layer-02:
          files: ["!$test", "**/{plugin,generators,fix,check,plan,drift,adopt,repair,workspace,supervisor,apply,delivery,normalize,params,argocd,snapshot,cluster,release,report,yamledit,manifest}/*.go"]
          deny:
            - pkg: github.com/vks-cmp/vks-cmp/plugin
            - pkg: github.com/vks-cmp/vks-cmp/generators
            - pkg: github.com/vks-cmp/vks-cmp/internal/fix
        layer-03:
          files: ["!$test", "**/{check,plan,drift,adopt,repair,workspace,supervisor,apply,delivery,normalize,params,argocd,snapshot,cluster,release,report,yamledit,manifest}/*.go"]
          deny:
            - pkg: github.com/vks-cmp/vks-cmp/internal/check
            - pkg: github.com/vks-cmp/vks-cmp/internal/plan
            - pkg: github.com/vks-cmp/vks-cmp/internal/drift
            - pkg: github.com/vks-cmp/vks-cmp/internal/adopt
            - pkg: github.com/vks-cmp/vks-cmp/internal/repair
        layer-04:
          files: ["!$test", "**/{workspace,supervisor,apply,delivery,normalize,params,argocd,snapshot,cluster,release,report,yamledit,manifest}/*.go"]
          deny:
            - pkg: github.com/vks-cmp/vks-cmp/internal/workspace
            - pkg: github.com/vks-cmp/vks-cmp/internal/supervisor
        layer-05:
          files: ["!$test", "**/{apply,delivery,normalize,params,argocd,snapshot,cluster,release,report,yamledit,manifest}/*.go"]
          deny:
            - pkg: github.com/vks-cmp/vks-cmp/internal/apply
            - pkg: github.com/vks-cmp/vks-cmp/internal/delivery
            - pkg: github.com/vks-cmp/vks-cmp/internal/normalize
        layer-06:
          files: ["!$test", "**/{params,argocd,snapshot,cluster,release,report,yamledit,manifest}/*.go"]
          deny:
            - pkg: github.com/vks-cmp/vks-cmp/internal/params
        layer-07:
          files: ["!$test", "**/{argocd,snapshot,cluster,release,report,yamledit,manifest}/*.go"]
          deny:
            - pkg: github.com/vks-cmp/vks-cmp/internal/argocd
        layer-08:
          files: ["!$test", "**/{snapshot,cluster,release,report,yamledit,manifest}/*.go"]
          deny:
            - pkg: github.com/vks-cmp/vks-cmp/internal/snapshot
        layer-09:
          files: ["!$test", "**/{cluster,release,report,yamledit,manifest}/*.go"]
          deny:
            - pkg: github.com/vks-cmp/vks-cmp/internal/cluster
        layer-10:
          files: ["!$test", "**/{release,report,yamledit,manifest}/*.go"]
          deny:
            - pkg: github.com/vks-cmp/vks-cmp/internal/release
        layer-11:
          files: ["!$test", "**/{report,yamledit,manifest}/*.go"]
          deny:
            - pkg: github.com/vks-cmp/vks-cmp/internal/report
            - pkg: github.com/vks-cmp/vks-cmp/internal/yamledit
        layer-12:
          files: ["!$test", "**/{manifest}/*.go"]
          deny:
            - pkg: github.com/vks-cmp/vks-cmp/internal/manifest
