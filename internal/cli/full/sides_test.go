package full

import (
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"testing"

	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func follow(t *testing.T, revision string) {
	app := regexp.MustCompile(`\n    targetRevision: .*`).ReplaceAllString(Read(t, "app.yaml"), "")
	Write(t, Files{"app.yaml": Replace(t, app, "path: clusters", "path: clusters\n    targetRevision: '"+revision+"'")})
}

func TestTheGateJudgesTheMerge(t *testing.T) {
	t.Parallel()
	gatedFleet(t, Cluster, nil)
	Git(t, "branch", "topic")
	Write(t, Files{"clusters/other.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: other}}"})
	editCluster(t, "replicas: 4", "replicas: 5")
	Commit(t)
	Git(t, "switch", "--quiet", "topic")
	editCluster(t, "large", "small")
	Equal(t, blockingSince(t, "main"), "roll")
	editCluster(t, "replicas: 4", "replicas: 6")
	refused(t, "gate --base main", "conflicts with main in clusters/payments.yaml")
}

func TestARangeOfVersionsIsResolvedToItsTag(t *testing.T) {
	t.Parallel()
	gatedFleet(t, Cluster, nil)
	Git(t, "tag", "v1.0.0")
	editCluster(t, "large", "small")
	follow(t, "v1.*")
	Commit(t)
	Git(t, "tag", "v2.0.0")
	for revision, want := range map[string]string{"~1.0": "", "v2.*": "roll"} {
		follow(t, revision)
		Equal(t, blocking(t), want)
	}
	follow(t, "v3.*")
	Contains(t, vks(t, 1, "gate --base HEAD").stdout, "git fetch --tags")
}

func TestALongLivedBranchIsReadThroughTheApplicationsOfTheTrunk(t *testing.T) {
	t.Parallel()
	gatedFleet(t, Cluster, func(s *Supervisor) { s.OnlyPayments() })
	follow(t, "main")
	Commit(t)
	Git(t, "branch", "prod")
	Git(t, "branch", "unfollowed")
	follow(t, "prod")
	Commit(t)
	Git(t, "switch", "--quiet", "--create", "topic", "prod")
	editCluster(t, "large", "small")
	Equal(t, blockingSince(t, "prod"), "roll")
	Contains(t, vks(t, 0, "gate --base unfollowed").stdout, "Not judged", "clusters/payments.yaml")
}

func TestAFileThatMovesIntoLFSIsUnknown(t *testing.T) {
	t.Parallel()
	gatedFleet(t, Cluster, nil)
	store := func(text string) {
		hash := fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
		Write(t, Files{
			"clusters/payments.yaml": fmt.Sprintf(
				"version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", hash, len(text)),
			path.Join(".git/lfs/objects", hash[:2], hash[2:4], hash): text,
		})
	}
	store(Cluster)
	Contains(t, blocking(t), "unknown")
	Commit(t)
	store(Replace(t, Cluster, "large", "small"))
	Equal(t, blocking(t), "roll")
}

func TestTheCommentIsNoPartOfTheChange(t *testing.T) {
	t.Parallel()
	gatedFleet(t, Cluster, nil)
	Remove(t, "clusters/payments.yaml")
	Write(t, Files{"comment.md": Replace(t, Cluster, "large", "small"), "clusters/payments.yaml": "-> ../comment.md"})
	Commit(t)
	Contains(t, vks(t, 1, "gate --base HEAD~ --comment comment.md").stdout, "Blocked: 1 roll")
}
