package broker

import (
	"fmt"
	"log/slog"
	"sync"
)

// logger passes on the server's warnings and errors, and keeps the reason for a
// failed start, which the server tells only its log.
type logger struct {
	log     *slog.Logger
	mu      sync.Mutex
	running bool
	fatal   error
}

// started returns what kept the server from starting, if anything.
func (l *logger) started() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.running = true
	return l.fatal
}

func (l *logger) Fatalf(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.running {
		l.Errorf(format, args...)
		return
	}
	l.fatal = fmt.Errorf(format, args...)
	for _, arg := range args {
		if err, ok := arg.(error); ok {
			l.fatal = err
		}
	}
}

func (l *logger) Errorf(format string, args ...any) {
	l.log.Error("embedded broker", "error", fmt.Sprintf(format, args...))
}

func (l *logger) Warnf(format string, args ...any) {
	l.log.Warn("embedded broker", "error", fmt.Sprintf(format, args...))
}

func (*logger) Noticef(string, ...any) {}
func (*logger) Debugf(string, ...any)  {}
func (*logger) Tracef(string, ...any)  {}
