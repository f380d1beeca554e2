// Package base is the group of packages that judge no Cluster or Application: reading manifests with
// their positions, splicing YAML, writing files safely, and spelling the findings and rule names of every group.
// Its packages import no other group.
package base
