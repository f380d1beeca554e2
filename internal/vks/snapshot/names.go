package snapshot

import "github.com/vks-cmp/vks-cmp/internal/vks/release"

// ClusterNames are those of the live Clusters, without their namespaces.
func (s *Snapshot) ClusterNames() (names []string) {
	for _, c := range s.clusters {
		names = append(names, c.GetName())
	}
	return names
}

// ClassNames are those of the ClusterClasses.
func (s *Snapshot) ClassNames() (names []string) {
	for _, class := range s.classes {
		names = append(names, class.GetName())
	}
	return names
}

// Versions are those of the releases, each also as its minor version.
func (s *Snapshot) Versions() (versions []string) {
	for _, namesakes := range s.byName {
		if release.IsRelease(namesakes[0]) {
			version := release.ParseVersion(namesakes[0].GetName())
			versions = append(versions, string(version), string(release.OfMinor(version.Minor())))
		}
	}
	return versions
}
