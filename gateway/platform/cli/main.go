//go:build !manual

package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// Main runs the process's command line, and exits. SIGINT and SIGTERM end the
// command's context.
func Main(root *cobra.Command) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal kills.
	os.Exit(Run(ctx, root, os.Args[1:], os.Stdout, os.Stderr))
}
