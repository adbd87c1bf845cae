package pipeline

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"sync"

	"roomgate/gateway/core/occupancy"
	"roomgate/gateway/model/record"
	"roomgate/ordering"
)

// The limits that stop a flood. Readings that wait get a quarter of the quota.
const (
	waitingSize = 100
	mostWaiting = 500_000
	lateBurst   = 20_000
)

// BadModel is a model file that its room cannot use.
type BadModel struct {
	Room record.ID
	Err  error
}

// Configure loads a site's models. A room with a bad one gets the untrained estimator.
func Configure(site record.Site, log *slog.Logger) (c Config, bad []BadModel) {
	c = Config{Site: site, Models: map[record.ID]*occupancy.Model{}, Log: log}
	files := map[string]func() (*occupancy.Model, error){} // Many rooms may name one.
	for _, room := range site.Rooms {
		if room.Model == "" {
			continue
		}
		if files[room.Model] == nil {
			files[room.Model] = sync.OnceValues(func() (*occupancy.Model, error) { return occupancy.Load(room.Model) })
		}
		model, err := files[room.Model]()
		if errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("%s does not exist; copy it there, train it with `roomgate train --room %s`, or remove the line", room.Model, room.ID)
		} else if err == nil {
			err = model.Fits(room)
		}
		if err != nil {
			bad = append(bad, BadModel{room.ID, err})
		} else {
			c.Models[room.ID] = model
		}
	}
	return c, bad
}

func (c Config) maxWaiting() int { return int(min(c.Quota/4/waitingSize, mostWaiting)) }

func (c Config) ordering() ordering.Config {
	o := c.Ordering
	config := ordering.Config{Buffer: o.Buffer, ReviseFor: o.ReviseFor, SilentAfter: o.SilentAfter, MaxAhead: o.MaxAhead, MaxAge: o.MaxAge}
	if c.Quota > 0 {
		config.MaxWaiting, config.LateBurst = c.maxWaiting(), lateBurst
	}
	return config
}
