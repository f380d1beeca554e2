package rules

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// checkNames covers the Cluster's name, and its own and its groups' labels and annotations.
func (s clusterCheck) checkNames() {
	name := s.Declared().GetName()
	if len(validation.IsDNS1123Subdomain(name))+len(validation.IsValidLabelValue(name)) > 0 {
		s.add(
			report.Error,
			report.NameInvalid,
			cluster.NamePath,
			"the name must be at most 63 small letters, digits, hyphens and dots, with a letter or digit at each end",
			"rename it",
		)
	}
	if namespace := s.Declared().GetNamespace(); namespace != "" && len(validation.IsDNS1123Label(namespace)) > 0 {
		s.add(
			report.Error,
			report.NameInvalid,
			cluster.NamespacePath,
			"the namespace must be at most 63 small letters, digits and hyphens",
			"name a vSphere Namespace",
		)
	}
	s.checkMetadata(cluster.Metadata)
	for _, group := range s.Declared().AllGroups() {
		s.checkMetadata(group.MetadataPath())
	}
	// The API server reads an annotation without a value as an empty text.
	if slices.Contains(manifest.Keys(s.Applied().Get(cluster.Annotations)), cluster.AnnotationConcurrency) {
		text, _ := s.Applied().Annotation(cluster.AnnotationConcurrency)
		if count, err := strconv.Atoi(text); err != nil || count < 1 {
			s.add(
				report.Error,
				report.RolloutInvalid,
				cluster.Annotations.Field(cluster.AnnotationConcurrency),
				cluster.AnnotationConcurrency+" must be a whole number of at least 1",
				"correct it, or remove it",
			)
		}
	}
}

func (s clusterCheck) checkMetadata(metadata manifest.Path) {
	const keyForm = "a key is an optional DNS name and slash, and then at most 63 letters, digits, '-', '_' and '.'"
	labels, annotations := metadata.Field("labels"), metadata.Field("annotations")
	for _, key := range manifest.Keys(s.Declared().Get(labels)) {
		path := labels.Field(key)
		if len(validation.IsQualifiedName(key)) > 0 {
			s.add(report.Error, report.NameInvalid, path, fmt.Sprintf("%q is no valid key for a label", key), keyForm)
		}
		if len(validation.IsValidLabelValue(s.Declared().Text(path))) > 0 {
			s.add(
				report.Error,
				report.NameInvalid,
				path,
				fmt.Sprintf("the label %q has no valid value", key),
				"use at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end",
			)
		}
	}
	size := 0
	for _, key := range manifest.Keys(s.Declared().Get(annotations)) {
		size += len(key) + len(s.Declared().Text(annotations.Field(key)))
		if len(validation.IsQualifiedName(strings.ToLower(key))) > 0 {
			s.add(
				report.Error,
				report.NameInvalid,
				annotations.Field(key),
				fmt.Sprintf("%q is no valid key for an annotation", key),
				keyForm,
			)
		}
	}
	if size > apivalidation.TotalAnnotationSizeLimitB {
		s.add(report.Error, report.NameInvalid, annotations, "the annotations are larger than 256 KiB", "shorten them")
	}
}

// onOldClusterAPI reports a Supervisor before Cluster API 1.11, whose webhook has rules that later moved or went.
func (s clusterCheck) onOldClusterAPI() bool {
	return !s.Declared().IsV1Beta2() && !slices.Contains(s.State().ServedVersions(), "v1beta2")
}

// checkNamespaceOf holds a v1beta1 reference to the Cluster's own namespace.
func (s clusterCheck) checkNamespaceOf(ref manifest.Path) {
	namespace, own := s.Declared().Text(ref.Field("namespace")), s.Declared().GetNamespace()
	if namespace != "" && own != "" && namespace != own && s.onOldClusterAPI() {
		s.add(
			report.Error,
			report.ReferenceInvalid,
			ref.Field("namespace"),
			fmt.Sprintf("%s points into the namespace %s, which is not the Cluster's", ref, namespace),
			"remove it; it was probably copied from another Cluster",
		)
	}
}

func (s clusterCheck) checkReferences() {
	for _, ref := range cluster.References[1:] {
		s.checkNamespaceOf(ref)
		if s.RemovesLiveField(ref) {
			s.add(report.Error, report.ReferenceInvalid, ref, "the sync removes "+ref.String()+", which Cluster API forbids",
				"before merging, run `"+s.State().ReleaseCommand(s.Live().Object)+"`")
		}
	}
}
