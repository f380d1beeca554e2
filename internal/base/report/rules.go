package report

import (
	"fmt"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// Rule is the stable name of a kind of finding. docs/rules.md has a section for each.
type Rule string

// The rules.
const (
	ReleaseNotFound       Rule = "release-not-found"
	ReleaseUnusable       Rule = "release-unusable"
	ImageMissing          Rule = "image-missing"
	ImageAmbiguous        Rule = "image-ambiguous"
	ImagePinned           Rule = "image-pinned"
	PinBlocksUpgrade      Rule = "pin-blocks-upgrade"
	SelectorBlocksUpgrade Rule = "selector-blocks-upgrade"

	VersionDowngrade  Rule = "version-downgrade"
	VersionSkipsMinor Rule = "version-skips-minor"
	UpgradeInProgress Rule = "upgrade-in-progress"
	ClassNotFound     Rule = "class-not-found"
	ClassWindow       Rule = "class-window"
	ClassRebase       Rule = "class-rebase"
	NetworkImmutable  Rule = "network-immutable"
	VariableUndefined Rule = "variable-undefined"
	VariableInvalid   Rule = "variable-invalid"
	VariableRequired  Rule = "variable-required"

	FieldInvalid         Rule = "field-invalid"
	TopologyMissing      Rule = "topology-missing"
	NameInvalid          Rule = "name-invalid"
	ReferenceInvalid     Rule = "reference-invalid"
	RangeInvalid         Rule = "range-invalid"
	WorkerClassUndefined Rule = "worker-class-undefined"
	HealthCheckInvalid   Rule = "health-check-invalid"
	RolloutInvalid       Rule = "rollout-invalid"
	TaintInvalid         Rule = "taint-invalid"
	ClassIncompatible    Rule = "class-incompatible"
	ServiceRangeMissing  Rule = "service-range-missing"
	ControlPlaneSize     Rule = "control-plane-size"
	SystemChecksFailed   Rule = "system-checks-failed"
	NotInNamespace       Rule = "not-in-namespace"

	PodRangeExhausted  Rule = "pod-range-exhausted"
	RangesConflict     Rule = "ranges-conflict"
	PoolName           Rule = "pool-name"
	AutoscalerBounds   Rule = "autoscaler-bounds"
	ReplicasDropped    Rule = "replicas-dropped"
	CopiedReference    Rule = "copied-reference"
	CNIChanged         Rule = "cni-changed"
	TrustedCA          Rule = "trusted-ca"
	EtcdVolume         Rule = "etcd-volume"
	UnexpandedVariable Rule = "unexpanded-variable"
	BeingDeleted       Rule = "being-deleted"
	SharedImage        Rule = "shared-image"

	TKRDataMissing     Rule = "tkr-data-missing"
	TKRDataOverride    Rule = "tkr-data-override"
	SupervisorVariable Rule = "supervisor-variable-in-git"
	EncryptionKey      Rule = "encryption-key-in-git"

	ClientSideApply    Rule = "client-side-apply"
	ClientSideMigrates Rule = "client-side-migration"
	StaysOutOfSync     Rule = "stays-out-of-sync"
	DiffMissesEdits    Rule = "diff-misses-edits"
	DestructiveOption  Rule = "destructive-sync-option"
	RuleHidesField     Rule = "rule-hides-field"
	RuleInvalid        Rule = "rule-invalid"
	RespectIgnores     Rule = "respect-ignore-differences"
	UnprotectedPrune   Rule = "unprotected-prune"
	UnprotectedDelete  Rule = "unprotected-delete"
	ProtectionWeakened Rule = "protection-weakened"
	ClusterIsHook      Rule = "cluster-is-hook"
	TemplateNotApplied Rule = "template-not-applied"
	SecretsExposed     Rule = "secrets-exposed"
	AutoscaledReplicas Rule = "autoscaled-replicas"

	RemovalBlocked Rule = "removal-blocked"
	SyncDeletes    Rule = "sync-deletes-entry"
	AtomicLists    Rule = "atomic-lists"

	OSChanges      Rule = "os-changes"
	NotRetired     Rule = "not-retired"
	ServiceUpgrade Rule = "service-upgrade"

	TKCLeftInGit    Rule = "tkc-left-in-git"
	TKCRemovedEarly Rule = "tkc-removed-early"

	ClusterDeleted     Rule = "cluster-deleted"
	ClusterOrphaned    Rule = "cluster-orphaned"
	ClusterMoved       Rule = "cluster-moved"
	ClusterShared      Rule = "cluster-shared"
	SettingsMissing    Rule = "settings-missing"
	AcceptStale        Rule = "accept-stale"
	NeedsApproval      Rule = "needs-approval"
	QuotaExceeded      Rule = "quota-exceeded"
	BreaksNodes        Rule = "breaks-nodes"
	AddonInvalid       Rule = "addon-invalid"
	AddonUnbound       Rule = "addon-unbound"
	AddonBlocksUpgrade Rule = "addon-blocks-upgrade"
	AddonConfigIgnored Rule = "addon-config-ignored"
	SupervisorDenied   Rule = "supervisor-denied"
	Unreadable         Rule = "unreadable"
	NotChecked         Rule = "not-checked"
)

// Summaries says in one line what each rule finds.
var Summaries = map[Rule]string{
	ReleaseNotFound:       "No release matches the version",
	ReleaseUnusable:       "The release is deactivated, incompatible, invalid or excluded",
	ImageMissing:          "The release has no image for a selector",
	ImageAmbiguous:        "A selector matches several images",
	ImagePinned:           "A pinned image is not in the release",
	PinBlocksUpgrade:      "A pinned image will block the next upgrade",
	SelectorBlocksUpgrade: "A selector will not resolve in the next release",
	VersionDowngrade:      "The version is lower than the live one",
	VersionSkipsMinor:     "The upgrade skips a minor version",
	UpgradeInProgress:     "The version changes during an unfinished upgrade",
	ClassNotFound:         "The ClusterClass does not exist",
	ClassWindow:           "The class does not support the version",
	ClassRebase:           "The Supervisor moves the Cluster to another class",
	NetworkImmutable:      "An immutable network field changes",
	VariableUndefined:     "The class does not define a variable",
	VariableInvalid:       "A variable breaks its schema",
	VariableRequired:      "A required variable is missing",
	FieldInvalid:          "A field is unknown, missing, or breaks the Cluster's schema",
	TopologyMissing:       "spec.topology has slipped away",
	NameInvalid:           "A name, label or annotation is not valid",
	ReferenceInvalid:      "A reference leaves the namespace, or is removed",
	RangeInvalid:          "An address range cannot be read",
	WorkerClassUndefined:  "The class does not define a pool's worker class",
	HealthCheckInvalid:    "Cluster API denies a health check",
	RolloutInvalid:        "Cluster API denies a rollout setting",
	TaintInvalid:          "A taint's key is reserved or not valid",
	ClassIncompatible:     "A class changes the kind of a template",
	ServiceRangeMissing:   "A new Cluster has no service range",
	ControlPlaneSize:      "The control plane is empty, or of an even size",
	SystemChecksFailed:    "The Supervisor's own checks block the upgrade",
	NotInNamespace:        "The namespace lacks a VM class, storage class or zone",
	PodRangeExhausted:     "The pod range is too small for the nodes",
	RangesConflict:        "Address ranges overlap, or repeat an IP family",
	PoolName:              "A pool's name cannot name a machine",
	AutoscalerBounds:      "The autoscaler's bounds cannot be used",
	ReplicasDropped:       "A pool loses its replicas",
	CopiedReference:       "Git declares an endpoint or a reference",
	CNIChanged:            "The CNI changes after creation",
	TrustedCA:             "A trusted CA's Secret lacks its key, or is encoded once",
	EtcdVolume:            "An etcd volume stands beside maximumDBSizeGiB",
	UnexpandedVariable:    "A value holds ${VAR}",
	BeingDeleted:          "The live Cluster is being deleted",
	SharedImage:           "A pool follows the control plane to another OS",
	TKRDataMissing:        "TKR_DATA lacks a version that nodes run",
	TKRDataOverride:       "A pool's TKR_DATA override contradicts its selector",
	SupervisorVariable:    "Git declares a variable that the Supervisor writes",
	EncryptionKey:         "Git holds the key that encrypts the cluster's Secrets",
	ClientSideApply:       "Argo CD applies the Cluster client-side",
	ClientSideMigrates:    "Argo CD 3 may apply the Cluster client-side once",
	StaysOutOfSync:        "The Application stays OutOfSync without server-side diff",
	DiffMissesEdits:       "Server-side diff can miss an edit",
	DestructiveOption:     "A sync option replaces or recreates the Cluster",
	RuleHidesField:        "An ignore rule hides a declared field",
	RuleInvalid:           "An ignore rule is not valid jq, or never ends",
	RespectIgnores:        "RespectIgnoreDifferences keeps edits from applying",
	UnprotectedPrune:      "Auto-prune can delete the Cluster",
	UnprotectedDelete:     "The Cluster is deleted with its Application",
	ProtectionWeakened:    "A Cluster's own option weakens its Application's protection",
	ClusterIsHook:         "The Cluster is a hook, or Argo CD skips it",
	TemplateNotApplied:    "An ApplicationSet's settings never reach existing Applications",
	SecretsExposed:        "The diff may show the Application's Secrets to read-only users",
	AutoscaledReplicas:    "An autoscaled pool has replicas",
	RemovalBlocked:        "A sync will not remove what Git lacks",
	SyncDeletes:           "The next sync deletes a variable or a pool",
	AtomicLists:           "The Supervisor's Cluster schema has atomic lists",
	OSChanges:             "The next release lacks the OS that the nodes run",
	NotRetired:            "A TanzuKubernetesCluster still stands over the Cluster",
	ServiceUpgrade:        "A Cluster holds up an upgrade of VKS",
	TKCLeftInGit:          "A retired TanzuKubernetesCluster is still in Git",
	TKCRemovedEarly:       "A TanzuKubernetesCluster left Git before its retirement",
	ClusterDeleted:        "A Cluster leaves Git",
	ClusterOrphaned:       "A Cluster runs on without an Application",
	ClusterMoved:          "A Cluster moves to another Application or Supervisor",
	ClusterShared:         "Two Applications deliver one Cluster",
	SettingsMissing:       "An Application lacks a setting that patch would give it",
	AcceptStale:           "An entry of accept has expired, or matches nothing",
	NeedsApproval:         "A change replaces or removes nodes, or is not understood",
	QuotaExceeded:         "The disks do not fit the namespace's storage quota",
	BreaksNodes:           "A value is admitted, and then breaks nodes",
	AddonInvalid:          "An add-on object is malformed",
	AddonUnbound:          "An add-on object binds to no Cluster",
	AddonBlocksUpgrade:    "An add-on holds up the upgrade",
	AddonConfigIgnored:    "The version no longer reads a configuration in Git",
	SupervisorDenied:      "The Supervisor refuses the Cluster",
	Unreadable:            "A file or source cannot be read",
	NotChecked:            "A check lacked what it needs",
}

// IsKnown reports whether there is such a rule.
func (r Rule) IsKnown() bool { return Summaries[r] != "" }

// UnknownError is for a rule that does not exist. It names the nearest that does.
func (r Rule) UnknownError() error {
	if nearest := manifest.Nearest(string(r), RuleNames()); nearest != "" {
		return fmt.Errorf("there is no rule %q; did you mean %s?", r, nearest)
	}
	return fmt.Errorf("there is no rule %q; `vks-cmp explain` lists them", r)
}

// RuleNames lists the rules by the alphabet.
func RuleNames() (names []string) {
	for rule := range Summaries {
		names = append(names, string(rule))
	}
	slices.Sort(names)
	return names
}
