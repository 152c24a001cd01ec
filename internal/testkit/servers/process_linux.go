package servers

import (
	"os"
	"os/exec"
	"syscall"
)

// nobody is the user and group that a server runs as when the tests run as root.
const nobody = 65534

// Detach keeps Ctrl-C from cmd, so that its owner can stop it in good order, and
// has it killed if its owner dies first.
func Detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

func dropRoot(cmd *exec.Cmd) {
	if os.Geteuid() == 0 {
		_ = os.Chown(cmd.Dir, nobody, nobody) // a failure shows in the command's own error
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
}
