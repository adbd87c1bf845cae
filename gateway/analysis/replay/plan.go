package replay

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"roomgate/gateway/analysis/planning/queueing"
	"roomgate/gateway/config"
	"roomgate/gateway/platform/cli"
)

const mostServers = 100_000

// PlanOptions are what Plan takes.
type PlanOptions struct {
	Options
	delayOptions
	// Rate is the transactions a second. Without it, and with a configuration,
	// the plan compares the topologies of the configuration's rooms.
	Rate    float64
	Service time.Duration
	// Servers is 1 if left out.
	Servers int
	// SVG, unless empty, is the file for the chart.
	SVG string
}

// plan is the JSON of `roomgate plan`: fields may be added, never changed.
type plan struct {
	Service queueing.Seconds `json:"service_s"`
	*queue
	Topologies []queue   `json:"topologies,omitempty"`
	OutageDays float64   `json:"outage_days,omitempty"`
	Join       *joinWait `json:"join,omitempty"`
}

// queue is the servers behind one topology. Times are null under overload.
type queue struct {
	Topology    string  `json:"topology,omitempty"`
	Rate        float64 `json:"rate"`
	Servers     int     `json:"servers"`
	Utilization float64 `json:"utilization"`
	Overloaded  bool    `json:"overloaded"`
	Wait        seconds `json:"wait_s"`
	Response    seconds `json:"response_s"`
	SharedWait  seconds `json:"mdc_wait_s"`
	VariedWait  seconds `json:"mmc_wait_s"`
	// Total adds the wait in the gateway, where that is known.
	Total seconds `json:"total_s,omitempty"`

	// topics holds the rate of each server's topic.
	topics []float64
}

type joinWait struct {
	Wait   queueing.Seconds `json:"wait_s"`
	Spread queueing.Seconds `json:"spread_s"`
	Behind queueing.Seconds `json:"behind_s"`
}

// seconds is null in JSON if it is endless.
type seconds queueing.Seconds

func (s seconds) MarshalJSON() ([]byte, error) {
	if math.IsInf(float64(s), 1) {
		return []byte("null"), nil
	}
	return fmt.Append(nil, float64(s)), nil
}

// Plan predicts whether the servers behind a gateway keep up, and how long a
// transaction takes.
func Plan(ctx context.Context, o PlanOptions) error {
	fromRooms := o.Rate == 0 || o.Config != "" && o.Servers == 0
	switch {
	case !(0 <= o.Rate && o.Rate <= 1e9) || o.Service <= 0:
		return cli.Usagef("--rate and --service must be more than 0, as in --rate 200 --service 4ms")
	case o.Servers > mostServers || fromRooms && o.Servers > 0:
		return cli.Usagef("--servers goes with --rate, and can be %d at most", mostServers)
	}
	cfg, err := o.settings(o.Options, fromRooms)
	if err != nil {
		return err
	}
	p := plan{Service: queueing.Seconds(o.Service.Seconds())}
	if fromRooms {
		err = p.compareTopologies(cfg, o.Rate)
	} else {
		servers := max(o.Servers, 1)
		p.queue = new(newQueue(slices.Repeat([]float64{o.Rate / float64(servers)}, servers), p.Service))
		p.Rate = o.Rate
	}
	if err == nil && (fromRooms || len(o.Files) > 0) {
		err = p.addJoinWait(ctx, o, cfg)
	}
	if err != nil {
		return err
	}
	return present(o.Options, o.SVG, p, p.chart(), p.writeText)
}

// newQueue gives each topic a server. The utilization is that of the busiest.
func newQueue(topics []float64, service queueing.Seconds) queue {
	q := queue{Servers: len(topics), topics: topics}
	for _, rate := range topics {
		q.Rate += rate
	}
	for _, rate := range topics {
		own := queueing.System{Rate: rate, Service: service, Servers: 1}
		q.Utilization, q.Overloaded = max(q.Utilization, own.Utilization()), q.Overloaded || own.Overloaded()
		q.Wait += seconds(own.SeparateWait()) * seconds(rate/q.Rate)
	}
	shared := queueing.System{Rate: q.Rate, Service: service, Servers: q.Servers}
	q.Response, q.SharedWait, q.VariedWait = q.Wait+seconds(service), seconds(shared.SharedWait()), seconds(shared.VariedWait())
	return q
}

func (p *plan) queues() []*queue {
	if p.queue != nil {
		return []*queue{p.queue}
	}
	var all []*queue
	for i := range p.Topologies {
		all = append(all, &p.Topologies[i])
	}
	return all
}

func (p *plan) addJoinWait(ctx context.Context, o PlanOptions, cfg *config.Config) error {
	r, err := o.load(ctx, o.Options, cfg)
	if err != nil && len(o.Files) == 0 && !cli.IsUsage(err) && ctx.Err() == nil {
		fmt.Fprintf(o.Stderr, "note: this leaves out the wait for a room's last reading, which takes delays from a file or the gateway: %v\n", err)
		return nil
	} else if err != nil {
		return err
	}
	observed, err := r.observe(ctx)
	var sum queueing.JoinWait
	var slots queueing.Seconds
	for _, a := range observed {
		var spans []queueing.Arrivals
		for _, slot := range a.slots {
			span := queueing.Arrivals{First: slices.Min(slot.came), Last: slices.Max(slot.came)}
			if slot.afterGap {
				span.Last = queueing.Seconds(math.Inf(1))
			}
			spans = append(spans, span)
		}
		wait, n := queueing.PredictJoin(spans, queueing.Seconds(a.room.Interval.Seconds()), queueing.Seconds(a.room.Timeout.Seconds())), queueing.Seconds(len(spans))
		sum.Spread, sum.Behind, slots = sum.Spread+n*wait.Spread, sum.Behind+n*wait.Behind, slots+n
	}
	slots = max(slots, 1)
	p.Join = &joinWait{(sum.Spread + sum.Behind) / slots, sum.Spread / slots, sum.Behind / slots}
	for _, q := range p.queues() {
		q.Total = q.Response + seconds(p.Join.Wait)
	}
	return err
}
