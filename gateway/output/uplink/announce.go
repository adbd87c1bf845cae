package uplink

import (
	"context"
	"errors"
	"fmt"
	"time"

	"roomgate/gateway/model/protocol"
	"roomgate/gateway/platform/mqtt"
)

const (
	// A message that has ended hazardLimit connections in a row is left out for hazardPause.
	hazardLimit = 4
	hazardPause = 10 * time.Minute
	// hello starts the message by which two gateways with one id find each other.
	hello = "hello "
)

type hazard struct {
	count int
	last  time.Time
}

// greet sends what must come before the first record.
func (u *Uplink) greet(ctx context.Context, l *line) error {
	if u.Post != nil {
		if err := l.setStatus(ctx, protocol.Online, u.pace.ack); err != nil {
			return err
		}
	}
	if u.deafened >= deafLimit {
		u.complaints.Warn(u.log, "hears no commands or receipts", fmt.Errorf("%w; allow reading %s/# in its ACL", errDeafened, u.tree))
	}
	_, err := u.sendSchema(ctx, l)
	return err
}

func (u *Uplink) sendSchema(ctx context.Context, l *line) (sent bool, err error) {
	if u.cfg.Encoding != protocol.Avro {
		return false, nil
	}
	return u.tell(ctx, l, u.tree.Schema(protocol.AvroFingerprint), []byte(protocol.AvroSchema), u.Post != nil)
}

// tell sends a message other than a record, unless that keeps ending the
// connection: records matter more.
func (u *Uplink) tell(ctx context.Context, l *line, topic string, payload []byte, retain bool) (sent bool, err error) {
	l.alone.Lock()
	defer l.alone.Unlock()
	past := u.hazards[topic]
	if past.count >= hazardLimit && time.Since(past.last) < hazardPause {
		return false, nil
	}
	send := l.Send
	if retain {
		send = l.Retain
	}
	if err = send(ctx, topic, payload, u.pace.ack); err == nil {
		delete(u.hazards, topic)
	} else if errors.Is(err, mqtt.ErrHungUp) {
		u.hazards[topic] = (hazard{past.count + 1, time.Now()})
		if past.count+1 >= hazardLimit {
			u.complaints.Warn(u.log, "leaves a message out for a while", fmt.Errorf("the connection ends on each of %d bytes to %s; %s", len(payload), topic, checkLimits))
		}
	}
	return err == nil, err
}

// announce keeps the retained topics true, and sends replies, until ctx ends.
func (u *Uplink) announce(ctx context.Context, l *line) {
	err := u.sayHello(ctx, l)
	// A survey waits for rested, which is nil when the last is long enough ago.
	var rested <-chan time.Time
	asked := u.Post.asked
	for surveyDue := true; ctx.Err() == nil; {
		if surveyDue && rested == nil {
			if err == nil {
				err = u.describe(ctx, l)
			}
			surveyDue, rested = err != nil || u.hasLeftOutDescriptor(), time.After(u.pace.survey)
		}
		if err == nil {
			err = u.sendReplies(ctx, l)
		}
		if errors.Is(err, mqtt.ErrHungUp) {
			return
		}
		// Any other fault is for the records to find, and the next survey tries again.
		if err != nil && rested == nil {
			rested = time.After(u.pace.survey)
		}
		err = nil
		select {
		case <-rested:
			rested, asked = nil, u.Post.asked
		case <-u.changed:
			surveyDue = true
		case <-asked:
			surveyDue, rested, asked = true, nil, nil
			clear(l.described)
			err = u.greetAgain(ctx, l)
		case <-u.Post.replied:
		case <-l.contradicted:
			err = l.setStatus(ctx, protocol.Online, u.pace.ack)
		case <-l.twin:
			err = u.answerTwin(ctx, l)
		case <-ctx.Done():
		}
	}
}

func (u *Uplink) greetAgain(ctx context.Context, l *line) error {
	if err := l.setStatus(ctx, protocol.Online, u.pace.ack); err != nil {
		return err
	}
	_, err := u.sendSchema(ctx, l)
	return err
}

func (u *Uplink) sayHello(ctx context.Context, l *line) error {
	if !l.subscribed.Load() {
		return nil // An ACL that is so strict may not allow it either.
	}
	_, err := u.tell(ctx, l, u.tree.Topic(protocol.KindCheck), []byte(u.Post.greeting), false)
	return err
}

func (u *Uplink) answerTwin(ctx context.Context, l *line) error {
	if l.knowsTwin {
		return nil
	}
	l.knowsTwin = true
	u.complaints.Warn(u.log, "is not alone", fmt.Errorf("another gateway also publishes under %s/, and will take this one's commands too; give each its own id under [gateway]", u.tree))
	return u.sayHello(ctx, l)
}
