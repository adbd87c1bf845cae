package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"roomgate/gateway/model/protocol"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/socket"
)

const (
	sendMethod socket.Method[sendRequest, protocol.Reply] = "send"
	// maxInline is the longest command that fits a request on the control socket.
	maxInline = 32 << 10
)

// sendRequest has the command itself, or a file in the state folder that holds it.
type sendRequest struct {
	Gateway record.ID
	Command []byte
	File    string
}

// Send has the running collector send a command, or else joins the broker itself.
func Send(ctx context.Context, flags Flags, gateway record.ID, command protocol.Command) (protocol.Reply, error) {
	c, loadErr := Load(flags) // The running collector has the secrets.
	if c.StateDir != "" {
		if reply, err := sendThrough(ctx, c.StateDir, gateway, command); !errors.Is(err, socket.ErrNotRunning) {
			return reply, err
		}
	}
	if loadErr != nil || c.Brokers == nil {
		return protocol.Reply{}, cmp.Or(loadErr, notRunning(c.StateDir))
	}
	return c.feedOptions().Ask(ctx, gateway, command)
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
		} else if err := cmp.Or(err, os.Chmod(path, 0o644)); err != nil {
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
