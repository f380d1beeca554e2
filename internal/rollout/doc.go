// Package rollout takes many Clusters through one edit, in the order and at the pace that the project allows.
package rollout
