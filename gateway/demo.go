package gateway

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"time"

	"roomgate/drivers/all"
	"roomgate/gateway/config"
	"roomgate/gateway/platform/clock"
	"roomgate/gateway/platform/logs"
)

//go:embed demo.toml
var demoRooms string

// demoSpeed makes a five-minute slot last a second.
const demoSpeed = 300

// DemoOptions are what Demo takes. It reads no configuration.
type DemoOptions struct {
	Options
	// Broker is the URL to publish to.
	Broker string
	// Listen is the status page's address, or empty.
	Listen string
}

// Demo runs a gateway with six simulated rooms on a fast clock, from this
// morning on, until ctx ends. It leaves nothing behind.
func Demo(ctx context.Context, o DemoOptions) error {
	stateDir, err := os.MkdirTemp("", "roomgate-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(stateDir)
	text := fmt.Sprintf("[[uplink]]\nname = 'fog'\nbrokers = [%q]\n[http]\nlisten = %q\n[gateway]\nstate_dir = %q\n%s", o.Broker, o.Listen, stateDir, demoRooms)
	morning := time.Now().UTC().Truncate(24 * time.Hour).Add(7*time.Hour + 54*time.Minute)
	d := &daemon{
		version: o.Version, clock: clock.Fast(morning, demoSpeed), log: logs.New(o.Stderr),
		load: func() (*config.Config, error) { return config.Parse("demo", []byte(text), all.Drivers()) },
	}
	return d.run(ctx)
}
