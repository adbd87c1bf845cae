// Package fog receives the transactions of any number of gateways, and prints
// each once.
//
// A record is acknowledged only after it is printed, so a crash can repeat one
// but not skip it. Repeats are known only within one run. The package links
// nats-server, and so must stay out of the gateway's program.
package fog

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"time"

	"roomgate/gateway/fog/internal/broker"
	"roomgate/gateway/internal/config"
	"roomgate/gateway/internal/ingest"
	"roomgate/gateway/internal/logs"
)

// Run prints records to out until ctx ends, which is not an error.
func Run(ctx context.Context, options Options, out, logTo io.Writer) error {
	log := logs.New(logTo)
	settings, err := options.parse()
	if err != nil {
		return err
	}
	source := config.Ingest{Name: "fog", Broker: settings.join, Login: config.Login{ClientID: options.clientID()}}
	var embedded *broker.Broker
	if options.Broker == "" {
		if embedded, err = broker.Start(settings.listen, options.StateDir, log); err != nil {
			return err
		}
		defer embedded.Stop()
		source.Broker, source.Login = embedded.Address(), embedded.Owner()
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	printer := newPrinter(options.Format, out, log, stop)
	subscriber := ingest.New(source, []string{options.Prefix + "/+/tx/#"}, printer.receive, log)
	if embedded != nil {
		go openOnceSubscribed(ctx, embedded, subscriber, log)
	}
	subscriber.Run(ctx)
	if err := printer.failure(); err != nil {
		return fmt.Errorf("cannot print; the records stay with the broker: %w", err)
	}
	return nil
}

// openOnceSubscribed lets the gateways in, which takes a few milliseconds.
func openOnceSubscribed(ctx context.Context, embedded *broker.Broker, subscriber *ingest.Ingest, log *slog.Logger) {
	for !subscriber.Status().Connected {
		select {
		case <-time.After(5 * time.Millisecond):
		case <-ctx.Done():
			return
		}
	}
	embedded.Open()
	log.Info("listening", "broker", embedded.Address().String())
}
