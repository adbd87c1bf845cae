package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"time"
)

// patience is how long anything may take before the run fails.
const patience = 3 * time.Minute

// rig is a folder, and what runs in it.
type rig struct {
	ctx      context.Context
	dir, bin string
	runs     int
	cleanups []func()
}

func newRig(ctx context.Context, parent string, runs int) (*rig, error) {
	r, err := (&rig{ctx: ctx, dir: parent, runs: runs}).inner()
	if err != nil {
		return nil, err
	}
	r.bin = r.dir
	if err := r.build(r.bin, nil, "roomgate/cmd/roomgate", "roomgate/test/bench/relay"); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

// inner returns a rig for one run, which the caller must close.
func (r *rig) inner() (*rig, error) {
	dir, err := os.MkdirTemp(r.dir, "bench-")
	return &rig{ctx: r.ctx, dir: dir, bin: r.bin, runs: r.runs, cleanups: []func(){func() { os.RemoveAll(dir) }}}, err
}

func (r *rig) atClose(cleanup func()) { r.cleanups = append(r.cleanups, cleanup) }

func (r *rig) close() {
	for _, cleanup := range slices.Backward(r.cleanups) {
		cleanup()
	}
}

// afresh runs f in a rig of its own.
func afresh[T any](r *rig, f func(*rig) (T, error)) (result T, err error) {
	inner, err := r.inner()
	if err != nil {
		return result, err
	}
	defer inner.close()
	return f(inner)
}

// repeat returns what f gives in each run.
func repeat[T any](r *rig, f func(*rig) (T, error)) ([]T, error) {
	results, err := inTurns(r, r.runs, []struct{}{{}}, func(r *rig, _ struct{}) (T, error) { return f(r) })
	return slices.Concat(results...), err
}

// inTurns is repeat for several cases. They take turns, so that a busy spell of
// the machine falls on all of them.
func inTurns[Case, T any](r *rig, runs int, cases []Case, f func(*rig, Case) (T, error)) ([][]T, error) {
	results := make([][]T, len(cases))
	for range runs {
		for i, c := range cases {
			result, err := afresh(r, func(r *rig) (T, error) { return f(r, c) })
			if err != nil {
				return nil, err
			}
			results[i] = append(results[i], result)
		}
	}
	return results, nil
}

// build compiles as the packages do.
func (r *rig) build(to string, env []string, packages ...string) error {
	cmd := exec.CommandContext(r.ctx, "go", append([]string{"build", "-trimpath", "-ldflags", "-s -w", "-o", to}, packages...)...)
	cmd.Env = slices.Concat(os.Environ(), env, []string{"CGO_ENABLED=0"})
	if said, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build: %w\n%s", err, said)
	}
	return nil
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

func (r *rig) roomgate() string { return filepath.Join(r.bin, "roomgate") }

func (r *rig) write(name, text string) (path string, err error) {
	return r.path(name), os.WriteFile(r.path(name), []byte(text), 0o600)
}

func (r *rig) sleepUntil(t time.Time) error {
	if wait := time.Until(t); wait > 0 {
		select {
		case <-time.After(wait):
		case <-r.ctx.Done():
		}
	}
	return r.ctx.Err()
}

// await asks until the answer is yes.
func (r *rig) await(what string, every time.Duration, done func() bool) error {
	for deadline := time.Now().Add(patience); !done(); {
		if time.Now().After(deadline) {
			return fmt.Errorf("still waiting for %s after %v", what, patience)
		}
		if err := r.sleepUntil(time.Now().Add(every)); err != nil {
			return err
		}
	}
	return nil
}

func (r *rig) describeMachine() string {
	find := func(pattern string, text []byte) string {
		if found := regexp.MustCompile(pattern).FindSubmatch(text); found != nil {
			return string(found[1])
		}
		return "unknown"
	}
	cpus, _ := os.ReadFile("/proc/cpuinfo")
	kernel, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	broker, _ := exec.Command(mosquittoPath(), "-h").Output() // It exits with 3.
	text := fmt.Sprintf("%d cores of %s, Linux %s, %s, mosquitto %s", runtime.NumCPU(),
		find(`(?:model name|Model)\s*: (.*)`, cpus), find(`([\d.]+)`, kernel), runtime.Version(), find(`version (\S+)`, broker))
	if peer, err := exec.Command("telegraf", "--version").Output(); err == nil {
		text += ", Telegraf " + find(`Telegraf (\S+)`, peer)
	}
	return fmt.Sprintf("%s; medians of %d runs", text, r.runs)
}
