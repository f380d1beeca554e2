package report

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
	AutoscaledReplicas Rule = "autoscaled-replicas"

	RemovalBlocked Rule = "removal-blocked"
	SyncDeletes    Rule = "sync-deletes-entry"
	AtomicLists    Rule = "atomic-lists"

	TKCLeftInGit    Rule = "tkc-left-in-git"
	TKCRemovedEarly Rule = "tkc-removed-early"

	ClusterDeleted   Rule = "cluster-deleted"
	SupervisorDenied Rule = "supervisor-denied"
	Unreadable       Rule = "unreadable"
	NotChecked       Rule = "not-checked"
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
	AutoscaledReplicas:    "An autoscaled pool has replicas",
	RemovalBlocked:        "A sync will not remove what Git lacks",
	SyncDeletes:           "The next sync deletes a variable or a pool",
	AtomicLists:           "The Supervisor's Cluster schema has atomic lists",
	TKCLeftInGit:          "A retired TanzuKubernetesCluster is still in Git",
	TKCRemovedEarly:       "A TanzuKubernetesCluster left Git before its retirement",
	ClusterDeleted:        "A Cluster leaves Git",
	SupervisorDenied:      "The Supervisor refuses the Cluster",
	Unreadable:            "A file or source cannot be read",
	NotChecked:            "A check lacked what it needs",
}
