// Package approval is the file in which a Cluster's last approval stands: what a reviewer has agreed to, and the seal
// to which the plugin holds the Cluster from then on.
package approval

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/seal"
)

const (
	// Format is the one that is written. A file of format 1 opens with its ID and its Reason alone.
	Format   = 2
	maxBytes = 1 << 20
)

// File is one approval.
type File struct {
	Format int `yaml:"format"`
	// ID is random. By it the base's history tells that the file has been merged before.
	ID         string  `yaml:"id"`
	Subject    string  `yaml:"subject"`
	Supervisor string  `yaml:"supervisor,omitempty"`
	Reason     string  `yaml:"reason"`
	Author     string  `yaml:"author,omitempty"`
	Date       string  `yaml:"date"`
	Approved   []Entry `yaml:"approved"`
	// Seal is nil for what is no Cluster, and for one that has been deleted.
	Seal *Seal `yaml:"seal,omitempty"`
}

// Entry is one line of the ledger, as the gate has shown it. It approves only an entry that is the same in every field.
type Entry struct {
	Why string `yaml:"why"`
	// Object and Source are set where the file's subject does not tell them.
	Object string `yaml:"object,omitempty"`
	Source string `yaml:"source,omitempty"`
	Group  string `yaml:"group,omitempty"`
	// Size is the declared one, such as "4" or "4 → 6".
	Size  string `yaml:"size,omitempty"`
	Cause string `yaml:"cause"`
	// Basis is a hash of all that the entry rests on and does not show, such as a hidden value.
	Basis string `yaml:"basis,omitempty"`
}

// Seal is a Cluster as it was approved.
type Seal struct {
	// Application and Path tell it from a namesake on another Supervisor, since Argo CD does not tell a plugin the destination.
	Application string       `yaml:"application,omitempty"`
	Path        string       `yaml:"path,omitempty"`
	Groups      []seal.Group `yaml:"groups"`
}

// Read opens a file of either format.
func Read(path filetree.Path) (File, error) {
	data, err := path.Read(maxBytes)
	if err != nil {
		return File{}, err
	}
	var file File
	if err = decode(data, &file); err != nil || file.Format != Format {
		file, err = readOtherFormat(data, err)
	}
	if err == nil {
		err = file.validate()
	}
	if err != nil {
		return File{}, faultIn(path, err)
	}
	return file, nil
}

// errShape stands for the decoder's messages, which can quote the file. A link may have made that any file of the repository.
type errShape struct{ line int }

func (errShape) Error() string { return "it is not the YAML that `vks-cmp approve` writes" }

var lineInMessage = regexp.MustCompile(`line (\d+)`)

func decode(data []byte, into any) error {
	decoder := kyaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	err := decoder.Decode(into)
	if err == nil && errors.Is(decoder.Decode(new(any)), io.EOF) {
		return nil
	}
	fault := errShape{line: 1}
	if match := lineInMessage.FindStringSubmatch(fmt.Sprint(err)); match != nil {
		fault.line, _ = strconv.Atoi(match[1])
	}
	return fault
}

// readOtherFormat takes the error of reading the file as the current format, which may be nil.
func readOtherFormat(data []byte, cause error) (File, error) {
	var head struct {
		Format     int
		ID, Reason string
	}
	err := kyaml.Unmarshal(data, &head)
	switch {
	case err == nil && head.Format == 1:
		return File{Format: 1, ID: head.ID, Reason: head.Reason}, nil
	case err == nil && head.Format > Format:
		return File{}, fmt.Errorf("this vks-cmp reads format %d, not %d", Format, head.Format)
	case cause != nil:
		return File{}, cause
	}
	return File{}, errors.New("it lacks its format")
}

func (f File) validate() error {
	isWhole := f.Format == 1 || len(f.Approved) > 0
	if f.ID == "" || strings.TrimSpace(f.Reason) == "" || !isWhole {
		return errors.New("it lacks its id, its reason or what it approves")
	}
	return nil
}

func faultIn(path filetree.Path, cause error) error {
	shape := errShape{line: 1}
	errors.As(cause, &shape)
	return &manifest.Error{File: path.String(), Line: shape.line, Message: "is no approval: " + cause.Error()}
}

// Encode gives the file's text.
func (f File) Encode() ([]byte, error) {
	text := bytes.NewBufferString(heading)
	sealed := f.Seal
	f.Seal = nil
	encoder := kyaml.NewEncoder(text)
	if err := errors.Join(encoder.Encode(f), encoder.Close()); err != nil || sealed == nil {
		return text.Bytes(), err
	}
	body := sealed.appendText(text.Bytes())
	return appendChecksum(body, body), nil
}
