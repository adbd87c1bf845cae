package remote

import (
	"context"
	"errors"
	"fmt"

	"roomgate/gateway/core/pipeline"
	"roomgate/gateway/model/protocol"
	"roomgate/gateway/platform/text"
)

// resend replies with the number of records and lets them follow, so that no
// setpoint waits for them.
func (d *Desk) resend(ctx context.Context, c protocol.Command) (result, error) {
	select {
	case d.resending <- struct{}{}:
	default:
		return result{}, errors.New("an earlier resend is still running; send a new command once its records have come")
	}
	plan, err := d.gateway.PlanResend(ctx, c.Room, c.From, c.To)
	if err == nil && plan.Records == 0 && c.Room != "" {
		// A room that has left the configuration may well have a history.
		_, err = findRoom(d.gateway.Config(), c.Room)
	}
	if err != nil || plan.Records == 0 {
		<-d.resending
		return result{Records: new(0)}, err
	}
	d.resends.Go(func() { d.runResend(ctx, c, plan) })
	return result{Records: &plan.Records}, nil
}

func (d *Desk) runResend(ctx context.Context, c protocol.Command, plan *pipeline.Resend) {
	queued, err := plan.Run(ctx, c.Uplink)
	<-d.resending
	if ctx.Err() != nil && err != nil {
		err = pipeline.ErrStopped
	}
	if err != nil {
		d.logOf(c).Warn(fmt.Sprintf("%s ends after %d of %s", brief(c), queued, text.Count(plan.Records, "record")), "error", err)
	} else {
		d.logOf(c).Info(fmt.Sprintf("%s has queued %s", brief(c), text.Count(queued, "record")))
	}
}
