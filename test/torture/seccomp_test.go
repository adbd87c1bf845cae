//go:build system

package torture

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// trap holds a child's system calls until they are let through, by seccomp's
// user notification (Linux 5.8). Its value is the listening descriptor.
type trap int

// call is the kernel's struct seccomp_notif.
type call struct {
	id     uint64
	thread uint32
	_      uint32
	number int32
	_      uint32
	_      uint64
	args   [6]uint64
}

// verdict is the kernel's struct seccomp_notif_resp.
type verdict struct {
	id    uint64
	_     int64
	_     int32
	flags uint32
}

// setTrap catches these calls of the current thread, and of the processes that it starts.
func setTrap(numbers ...uint32) (trap, error) {
	filter := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}} // Loads the call's number.
	for _, number := range numbers {
		filter = append(filter,
			unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: number, Jf: 1},
			unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF})
	}
	filter = append(filter, unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW})
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return 0, fmt.Errorf("prctl: %w", err)
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return 0, fmt.Errorf("seccomp: %w", errno)
	}
	return trap(fd), nil
}

// next returns a call, if one comes within a few milliseconds.
func (t trap) next() (c call, caught bool) {
	ready := []unix.PollFd{{Fd: int32(t), Events: unix.POLLIN}}
	if _, err := unix.Poll(ready, 20); err != nil || ready[0].Revents&unix.POLLIN == 0 {
		return c, false
	}
	// This fails if a signal has taken the caller away; it then calls again.
	return c, t.control(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&c)) == nil
}

func (t trap) letThrough(c call) error {
	err := t.control(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&verdict{id: c.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}))
	if errors.Is(err, unix.EINTR) {
		return t.letThrough(c)
	} else if errors.Is(err, unix.ENOENT) { // The caller is gone.
		return nil
	}
	return err
}

func (t trap) control(request uintptr, argument unsafe.Pointer) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(t), request, uintptr(argument)); errno != 0 {
		return errno
	}
	return nil
}

func (t trap) close() { unix.Close(int(t)) }
