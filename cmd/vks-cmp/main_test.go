package main

import (
	"os"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/argocd/diff"
	"github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestMain(m *testing.M) {
	diff.Silence()
	os.Exit(testkit.RunWithProgram(m))
}
