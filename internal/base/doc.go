// Package base is the group of packages that know nothing of VKS or Argo CD: reading manifests with
// their positions, splicing YAML, writing files safely, and spelling findings.
// Its packages import no other group.
package base
