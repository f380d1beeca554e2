package config_test

import (
	"encoding/json"
	"strings"
	"testing"

	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestFaults(t *testing.T) {
	Table(t, map[string][2]string{
		"a misspelled key": {"exclude: []\nsupervisor: []\n", ".vks-cmp.yaml:2: there is no key supervisor"},
		"one in a list":    {"supervisors: [{destination: a, snapshots: b}]\n", "there is no key supervisors[0].snapshots"},
		"a wrong type":     {"exclude: docs\n", ".vks-cmp.yaml:1: exclude must be a list, and is text"},
		"one further down": {
			"stages:\n- name: dev\n- name: 2\n",
			".vks-cmp.yaml:3: stages[1].name must be text, and is a whole number; put it in quotes",
		},
		"a list for a version": {"\nargocd: {version: [3]}\n", ".vks-cmp.yaml:2: argocd.version must be text, and is a list"},
		"a later item's fault": {"exclude:\n- docs\n- '[a'\n", ".vks-cmp.yaml:3: exclude:"},
		"an old Argo CD":       {"argocd:\n  version: 2.9\n", ".vks-cmp.yaml:2: vks-cmp supports Argo CD 2.14"},
		"a broken glob":        {"exclude: ['[a']\n", "is not a valid glob"},
		"a costly glob":        {"exclude: ['" + strings.Repeat("{*,*}", 30) + "x']\n", "more than the limit of 256 patterns"},
		"a snapshot outside":   {"supervisors: [{destination: a, snapshot: ../a.snapshot}]\n", "leads out of the repository"},
		"one through a link":   {"supervisors: [{destination: a, snapshot: link/a.snapshot}]\n", "leads out of the repository"},
		"another file":         {"supervisors: [{destination: a, snapshot: Makefile}]\n", "must be named *.snapshot"},
		"settings in .git":     {"argocd: {settings: .git/config}\n", "leads out of the repository"},
		"a destination twice":  {"supervisors: [{destination: a}, {destination: a, context: b}]\n", "a destination of its own"},
	}, func(t *testing.T, test [2]string) {
		_, err := config.Load(RepoAt(t, Files{config.FileName: test[0], "link": "-> .."}))
		Fails(t, err, test[1])
	})
}

func TestAnUnquotedVersionKeepsItsZero(t *testing.T) {
	t.Parallel()
	p, err := config.Load(RepoAt(t, Files{config.FileName: "\uFEFFargocd:\r\n  version: 3.10\r\n"}))
	Must(t, err)
	Equal(t, p.Version().String(), "3.10")
}

// The manual's example has every key, so it holds the schema and the loader to each other.
func TestTheManualsExampleOpensAndFitsTheSchema(t *testing.T) {
	t.Parallel()
	example := strings.Split(Read(t, Project("docs/project.md")), "```")[1][len("yaml"):]
	p, err := config.Load(RepoAt(t, Files{config.FileName: example}))
	Must(t, err)
	var loaded manifest.Value
	Must(t, manifest.Convert(p, &loaded))
	Equal(t, loaded, Value(t, example))
	schema := &spec.Schema{}
	Must(t, json.Unmarshal([]byte(Read(t, Project("vks-cmp.schema.json"))), schema))
	Must(t, validate.AgainstSchema(schema, loaded, strfmt.Default))
	Fails(t, validate.AgainstSchema(schema, Value(t, "excludes: []"), strfmt.Default), "excludes")
}
