package gate

import (
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/safefile"
)

// Approval is what Approve did.
type Approval struct {
	// Path is the new file, or "" if nothing was approved.
	Path string
	// Approved and Left are the blockers that it holds, and those that it does not.
	Approved, Left []Blocker
	// Cleared are the files that the base held already, and that were removed.
	Cleared []string
}

// Approve writes a new file for what blocks the gate. names narrow that to some Clusters. A deletion needs its Cluster's name.
func (r Result) Approve(ctx context.Context, reason string, names []string) (done Approval, err error) {
	for _, name := range names {
		if !slices.ContainsFunc(slices.Concat(r.Blocking, r.Approved), func(b Blocker) bool { return b.concerns(name) }) {
			return done, fmt.Errorf("--cluster %s: nothing of such a Cluster blocks the gate", name)
		}
		if err := r.checkUnambiguous(name); err != nil {
			return done, err
		}
	}
	file := approvalFile{Format: approvalFormat, ID: strings.ToLower(rand.Text()[:12]), Reason: reason}
	for _, blocker := range r.Blocking {
		isNamed := slices.ContainsFunc(names, blocker.concerns)
		needsNaming := len(names) > 0 || blocker.Why == whyDelete
		if !isNamed && needsNaming {
			done.Left = append(done.Left, blocker)
			continue
		}
		done.Approved = append(done.Approved, blocker)
		file.Approved = append(file.Approved, approval{blocker.Object, blocker.Why, blocker.Message, blocker.digest()})
	}
	if len(file.Approved) > 0 {
		done.Path = filepath.Join(r.root, approvalsDir, time.Now().Format(time.DateOnly)+"-"+file.ID+approvalExtension)
		if err := file.write(ctx, done.Path); err != nil {
			return Approval{}, err
		}
	}
	for _, path := range r.spent {
		removal, err := safefile.Replacing(path, nil)
		if err == nil && removal.Old == nil {
			// The base has gained it since the work tree left it.
			continue
		}
		if err == nil {
			err = safefile.Write(ctx, removal)
		}
		if err != nil {
			return done, err
		}
		done.Cleared = append(done.Cleared, path)
	}
	return done, nil
}

// checkUnambiguous refuses a name that approves a deletion and also fits a blocked Cluster of another namespace or Supervisor.
func (r Result) checkUnambiguous(name string) error {
	var names []string
	approvesDeletion := false
	for _, blocker := range r.Blocking {
		if !blocker.concerns(name) {
			continue
		}
		approvesDeletion = approvesDeletion || blocker.Why == whyDelete
		if !slices.Contains(names, r.nameOf(blocker)) {
			names = append(names, r.nameOf(blocker))
		}
	}
	if approvesDeletion && len(names) > 1 {
		return fmt.Errorf("--cluster %s stands for %s; give one of those", name, strings.Join(names, " and "))
	}
	return nil
}

// nameOf spells a blocker's Cluster for --cluster. It adds the Supervisor only where another has a Cluster of that name.
func (r Result) nameOf(blocker Blocker) string {
	subject := blocker.source.Subject
	name := manifest.JoinName(subject.Namespace, subject.Name)
	isAnother := func(supervisor string) bool { return supervisor != subject.Supervisor }
	if subject.Supervisor != "" && slices.ContainsFunc(r.supervisorsOf[subject.String()], isAnother) {
		return name + "@" + subject.Supervisor
	}
	return name
}

// concerns takes NAME or NAMESPACE/NAME, each with or without @SUPERVISOR.
func (b Blocker) concerns(name string) bool {
	subject := b.source.Subject
	name, supervisor, namesSupervisor := strings.Cut(name, "@")
	isElsewhere := namesSupervisor && supervisor != subject.Supervisor
	if !subject.IsCluster() || isElsewhere {
		return false
	}
	return name == subject.Name || name == manifest.JoinName(subject.Namespace, subject.Name)
}
