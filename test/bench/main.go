// Command bench measures the built gateway as a whole process, beside a bare
// relay and, if one is on the PATH, Telegraf. docs/development/performance.md describes the
// jobs. A reading that does not arrive ends the run with an error.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
)

type benchmark struct {
	name string
	run  func(*rig) error
}

var benchmarks = []benchmark{
	{"backlog", compareBacklog},
	{"steady", compareSteady},
	{"lone", loneTransactions},
	{"card", slowCard},
	{"start", startWithFullOutbox},
	{"replay", replaySpeed},
	{"scale", scaling},
	{"idle", idleness},
	{"day", usualDay},
}

func main() {
	var names []string
	for _, b := range benchmarks {
		names = append(names, b.name)
	}
	only := flag.String("only", strings.Join(names, ","), "the benchmarks to run")
	runs := flag.Int("runs", 3, "the runs that each median is taken from")
	dir := flag.String("dir", "/var/tmp", "a `folder` on the disk to measure; a tmpfs would not sync")
	flag.Parse()
	chosen := strings.Split(*only, ",")
	if *runs < 1 || flag.NArg() > 0 || slices.ContainsFunc(chosen, func(name string) bool { return !slices.Contains(names, name) }) {
		flag.Usage()
		os.Exit(2)
	}
	if err := runAll(chosen, *runs, *dir); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func runAll(chosen []string, runs int, dir string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	r, err := newRig(ctx, dir, runs)
	if err != nil {
		return err
	}
	defer r.close()
	fmt.Println(r.describeMachine())
	for _, b := range benchmarks {
		if slices.Contains(chosen, b.name) {
			if err := b.run(r); err != nil {
				return fmt.Errorf("%s: %w", b.name, err)
			}
		}
	}
	return nil
}
