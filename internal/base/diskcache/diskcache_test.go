package diskcache_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/diskcache"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func get(dir, edition, key string) string {
	text, _ := diskcache.Open(dir, edition, 1<<20).Get([]byte(key))
	return text
}

func TestATextIsFoundOnlyByItsKeyAndEdition(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "cache")
	diskcache.Open(dir, "v1", 1<<20).Put([]byte("a"), "text")
	Equal(t, []string{get(dir, "v1", "a"), get(dir, "v1", "b"), get(dir, "v2", "a")}, []string{"text", "", ""})

	info, err := os.Stat(dir)
	Must(t, err)
	Equal(t, info.Mode().Perm(), os.FileMode(0o700))
}

func TestADamagedEntryIsAMiss(t *testing.T) {
	Table(t, map[string]func(own, other string) string{
		"cut short":           func(own, _ string) string { return own[:len(own)-1] },
		"empty":               func(string, string) string { return "" },
		"edited":              func(own, _ string) string { return strings.Replace(own, "text", "test", 1) },
		"that of another key": func(_, other string) string { return other },
	}, func(t *testing.T, damage func(own, other string) string) {
		dir := t.TempDir()
		store := diskcache.Open(dir, "v1", 1<<20)
		store.Put([]byte("a"), "text a")
		store.Put([]byte("b"), "text b")
		files, err := filepath.Glob(filepath.Join(dir, "*"))
		Must(t, err)
		first, second := Read(t, files[0]), Read(t, files[1])
		WriteIn(t, dir, Files{filepath.Base(files[0]): damage(first, second), filepath.Base(files[1]): damage(second, first)})
		Equal(t, []string{get(dir, "v1", "a"), get(dir, "v1", "b")}, []string{"", ""})
	})
}

func TestTheSizeIsBounded(t *testing.T) {
	const limit = 10_000
	dir := t.TempDir()
	WriteIn(t, dir, Files{"notes.txt": "not ours"})
	for run := range 5 {
		store := diskcache.Open(dir, "v1", limit)
		for i := range 20 {
			store.Put(fmt.Append(nil, run, i), strings.Repeat("x", 900))
		}
	}
	files, err := filepath.Glob(filepath.Join(dir, "*"))
	Must(t, err)
	size := 0
	for _, file := range files {
		size += len(Read(t, file))
	}
	Equal(t, []any{size <= limit, len(get(dir, "v1", "4 0")), Read(t, filepath.Join(dir, "notes.txt"))}, []any{true, 900, "not ours"})
}
