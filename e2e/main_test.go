// Package e2e proves the guarantees on a real API server, Cluster API and Argo CD.
package e2e

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"testing"

	"github.com/vks-cmp/vks-cmp/e2e/rig"
)

var stack *rig.Rig

func TestMain(m *testing.M) {
	// The scenarios mostly wait.
	_ = flag.Set("test.parallel", strconv.Itoa(max(4, runtime.NumCPU())))
	exit, err := run(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		exit = 1
	}
	os.Exit(exit)
}

func run(m *testing.M) (int, error) {
	cleanUp, err := rig.Build()
	if err != nil {
		return 0, err
	}
	defer cleanUp()
	if exit, ran, err := rig.Isolate(); ran || err != nil {
		return exit, err
	}
	stack, err = rig.Start()
	defer stack.Stop()
	if err != nil {
		return 0, err
	}
	return m.Run(), nil
}
