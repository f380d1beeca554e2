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
      - {path: '(^|/)(e2e|internal/(cli|command))/|_test\.go$', linters: [forbidigo]}
      - {path: '(^|/)e2e/', linters: [depguard]}
  settings:
    staticcheck:
      dot-import-whitelist: [github.com/vks-cmp/vks-cmp/internal/testkit]
    forbidigo:
      forbid:
        - {pattern: '^(fmt\.Print.*|os\.Std(out|err)|print(ln)?)$', msg: only cli and command print}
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
          files: ["!$test", "**/internal/{check,plan,drift,outcome,status,route}/**"]
          deny: [{pkg: os}, {pkg: net$}, {pkg: net/http}, {pkg: github.com/vks-cmp/vks-cmp/internal/supervisor}]
        # The sidecar's packages import only each other, so it links no Argo CD and no client-go.
        sidecar:
          files: ["!$test", "**/{vks-cmp-sidecar,command,plugin,params,normalize,render,veil,snapshot,cluster,release,report,yamledit,manifest,argoversion,syncoption}/*.go"]
          list-mode: lax
          deny: [{pkg: github.com/vks-cmp/vks-cmp}]
          allow:
            - github.com/vks-cmp/vks-cmp/internal/command
            - github.com/vks-cmp/vks-cmp/plugin
            - github.com/vks-cmp/vks-cmp/internal/params
            - github.com/vks-cmp/vks-cmp/internal/normalize
            - github.com/vks-cmp/vks-cmp/internal/render
            - github.com/vks-cmp/vks-cmp/internal/veil
            - github.com/vks-cmp/vks-cmp/internal/snapshot
            - github.com/vks-cmp/vks-cmp/internal/cluster
            - github.com/vks-cmp/vks-cmp/internal/release
            - github.com/vks-cmp/vks-cmp/internal/report
            - github.com/vks-cmp/vks-cmp/internal/yamledit
            - github.com/vks-cmp/vks-cmp/internal/manifest
            - github.com/vks-cmp/vks-cmp/internal/argoversion
            - github.com/vks-cmp/vks-cmp/internal/syncoption
        layer-01:
          files: ["!$test", "**/{cli,command,plugin,generators,adopt,upgrade,migrate,status,rewrite,route,patch,fix,plan,drift,repair,check,edit,workspace,supervisor,outcome,apply,delivery,normalize,params,project,argocd,schema,render,veil,snapshot,cluster,release,report,yamledit,manifest,argoversion,syncoption}/*.go"]
          deny:
            - pkg: github.com/vks-cmp/vks-cmp/internal/cli
        layer-02:
          files: ["!$test", "**/{command,plugin,generators,adopt,upgrade,migrate,status,rewrite,route,patch,fix,plan,drift,repair,check,edit,workspace,supervisor,outcome,apply,delivery,normalize,params,project,argocd,schema,render,veil,snapshot,cluster,release,report,yamledit,manifest,argoversion,syncoption}/*.go"]
          deny:
            - pkg: github.com/vks-cmp/vks-cmp/internal/command
        layer-03:
          files: ["!$test", "**/{plugin,generators,adopt,upgrade,migrate,status,rewrite,route,patch,fix,plan,drift,repair,check,edit,workspace,supervisor,outcome,apply,delivery,normalize,params,project,argocd,schema,render,veil,snapshot,cluster,release,report,yamledit,manifest,argoversion,syncoption}/*.go"]
          deny:
            - pkg: github.com/vks-cmp/vks-cmp/plugin
            - pkg: github.com/vks-cmp/vks-cmp/generators
            - pkg: github.com/vks-cmp/vks-cmp/internal/adopt
            - pkg: github.com/vks-cmp/vks-cmp/internal/upgrade
            - pkg: github.com/vks-cmp/vks-cmp/internal/migrate
            - pkg: github.com/vks-cmp/vks-cmp/internal/status
        layer-04:
          files: ["!$test", "**/{route,patch,fix,plan,drift,repair,check,edit,workspace,supervisor,outcome,apply,delivery,normalize,params,project,argocd,schema,render,veil,snapshot,cluster,release,report,yamledit,manifest,argoversion,syncoption}/*.go"]
          deny:
            - pkg: github.com/vks-cmp/vks-cmp/internal/patch
            - pkg: github.com/vks-cmp/vks-cmp/internal/fix
            - pkg: github.com/vks-cmp/vks-cmp/internal/plan
            - pkg: github.com/vks-cmp/vks-cmp/internal/drift
            - pkg: github.com/vks-cmp/vks-cmp/internal/repair
            - pkg: github.com/vks-cmp/vks-cmp/internal/route
            - pkg: github.com/vks-cmp/vks-cmp/internal/rewrite
        layer-05:
          files: ["!$test", "**/{check,edit,workspace,supervisor,outcome,apply,delivery,normalize,params,project,argocd,schema,render,veil,snapshot,cluster,release,report,yamledit,manifest,argoversion,syncoption}/*.go"]
          deny:
            - pkg: github.com/vks-cmp/vks-cmp/internal/check
            - pkg: github.com/vks-cmp/vks-cmp/internal/edit
        layer-06:
          files: ["!$test", "**/{workspace,supervisor,outcome,apply,delivery,normalize,params,project,argocd,schema,render,veil,snapshot,cluster,release,report,yamledit,manifest,argoversion,syncoption}/*.go"]
          deny:
            - pkg: github.com/vks-cmp/vks-cmp/internal/workspace
            - pkg: github.com/vks-cmp/vks-cmp/internal/supervisor
            - pkg: github.com/vks-cmp/vks-cmp/internal/outcome
        layer-07:
          files: ["!$test", "**/{apply,delivery,normalize,params,project,argocd,schema,render,veil,snapshot,cluster,release,report,yamledit,manifest,argoversion,syncoption}/*.go"]
          deny:
            - pkg: github.com/vks-cmp/vks-cmp/internal/apply
            - pkg: github.com/vks-cmp/vks-cmp/internal/delivery
            - pkg: github.com/vks-cmp/vks-cmp/internal/normalize
        layer-08:
          files: ["!$test", "**/{params,project,argocd,schema,render,veil,snapshot,cluster,release,report,yamledit,manifest,argoversion,syncoption}/*.go"]
          deny:
            - pkg: github.com/vks-cmp/vks-cmp/internal/params
            - pkg: github.com/vks-cmp/vks-cmp/internal/project
        layer-09:
          files: ["!$test", "**/{argocd,schema,render,veil,snapshot,cluster,release,report,yamledit,manifest,argoversion,syncoption}/*.go"]
          deny:
            - pkg: github.com/vks-cmp/vks-cmp/internal/argocd
        layer-10:
          files: ["!$test", "**/{schema,render,veil,snapshot,cluster,release,report,yamledit,manifest,argoversion,syncoption}/*.go"]
          deny:
            - pkg: github.com/vks-cmp/vks-cmp/internal/render
            - pkg: github.com/vks-cmp/vks-cmp/internal/snapshot
        layer-11:
          files: ["!$test", "**/{cluster,release,report,yamledit,manifest,argoversion,syncoption}/*.go"]
          deny:
            - pkg: github.com/vks-cmp/vks-cmp/internal/schema
            - pkg: github.com/vks-cmp/vks-cmp/internal/veil
            - pkg: github.com/vks-cmp/vks-cmp/internal/cluster
        layer-12:
          files: ["!$test", "**/{release,report,yamledit,manifest,argoversion,syncoption}/*.go"]
          deny:
            - pkg: github.com/vks-cmp/vks-cmp/internal/release
        layer-13:
          files: ["!$test", "**/{report,yamledit,manifest,argoversion,syncoption}/*.go"]
          deny:
            - pkg: github.com/vks-cmp/vks-cmp/internal/report
            - pkg: github.com/vks-cmp/vks-cmp/internal/yamledit
        layer-14:
          files: ["!$test", "**/{manifest,argoversion,syncoption}/*.go"]
          deny:
            - pkg: github.com/vks-cmp/vks-cmp/internal/manifest
            - pkg: github.com/vks-cmp/vks-cmp/internal/argoversion
            - pkg: github.com/vks-cmp/vks-cmp/internal/syncoption
