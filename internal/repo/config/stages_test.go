package config_test

import (
	"strconv"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestAStageMustTakeACluster(t *testing.T) {
	type example struct {
		selectors []string
		fault     string
	}
	clusters := []map[string]string{{"env": "dev"}, {"env": "prod"}}
	Table(t, map[string]example{
		"each takes one":               {[]string{"env=dev", "env=prod"}, ""},
		"the last takes the rest":      {[]string{"env=dev", ""}, ""},
		"the first is misspelled":      {[]string{"env=dve", ""}, `stage "0" selects no Cluster`},
		"the last is misspelled":       {[]string{"env=dev", "env=prdo"}, `stage "1" selects no Cluster`},
		"the first has no selector":    {[]string{"", "env=prod"}, `stage "1" has no Cluster, since the earlier stage "0"`},
		"the first takes the last one": {[]string{"env", ""}, `stage "1" has no Cluster, since the earlier stage "0"`},
	}, func(t *testing.T, test example) {
		var stages config.Stages
		for i, selector := range test.selectors {
			stages = append(stages, config.Stage{Name: strconv.Itoa(i), Selector: selector})
		}
		if err := stages.CheckAgainst(clusters); test.fault == "" {
			Must(t, err)
		} else {
			Fails(t, err, test.fault)
		}
	})
}
