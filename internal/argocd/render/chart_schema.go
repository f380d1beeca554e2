package render

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// maxArchiveBytes is Helm's own limit on an unpacked chart.
const maxArchiveBytes = 100 << 20

// checkDownloaded applies checkSchemas to charts that Helm has put into a directory of the scratch space.
func (j *job) checkDownloaded(dir string) error {
	return filetree.Labelled(dir, j.Dir.String()).Walk(func(entry filetree.Entry) error {
		if entry.Kind != filetree.File {
			return nil
		}
		data, err := entry.Read(maxArchiveBytes)
		return cmp.Or(err, checkSchemas(entry.String(), data))
	})
}

// checkSchemas refuses a values schema, also one in a packed chart, that makes Helm open a file of this machine, or a URL.
func checkSchemas(name string, data []byte) error {
	budget := int64(maxArchiveBytes)
	return checkSchemasWithin(name, data, &budget)
}

func checkSchemasWithin(name string, data []byte, budget *int64) error {
	if strings.HasSuffix(name, ".tgz") {
		return checkArchive(name, data, budget)
	}
	if !strings.HasSuffix(name, "values.schema.json") {
		return nil
	}
	// Helm reports a schema that is not JSON. Like Helm, this reads only the first value.
	var schema manifest.Value
	_ = json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\uFEFF")))).Decode(&schema)
	ownID := manifest.New(schema, name).Text(manifest.At("$id"))
	for _, reference := range textsUnder(schema, "$ref", "$dynamicRef", "$recursiveRef", "$schema") {
		document, _, _ := strings.Cut(reference, "#")
		isItself := strings.HasPrefix(document, "http") && document == ownID
		if !needsNoReading.MatchString(document) && !isItself {
			return &manifest.Error{
				File:    name,
				Message: "a $ref names a file or a URL, which Helm would read from outside the repository; put that schema under $defs",
			}
		}
	}
	return nil
}

// needsNoReading matches the schema itself, a name, and the drafts of JSON Schema, which Helm has built in.
var needsNoReading = regexp.MustCompile(`^$|^urn:|^https?://json-schema\.org/(draft-\d+/|draft/[\d-]+/)?schema$`)

func textsUnder(value manifest.Value, keys ...string) []string {
	var found []string
	switch typed := value.(type) {
	case []any:
		for _, item := range typed {
			found = append(found, textsUnder(item, keys...)...)
		}
	case map[string]any:
		for _, key := range manifest.Keys(typed) {
			inner := typed[key]
			if text, isText := inner.(string); isText && slices.Contains(keys, key) {
				found = append(found, text)
			}
			found = append(found, textsUnder(inner, keys...)...)
		}
	}
	return found
}

// checkArchive leaves it to Helm to report an archive that is broken.
func checkArchive(name string, data []byte, budget *int64) error {
	unpacked, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil //nolint:nilerr
	}
	var faults []error
	archive := tar.NewReader(unpacked)
	for header, err := archive.Next(); err == nil; header, err = archive.Next() {
		*budget -= header.Size
		if *budget < 0 {
			return manifest.TooLarge(name, maxArchiveBytes)
		}
		inner, _ := io.ReadAll(archive)
		faults = append(faults, checkSchemasWithin(name+"/"+path.Clean(strings.ReplaceAll(header.Name, `\`, "/")), inner, budget))
	}
	return errors.Join(faults...)
}
