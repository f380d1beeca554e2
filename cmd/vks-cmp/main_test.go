package main

import (
	"os"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestMain(m *testing.M) {
	argocd.Silence()
	os.Exit(testkit.RunWithProgram(m))
}
