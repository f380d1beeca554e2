package rig

import (
	"errors"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

const isolatedVariable = "VKS_CMP_E2E_ISOLATED"

// Isolate runs this program again in a network namespace, since Argo CD and Cluster
// API bind ports on every address, and in a process namespace, so that nothing outlives
// it. ran is false in that second run, and where the system allows no namespace.
func Isolate() (exit int, ran bool, err error) {
	if os.Getenv(isolatedVariable) != "" {
		return 0, false, raiseLoopback()
	}
	command := exec.Command(os.Args[0], os.Args[1:]...)
	command.Env = append(os.Environ(), isolatedVariable+"=1")
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	command.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET | unix.CLONE_NEWPID, Pdeathsig: syscall.SIGKILL}
	if os.Getuid() != 0 {
		command.SysProcAttr.Cloneflags |= unix.CLONE_NEWUSER
		command.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		command.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	if command.Start() != nil {
		return 0, false, nil //nolint:nilerr // The suite then runs as it is.
	}
	_ = command.Wait()
	return command.ProcessState.ExitCode(), command.ProcessState.ExitCode() != exitNoLoopback, nil
}

// exitNoLoopback is how the second run says that its namespace is of no use, as under AppArmor.
const exitNoLoopback = 77

func raiseLoopback() error {
	socket, socketErr := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	request, err := unix.NewIfreq("lo")
	if err := errors.Join(socketErr, err); err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_RUNNING)
	if unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request) != nil {
		os.Exit(exitNoLoopback)
	}
	return unix.Close(socket)
}
