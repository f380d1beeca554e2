package argocd_test

import (
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestResolveTag(t *testing.T) {
	type example struct{ revision, prefix, want string }
	tags := func() []string {
		return []string{"v1.2.0", "v1.10.0", "v1.11.0-rc.1", "v2.0.0", "stable/v1.3.0", "latest"}
	}
	Table(t, map[string]example{
		"a branch":                 {"main", "", "main"},
		"a version":                {"v1.2.0", "", "v1.2.0"},
		"a short version":          {"1.2", "", "1.2"},
		"a range":                  {"v1.*", "", "v1.10.0"},
		"bounds":                   {">=1.0.0 <1.5.0", "", "v1.2.0"},
		"a range of prereleases":   {"^1.0.0-0", "", "v1.11.0-rc.1"},
		"a range without a tag":    {"v3.*", "", "v3.*"},
		"a prefix and a version":   {"v1.0.0", "stable/", "stable/v1.0.0"},
		"a prefix and a range":     {"*", "stable/", "stable/v1.3.0"},
		"a prefix before a branch": {"main", "stable/", "main"},
	}, func(t *testing.T, test example) {
		name, _ := argocd.ResolveTag(test.revision, test.prefix, tags)
		Equal(t, name, test.want)
	})
}
