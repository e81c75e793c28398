package main

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

func main() {
	child := exec.Command("sleep", "600")
	child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	child.Start()
	fmt.Println("child", child.Process.Pid)
	os.Stdin.Read(make([]byte, 1)) // @wait
}
