package config_test

import (
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestWhichDestinationsAreRuledOut(t *testing.T) {
	const address, inCluster = "https://10.0.0.1:6443", "https://kubernetes.default.svc"
	type example struct {
		listed, destination string
		want                bool
	}
	Table(t, map[string]example{
		"another name":                    {"east", "web", true},
		"an address that may be its own":  {"east", address, false},
		"another address":                 {"https://10.0.0.2", address, true},
		"the cluster that runs Argo CD":   {"east", inCluster, true},
		"that cluster by its name":        {inCluster, "in-cluster", false},
		"what a live generator fills in":  {"east", "{{ .name }}", false},
		"the destination of a loose file": {"east", "", false},
	}, func(t *testing.T, test example) {
		project := config.Project{Supervisors: []config.SupervisorConfig{{Destination: test.listed}}}
		Equal(t, project.RulesOut(test.destination), test.want)
	})
}
