package gateway

import (
	"context"
	"os"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"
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
		s, err := d.source().Snapshot(asking)
		cancel()
		if err == nil || d.live.Commits() != commits {
			notify(systemd.SdNotifyWatchdog)
		}
		commits = d.live.Commits()
		if err == nil {
			notify("STATUS=" + s.Summary())
			if time.Since(logged) >= summaryEvery {
				logged = time.Now()
				d.log.Info(s.Summary() + "; readings: " + s.Counters.String())
			}
		}
	}
}
