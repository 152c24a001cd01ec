//go:build !linux

package servers

import "os/exec"

// Detach does nothing here. On Linux it ties cmd's life to this process's.
func Detach(*exec.Cmd) {}

func dropRoot(*exec.Cmd) {}
