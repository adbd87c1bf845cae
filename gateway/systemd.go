package gateway

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"

	"roomgate/gateway/input/sensors"
	"roomgate/gateway/platform/cli"
)

const (
	// statusEvery is how fresh the line in `systemctl status` is.
	statusEvery = 20 * time.Second
	// summaryEvery is how often that line goes to the log.
	summaryEvery = time.Hour
)

// notify does nothing where systemd has not started the program.
func notify(state string) { _, _ = systemd.SdNotify(false, state) }

// report keeps systemd and the log informed. The watchdog is fed only while
// the pipeline answers or commits; no broker or sensor has a say in it.
func (d *daemon) report(ctx context.Context) {
	every, pause := summaryEvery, summaryEvery
	if os.Getenv("NOTIFY_SOCKET") != "" {
		every, pause = statusEvery, 0 // The first reports come sooner, while sensors and links are coming up.
	}
	if watchdog, _ := systemd.SdWatchdogEnabled(false); watchdog > 0 {
		every = min(every, watchdog/3)
	}
	logged, commits := time.Now(), d.live.Commits()
	for ; ; pause = min(every, max(2*pause, time.Second/2)) {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
		asking, cancel := context.WithTimeout(ctx, every)
		s, err := d.status(asking)
		cancel()
		if err == nil || d.live.Commits() != commits {
			notify(systemd.SdNotifyWatchdog)
		}
		if commits = d.live.Commits(); err == nil {
			notify("STATUS=" + s.summary())
			if time.Since(logged) >= summaryEvery {
				logged = time.Now()
				d.log.Info(s.summary() + "; readings: " + s.Counters.String())
			}
		}
	}
}

// summary is the status in one line.
func (s status) summary() string {
	healthy := 0
	for _, sensor := range s.Sensors {
		if sensor.Health == sensors.OK {
			healthy++
		}
	}
	parts := []string{
		cli.Count(len(s.Rooms), "room"),
		fmt.Sprintf("%d of %s healthy", healthy, cli.Count(len(s.Sensors), "sensor")),
		fmt.Sprint("backlog ", s.Backlog),
	}
	for _, in := range s.Ingests {
		if !in.Connected {
			parts = append(parts, fmt.Sprintf("ingest %s %s", in.Name, in.state()))
		}
	}
	for _, up := range s.Uplinks {
		parts = append(parts, fmt.Sprintf("uplink %s %s", up.Name, up.state()))
	}
	if len(s.Uplinks) == 0 {
		parts = append(parts, "no uplink")
	}
	return strings.Join(parts, ", ")
}
