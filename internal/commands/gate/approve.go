package gate

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/vks-cmp/vks-cmp/internal/argocd/approval"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/safefile"
	"github.com/vks-cmp/vks-cmp/internal/change"
)

// Choice says what to approve, and why.
type Choice struct {
	Reason string
	// Clusters narrow it to some. A deletion needs its Cluster's name.
	Clusters []string
	// Rules are those whose errors are approved too.
	Rules []string
}

// Approval is what Approve did.
type Approval struct {
	// Gate is the verdict before it.
	Gate Result
	// Written are the names of the files, from the repository's root.
	Written []string
	// Approved and Left are the blockers that they hold, and those that they do not.
	Approved, Left []Blocker
}

// Approve writes a file for each subject that has a chosen blocker. It writes all of them or none, and touches no other.
func Approve(ctx context.Context, request Request, choice Choice) (done Approval, err error) {
	c, err := change.Read(ctx, request.Request)
	if err != nil {
		return done, err
	}
	defer c.Close()
	if done.Gate, err = judgeChange(c, request); err != nil {
		return done, err
	}
	if err := done.Gate.validate(choice); err != nil {
		return done, err
	}
	for _, blocker := range done.Gate.Blocking {
		if choice.takes(blocker) {
			done.Approved = append(done.Approved, blocker)
		} else {
			done.Left = append(done.Left, blocker)
		}
	}

	files := done.files(c, choice.Reason)
	done.Written = slices.Sorted(maps.Keys(files))
	clone, _ := c.Sides().Clone()
	if ignored := clone.Ignored(done.Written); len(ignored) > 0 {
		return done, fmt.Errorf("%s: Git ignores this file, so it would never be committed; add !/.vks-cmp/ to .gitignore", ignored[0])
	}
	var changes []safefile.Change
	for _, name := range done.Written {
		text, err := files[name].Encode()
		if err != nil {
			return done, err
		}
		replacement, err := safefile.Replacing(c.Project.Path(name), text)
		if err != nil {
			return done, err
		}
		changes = append(changes, replacement)
	}
	return done, safefile.Write(ctx, changes...)
}

func (c Choice) takes(blocker Blocker) bool {
	isNamed := slices.ContainsFunc(c.Clusters, blocker.concerns)
	switch {
	case len(c.Clusters) > 0 && !isNamed:
		return false
	case blocker.source.IsError():
		return slices.Contains(c.Rules, blocker.Why)
	case blocker.Why == whyDelete:
		return isNamed
	}
	return blocker.isApprovable()
}

// files keep what an earlier run has approved of the same change, and still holds.
func (a Approval) files(c *change.Change, reason string) map[string]*approval.File {
	clone, _ := c.Sides().Clone()
	author, date, seals := clone.Author(), time.Now().Format(time.DateOnly), c.Seals()
	files := map[string]*approval.File{}
	for _, blocker := range a.Approved {
		subject := blocker.source.Subject
		name := subject.ApprovalName()
		if files[name] == nil {
			const idLength = 16
			files[name] = &approval.File{
				Format: approval.Format, ID: strings.ToLower(rand.Text()[:idLength]), Subject: subject.String(), Supervisor: subject.Supervisor,
				Reason: reason, Author: author, Date: date, Seal: seals[name],
			}
			// Without its seal, the plugin would refuse a Cluster whose source cannot be rendered here.
			if earlier, err := approval.Read(c.Sides().After.Join(name)); err == nil && seals[name] == nil {
				files[name].Seal = earlier.Seal
			}
		}
		files[name].Approved = append(files[name].Approved, blocker.entries...)
	}
	for _, earlier := range a.Gate.Approved {
		if file := files[earlier.source.Subject.ApprovalName()]; file != nil {
			file.Approved = append(file.Approved, earlier.entries...)
			if !strings.Contains(file.Reason, earlier.Reason) {
				file.Reason = earlier.Reason + "; " + file.Reason
			}
		}
	}
	return files
}

// validate refuses a name that stands for nothing, which is likely a slip.
func (r Result) validate(choice Choice) error {
	blockers := slices.Concat(r.Blocking, r.Approved)
	for _, rule := range choice.Rules {
		if !slices.ContainsFunc(blockers, func(b Blocker) bool { return b.source.IsError() && b.Why == rule }) {
			return fmt.Errorf("--rule %s: no error of such a rule blocks the gate", rule)
		}
	}
	for _, name := range choice.Clusters {
		if !slices.ContainsFunc(blockers, func(b Blocker) bool { return b.concerns(name) }) {
			return fmt.Errorf("--cluster %s: nothing of such a Cluster blocks the gate", name)
		}
		if err := r.checkUnambiguous(name); err != nil {
			return err
		}
	}
	return nil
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
