package store

import (
	"fmt"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"

	bolt "go.etcd.io/bbolt"
)

// Bug is a panic that the file has not caused. What was committed is intact, so
// close the store, and open it again.
type Bug struct {
	// Site is the innermost of our lines, as file:line.
	Cause, Site, Stack string
}

func (b *Bug) Error() string { return "a bug in roomgate, please report it: panic: " + b.Cause }

// Guard runs f, which uses a store. If the file is cut or scribbled on while it
// is open, it returns ErrFailed where bbolt would end the process. For any other
// panic it returns a *Bug.
func Guard(f func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		_, isFault := cause.(interface{ Addr() uintptr })
		if site, ours := panicSite(); ours && !isFault {
			err = &Bug{fmt.Sprint(cause), site, string(debug.Stack())}
		} else {
			err = fmt.Errorf("%w: %v", ErrFailed, cause)
		}
	}()
	return f()
}

// panicSite reports whether our code is nearer than bbolt to the panic that its
// caller has recovered. Each calls the other, and both the standard library.
func panicSite() (site string, isOurs bool) {
	theirs := reflect.TypeFor[bolt.DB]().PkgPath()
	ours, _, _ := strings.Cut(reflect.TypeFor[Bug]().PkgPath(), "/")
	callers := make([]uintptr, 64)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	for {
		frame, more := frames.Next()
		if strings.HasPrefix(frame.Function, theirs) {
			return "", false
		} else if strings.HasPrefix(frame.Function, ours+"/") || !more {
			return fmt.Sprint(frame.File, ":", frame.Line), true
		}
	}
}
