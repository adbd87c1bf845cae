package main

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// startWithFullOutbox fills the default quota with undelivered records, and
// times starts after a kill until the daemon tells systemd that it is ready.
func startWithFullOutbox(r *rig) error {
	t := newTable("Size, and a start with a full outbox")
	if err := r.build(r.path("armhf"), []string{"GOARCH=arm", "GOARM=6"}, "roomgate/cmd/roomgate"); err != nil {
		return err
	}
	binary, err := os.Stat(r.path("armhf"))
	if err != nil {
		return err
	}
	t.figure("armhf binary, MB", float64(binary.Size())/megabyte, target{most: 15})

	full, err := r.inner()
	if err != nil {
		return err
	}
	defer full.close()
	_, daemon, err := full.cutOff(job{rooms: usualRooms, slots: 60_000, interval: time.Second}.past())
	if err != nil {
		return err
	}
	status := full.status()
	daemon.end(syscall.SIGKILL)
	if status.Get("store.dropped_records").Int() == 0 {
		return errors.New("the outbox is not full: " + status.Get("store").Raw)
	}
	t.figure("records in the outbox", status.Get("backlog").Num, target{})
	times, err := repeat(r, func(*rig) (time.Duration, error) { return full.timeStart() })
	if err != nil {
		return err
	}
	t.figure("ready, with none of the store in the page cache, ms", median(times, milliseconds), target{most: 1000})
	return t.Flush()
}

// cutOff returns a running gateway that has taken a job while its uplink's
// broker hangs.
func (r *rig) cutOff(j job) (g gateway, daemon *process, err error) {
	hung, err := listen()
	if err != nil {
		return g, nil, err
	}
	r.atClose(func() { hung.Close() })
	g = gateway{job: j, out: &broker{address: hung.Addr().String()}}
	daemon, err = r.fill(&g)
	return g, daemon, err
}

// fill starts a gateway with a broker for its sensors, and returns once it has taken its job.
func (r *rig) fill(g *gateway) (daemon *process, err error) {
	if g.in, err = r.startBroker(defaultWindow); err != nil {
		return nil, err
	}
	sensors, err := r.publisher(g.in)
	if err != nil {
		return nil, err
	}
	if daemon, err = g.start(r); err != nil {
		return nil, err
	}
	if err := g.job.publishBatches(sensors); err != nil {
		return nil, err
	}
	return daemon, daemon.blame(r.awaitUsed(g.job.readings()))
}

func (r *rig) timeStart() (time.Duration, error) {
	if err := evict(r.path(filepath.Join(stateDir, storeFile))); err != nil {
		return 0, err
	}
	systemd, err := r.standInForSystemd()
	if err != nil {
		return 0, err
	}
	defer systemd.Close()
	began := time.Now()
	daemon, err := r.start(systemd.env(), r.roomgate(), "run", "--config", r.path(configFile))
	if err != nil {
		return 0, err
	}
	defer daemon.end(syscall.SIGKILL)
	err = systemd.awaitReady()
	return time.Since(began), daemon.blame(err)
}

func evict(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return errors.Join(file.Sync(), unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED))
}
