package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"roomgate/gateway/model/protocol"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/socket"
	"roomgate/gateway/platform/text"
)

const (
	sendMethod socket.Method[sendRequest, protocol.Reply] = "send"
	// maxInline is the longest command that fits a request on the control socket.
	maxInline = 32 << 10
	// longestTimeout is how far ahead a command may expire.
	longestTimeout = 10 * time.Minute
)

// sendRequest has the command itself, or a file in the state folder that holds it.
type sendRequest struct {
	Gateway record.ID
	Command []byte
	File    string
}

// Order is a command for a gateway, as it is typed.
type Order struct {
	Gateway string
	// Words are the kind of command, and its arguments.
	Words []string
	// Timeout is how long the command holds, and its reply is awaited.
	Timeout time.Duration
}

// Send has the running collector send a command, or else joins the broker
// itself. It prints the reply as JSON. A refusal is an error too.
func Send(ctx context.Context, options Options, order Order, out io.Writer) error {
	gateway := record.ID(order.Gateway)
	command, err := order.command()
	if err != nil {
		return usageError{err}
	}
	s, loadErr := options.load() // The running collector has the secrets.
	var reply protocol.Reply
	if err = socket.ErrNotRunning; s.StateDir != "" {
		reply, err = sendThrough(ctx, s.StateDir, gateway, command)
	}
	switch {
	case !errors.Is(err, socket.ErrNotRunning):
	case loadErr != nil:
		err = loadErr
	case s.Brokers == nil:
		err = notRunning(s.StateDir)
	default:
		reply, err = sourceOf(s).Ask(ctx, gateway, command)
	}
	if err != nil {
		return err
	}
	if err := writeJSON(out, reply); err != nil || reply.OK {
		return err
	}
	return fmt.Errorf("%s refused: %s", gateway, text.Printable(cmp.Or(reply.Error, "it gave no reason")))
}

func (o Order) command() (protocol.Command, error) {
	switch {
	case !record.ID(o.Gateway).Valid():
		return protocol.Command{}, fmt.Errorf("%.70q is no gateway's id; `roomgate-fog status` lists them", o.Gateway)
	case o.Timeout <= 0 || o.Timeout > longestTimeout:
		return protocol.Command{}, fmt.Errorf("--timeout must be over 0 and at most %v", longestTimeout)
	}
	command, err := parseWords(o.Words)
	if err != nil {
		return command, err
	}
	command.ID, command.Expires = record.ID(rand.Text()), time.Now().Add(o.Timeout).UTC()
	return command, command.Check()
}

func sendThrough(ctx context.Context, stateDir string, gateway record.ID, command protocol.Command) (reply protocol.Reply, err error) {
	request := sendRequest{Gateway: gateway, Command: protocol.Marshal(command)}
	if len(request.Command) > maxInline {
		request.File = "command-" + string(command.ID)
		path := filepath.Join(stateDir, request.File)
		defer os.Remove(path)
		// The collector may be another user; its folder keeps everyone else out.
		if err := os.WriteFile(path, request.Command, 0o600); errors.Is(err, os.ErrNotExist) {
			return reply, socket.ErrNotRunning
		} else if err = cmp.Or(err, os.Chmod(path, 0o644)); err != nil {
			return reply, fmt.Errorf("%w; run the command with sudo", err)
		}
		request.Command = nil
	}
	err = sendMethod.Call(ctx, stateDir, request, func(r protocol.Reply) error {
		reply = r
		return nil
	})
	return reply, err
}

func (d *daemon) send(ctx context.Context, request sendRequest, answer func(protocol.Reply) error) (err error) {
	if request.File != "" {
		if request.Command, err = os.ReadFile(filepath.Join(d.StateDir, filepath.Base(request.File))); err != nil {
			return err
		}
	}
	command, err := protocol.ParseCommand(request.Command)
	if err != nil {
		return err
	}
	d.log.Info("sending a command", "gateway", request.Gateway, "command", command.Command, "id", command.ID)
	reply, err := d.feed.Ask(ctx, request.Gateway, command)
	if err != nil {
		return err
	}
	return answer(reply)
}
