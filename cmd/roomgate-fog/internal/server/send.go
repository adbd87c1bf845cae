package server

import (
	"cmp"
	"context"
	"errors"

	"roomgate/gateway/model/protocol"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/socket"
)

const sendMethod socket.Method[sendRequest, protocol.Reply] = "send"

type sendRequest struct {
	Gateway record.ID
	Command []byte
}

// Send has the running collector send a command, or else joins the broker itself.
func Send(ctx context.Context, flags Flags, gateway record.ID, command protocol.Command) (protocol.Reply, error) {
	c, loadErr := Load(flags) // The running collector has the secrets.
	if c.StateDir != "" {
		if reply, err := sendMethod.Ask(ctx, c.StateDir, sendRequest{gateway, protocol.Marshal(command)}); !errors.Is(err, socket.ErrNotRunning) {
			return reply, err
		}
	}
	if loadErr != nil || c.Brokers == nil {
		return protocol.Reply{}, cmp.Or(loadErr, notRunning(c.StateDir))
	}
	return c.feedOptions().Ask(ctx, gateway, command)
}

func (d *daemon) send(ctx context.Context, request sendRequest, answer func(protocol.Reply) error) error {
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
