package upgradepath

import (
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// Libraries are the Supervisors of a project, each with the releases of its content library.
type Libraries []*snapshot.Snapshot

// LibrariesOf has those of some fleets.
func LibrariesOf(fleets []predict.Fleet) (libraries Libraries) {
	for _, fleet := range fleets {
		libraries = append(libraries, fleet.State)
	}
	return libraries
}

// MissingPatch is a patch of the Cluster's minor version that another Supervisor offers, and that is newer than any which
// its own does. It is nil if there is none.
func (s Planner) MissingPatch(others Libraries) (missing *release.Release) {
	newest := s.Current()
	if newest.Minor() < 0 || !s.State().Catalog().HasReleases() {
		return nil
	}
	if own := s.Next(Patch); own != nil {
		newest = own.Version
	}
	for _, other := range others {
		offered := other.Catalog().Offered(release.OfMinor(newest.Minor()), s.Query().Releases)
		isNewer := len(offered) > 0 && offered[0].Version.Compare(newest) > 0 && !offered[0].Version.HasPrefix(newest)
		if isNewer && s.State().Catalog().Release(offered[0].Name) == nil {
			missing, newest = offered[0], offered[0].Version
		}
	}
	return missing
}
