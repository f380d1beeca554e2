// Package vks is the group of packages that say what VKS and Cluster API are: a Cluster and its fields,
// releases and images, schemas, a Supervisor's saved state, and which values are secret.
// Its packages import only base.
package vks
