package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// freshSeed is 0 for the inputs whose figures are published. `.ci/run full` tries another on each run.
var freshSeed, _ = strconv.ParseUint(os.Getenv("VKS_CMP_E2E_SEED"), 10, 64)

// requirePublished keeps a row of figures in the manual true. The details explain a row that differs.
func requirePublished(t *testing.T, row string, details ...string) {
	t.Helper()
	t.Log(row)
	if evidence, _ := os.ReadFile("../docs/evidence.md"); freshSeed == 0 && !strings.Contains(string(evidence), row) {
		t.Errorf("docs/evidence.md lacks the row %s\n%s", row, strings.Join(details, "\n"))
	}
}

// record saves a real program's answers below internal/, if VKS_CMP_E2E_RECORD is set.
func record(t *testing.T, name string, answers any) {
	t.Helper()
	if os.Getenv("VKS_CMP_E2E_RECORD") == "" {
		return
	}
	var data bytes.Buffer
	packed := gzip.NewWriter(&data)
	path := filepath.Join("..", "internal", name+".json.gz")
	err := errors.Join(json.NewEncoder(packed).Encode(answers), packed.Close(), os.MkdirAll(filepath.Dir(path), 0o755))
	if err := errors.Join(err, os.WriteFile(path, data.Bytes(), 0o644)); err != nil {
		t.Error(err)
	}
}
