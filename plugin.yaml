apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: vks-cmp
# No version: it would become part of the name that every Application has to give.
# No discover: Argo CD would offer the plugin every source that has no explicit type.
spec:
  generate:
    command: [vks-cmp, generate]
  # A private remote base needs this. The image's build argument PROVIDE_GIT_CREDS sets it.
  provideGitCreds: false
  parameters:
    # Written from internal/argocd/pluginspec/table.go by `go test ./internal/argocd/pluginspec -update`.
    static:
      - name: snapshot
        tooltip: "snapshot file, which tells the OS of each pinned image, and whether a custom class is a legacy one"
      - name: os
        tooltip: "OS of a pinned image that no snapshot describes, such as os-name=ubuntu,os-version=22.04"
      - name: protect
        tooltip: "keep Argo CD from deleting a Cluster or TKC. This is on by default; true writes Prune=confirm,Delete=confirm; false turns it off"
        itemType: boolean
      - name: seal
        tooltip: "refuse a Cluster whose nodes would differ from those that vks-cmp approve has last sealed"
        itemType: boolean
      - name: strict
        tooltip: "fail if a pinned image cannot be replaced by its OS, instead of warning"
        itemType: boolean
      - name: argocd-version
        tooltip: "render as this version of Argo CD does, such as 3.4 (default: 2.14, so that upgrading Argo CD changes no object)"
      - name: recurse
        tooltip: "render subdirectories too"
        itemType: boolean
      - name: include
        tooltip: "glob of the files to render"
      - name: exclude
        tooltip: "glob of the files to leave out"
      - name: disable-extension-filter
        tooltip: "render files whatever their extensions"
        itemType: boolean
      - name: skip-file-rendering
        tooltip: "leave out files that hold +argocd:skip-file-rendering, as Argo CD 3.1 does"
        itemType: boolean
      - name: jsonnet-ext-vars
        tooltip: "Jsonnet external variable, as name=value or {name, value, code}"
        collectionType: array
      - name: jsonnet-tlas
        tooltip: "Jsonnet top-level argument, as name=value or {name, value, code}"
        collectionType: array
      - name: jsonnet-libs
        tooltip: "Jsonnet library directory, relative to the repository"
        collectionType: array
      - name: helm-release-name
        tooltip: "Helm release name (default: the Application's name)"
      - name: helm-namespace
        tooltip: "Helm release namespace (default: the destination's)"
      - name: helm-value-files
        tooltip: "Helm values file, relative to the chart"
        collectionType: array
      - name: helm-values
        tooltip: "Helm values as YAML text"
      - name: helm-values-object
        tooltip: "Helm values as YAML; wins over helm-values"
      - name: helm-parameters
        tooltip: "Helm --set, as name=value or {name, value, forceString}"
        collectionType: array
      - name: helm-file-parameters
        tooltip: "Helm --set-file, as {name, path}"
        collectionType: array
      - name: helm-ignore-missing-value-files
        tooltip: "skip values files that do not exist"
        itemType: boolean
      - name: helm-skip-crds
        tooltip: "leave out the chart's CRDs"
        itemType: boolean
      - name: helm-skip-tests
        tooltip: "leave out the chart's tests"
        itemType: boolean
      - name: helm-skip-schema-validation
        tooltip: "do not validate values against the chart's schema"
        itemType: boolean
      - name: helm-pass-credentials
        tooltip: "pass credentials to every domain of a dependency"
        itemType: boolean
      - name: helm-version
        tooltip: "Helm major version, v3 or v4 (default: that of argocd-version)"
      - name: helm-kube-version
        tooltip: "Kubernetes version for the chart (default: the destination's)"
      - name: helm-api-versions
        tooltip: "API version for the chart (default: the destination's)"
        collectionType: array
      - name: kustomize-build-options
        tooltip: "options for kustomize build, such as --enable-helm; an Application may give only harmless ones"
      - name: kustomize-name-prefix
        tooltip: "prefix for every name"
      - name: kustomize-name-suffix
        tooltip: "suffix for every name"
      - name: kustomize-namespace
        tooltip: "namespace for every object"
      - name: kustomize-images
        tooltip: "image override"
        collectionType: array
      - name: kustomize-replicas
        tooltip: "replica override, as {name, count}"
        collectionType: array
      - name: kustomize-patches
        tooltip: "patch, as {path or patch, target, options}"
        collectionType: array
      - name: kustomize-components
        tooltip: "component directory"
        collectionType: array
      - name: kustomize-ignore-missing-components
        tooltip: "skip components that do not exist"
        itemType: boolean
      - name: kustomize-common-labels
        tooltip: "label for every object, as key=value"
        collectionType: map
      - name: kustomize-common-annotations
        tooltip: "annotation for every object, as key=value"
        collectionType: map
      - name: kustomize-force-common-labels
        tooltip: "overwrite the kustomization's own common labels"
        itemType: boolean
      - name: kustomize-force-common-annotations
        tooltip: "overwrite the kustomization's own common annotations"
        itemType: boolean
      - name: kustomize-common-annotations-envsubst
        tooltip: "substitute Argo CD's variables in common annotations"
        itemType: boolean
      - name: kustomize-label-without-selector
        tooltip: "keep common labels out of selectors"
        itemType: boolean
      - name: kustomize-label-include-templates
        tooltip: "put common labels into templates too"
        itemType: boolean
      - name: kustomize-kube-version
        tooltip: "Kubernetes version for charts in the kustomization"
      - name: kustomize-api-versions
        tooltip: "API version for charts in the kustomization"
        collectionType: array
