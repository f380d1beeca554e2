package render

import (
	"cmp"
	"context"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/base/process"
)

// chooseHelm returns helm3 or helm4 from the PATH, or a plain helm. asked is the source's helm.version.
func (j *job) chooseHelm(ctx context.Context, asked string) (string, error) {
	wanted, other := "3", "4"
	isHelm4 := j.has(argoversion.Helm4)
	switch {
	case asked != "" && asked != "v3" && asked != "v4":
		return "", j.errorf("helm.version is %q; it takes v3 or v4", asked)
	case j.Plugin != nil && asked != "":
		isHelm4 = asked == "v4"
	case asked == "v4" && !isHelm4:
		return "", j.errorf("helm.version v4 needs Argo CD %s or later", argoversion.Helm4.Since())
	}
	if isHelm4 {
		wanted, other = other, wanted
	}
	if named := process.Find("helm" + wanted); named != "" {
		return named, nil
	}
	plain := process.Find("helm")
	standIn := cmp.Or(plain, process.Find("helm"+other))
	if standIn == "" {
		return "", j.missing("helm")
	}
	// Where nobody named a version, any Helm is as good a guess.
	namedForArgoCD := j.Plugin == nil && j.version().IsGiven()
	namedForPlugin := j.Plugin != nil && j.Plugin.Version.IsGiven()
	named := asked == "v"+wanted || namedForArgoCD || namedForPlugin
	isWanted := func() bool { return plain != "" && j.majorOf(ctx, plain) == wanted }
	if named && !isWanted() {
		j.WrongHelm = j.errorf(
			"this source renders with Helm %s, and only Helm %s is on the PATH; install it as helm%[1]s",
			wanted,
			other,
		)
	}
	return standIn, nil
}

func (j *job) majorOf(ctx context.Context, helm string) string {
	major, _, _ := strings.Cut(strings.TrimPrefix(j.versionOf(ctx, renderer{"helm", helm}), "v"), ".")
	return major
}
