// Package cli runs the cobra commands of both programs, so that they agree on
// help, on where flags may stand and on the exit status, and writes their
// reports for people and for programs.
//
// It defines no command. A command's Use names its operands, which are checked
// against it unless it has Args: "[X]" may be left out, and "X..." repeated. Its
// Long continues its Short, and its Example has a command a line, not indented.
// In a flag's usage, the word in backquotes names the value.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"roomgate/gateway/platform/tomlfile"
)

// The exit statuses.
const (
	success    = 0
	failure    = 1
	wrongUsage = 2
)

type usageError struct{ error }

// Usagef returns an error that other flags or arguments would avoid.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// IsUsage reports whether the fault is in the command line or the configuration.
func IsUsage(err error) bool {
	return errors.As(err, new(usageError)) || errors.As(err, new(tomlfile.Problems))
}

// Run runs one command line on a new root, and returns the exit status: 0, 1 for
// a failure, or 2 for wrong usage. It sets root's PersistentPreRun.
func Run(ctx context.Context, root *cobra.Command, args []string, stdout, stderr io.Writer) int {
	root.SetOut(stdout)
	root.SetErr(stderr)
	prepare(root)
	args, err := arrange(root, args)
	if err != nil {
		fmt.Fprintf(stderr, "%s: %v\n\n", root.Name(), err)
		writeHelp(stderr, root)
		return wrongUsage
	}
	parsed := false
	root.PersistentPreRun = func(*cobra.Command, []string) { parsed = true }
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return success
	case !parsed:
		fmt.Fprintf(stderr, "%s: %v\nTry: %[1]s --help\n", cmd.CommandPath(), err)
		return wrongUsage
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		fmt.Fprintln(stderr, "interrupted")
	case IsUsage(err):
		fmt.Fprintln(stderr, err)
		return wrongUsage
	default:
		fmt.Fprintf(stderr, "%s: %v\n", cmd.CommandPath(), err)
	}
	return failure
}

// prepare gives a tree of commands this package's help, messages and completion.
func prepare(root *cobra.Command) {
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetHelpFunc(func(cmd *cobra.Command, _ []string) { writeHelp(cmd.OutOrStdout(), cmd) })
	root.SetFlagErrorFunc(explainFlagError)
	root.PersistentFlags().BoolP("help", "h", false, "show this help")
	root.Flags().Bool("version", false, "print the version")
	for _, cmd := range withCommands(root) {
		if cmd.Args == nil {
			cmd.Args = checkOperands
		}
		completeOnlyPaths(cmd)
	}
	root.CompletionOptions.HiddenDefaultCmd = true
	root.InitDefaultCompletionCmd()
}

func withCommands(root *cobra.Command) []*cobra.Command {
	return append([]*cobra.Command{root}, root.Commands()...)
}

// Interruptible returns when ctx ends, even though work goes on.
func Interruptible[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var result, none T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
