package collector

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"roomgate/cmd/roomgate-fog/internal/sink"
	"roomgate/gateway/model/protocol"
	"roomgate/gateway/model/record"
)

const (
	refusedName = "refused.jsonl"
	// maxRefusedBytes is the size at which the file replaces its one predecessor.
	maxRefusedBytes = 64 << 20
)

// refusal is a line of the file of refused messages.
type refusal struct {
	At     time.Time `json:"at"`
	Topic  string    `json:"topic,omitempty"`
	Reason string    `json:"reason"`
	// The payload is in one of these.
	Text   string `json:"payload,omitempty"`
	Binary []byte `json:"payload_base64,omitempty"`
}

func (c *Collector) refuse(from record.ID, topic string, payload []byte, reason error) {
	c.count(from, func(n *Counters) { n.Refused++ })
	r := refusal{At: time.Now().UTC(), Topic: fmt.Sprintf("%.500s", topic), Reason: fmt.Sprintf("%.300s", reason)}
	if utf8.Valid(payload) {
		r.Text = string(payload)
	} else {
		r.Binary = payload
	}
	log := c.Log.With("total", c.counters.Refused)
	if topic != "" {
		log = log.With("topic", r.Topic)
	}
	if c.StateDir != "" {
		line, _ := json.Marshal(r) // It has no way to fail.
		c.batch.refused = append(c.batch.refused, sink.JSONLine(line)...)
		log = log.With("kept_in", filepath.Join(c.StateDir, refusedName))
	}
	c.refusals.Warn(log, "refused a message", fmt.Errorf("%.300w", reason))
}

func (c *Collector) refuseFor(s sink.Sink, refused []sink.Refusal) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range refused {
		c.refuse(r.Record.Gateway, "", r.Record.JSON, fmt.Errorf("%s will not take it: %w", s.Name(), r.Reason))
	}
}

// keepRefused makes the refused durable, since they get a receipt too.
func (c *Collector) keepRefused(ctx context.Context) error {
	if len(c.batch.refused) == 0 {
		return nil
	}
	path := filepath.Join(c.StateDir, refusedName)
	if info, err := os.Stat(path); err == nil && info.Size() >= maxRefusedBytes {
		if err := os.Rename(path, path+".1"); err != nil {
			return err
		}
	}
	err := (&sink.File{Path: path}).Append(ctx, c.batch.refused)
	if err == nil {
		c.batch.refused = nil
	}
	return err
}

// salvage finds the epoch and seq of a record that is broken further on. The
// seq is 0 if it cannot.
func salvage(payload []byte) (epoch record.Epoch, seq uint64) {
	if _, body, isAvro := protocol.CutAvroHeader(payload); isAvro {
		epoch, seq = salvageAvro(bytes.NewBuffer(body))
	} else {
		epoch = record.Epoch(gjson.GetBytes(payload, "epoch").Str)
		// A number that ends the payload may have been cut short.
		if number := gjson.GetBytes(payload, "seq"); number.Index+len(number.Raw) < len(payload) {
			seq, _ = strconv.ParseUint(number.Raw, 10, 64)
		}
	}
	if !record.ID(epoch).Valid() || seq > math.MaxInt64 {
		return "", 0
	}
	return epoch, seq
}

// salvageAvro reads the first fields of the schema: v, gateway, epoch and seq.
func salvageAvro(body *bytes.Buffer) (record.Epoch, uint64) {
	long := func() int64 {
		n, err := binary.ReadVarint(body)
		if err != nil || n < 0 {
			body.Reset()
			return 0
		}
		return n
	}
	text := func() []byte { return body.Next(int(min(long(), math.MaxInt32))) }
	long()
	text()
	epoch := record.Epoch(text())
	return epoch, uint64(long())
}
