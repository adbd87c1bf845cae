package offline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"roomgate/gateway/internal/chart"
	"roomgate/gateway/internal/cli"
	"roomgate/gateway/internal/config"
	"roomgate/gateway/internal/queueing"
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

// chart scales every topic's rate alike, up to where the last topology is overloaded.
func (p *plan) chart() chart.Chart {
	c := chart.Chart{
		Title: "Response against transactions a second", Top: 10 * float64(p.Service),
		X: chart.Axis{Name: "transactions a second", Format: formatRate}, Y: chart.Axis{Name: "response", Format: formatSeconds[float64]},
	}
	queues := p.queues()
	transactions, least := queues[0].Rate, math.Inf(1)
	for _, q := range queues {
		least = min(least, 0.1/q.Utilization)
	}
	for _, q := range queues {
		line := chart.Line{Name: cmp.Or(q.Topology, "separate queues")}
		// The steps get finer toward overload, where the line turns up.
		for scale := least; scale*q.Utilization < 0.97; scale *= 1.005 + (1-scale*q.Utilization)/12 {
			wait := queueing.Seconds(0)
			for _, rate := range q.topics {
				wait += queueing.System{Rate: rate * scale, Service: p.Service, Servers: 1}.SeparateWait() * queueing.Seconds(rate/q.Rate)
			}
			line.Points = append(line.Points, chart.Point{X: transactions * scale, Y: float64(wait + p.Service)})
		}
		c.Lines = append(c.Lines, line)
	}
	return c
}

func formatRate(rate float64) string {
	if rate >= 100 {
		return fmt.Sprintf("%.0f/s", rate)
	}
	return fmt.Sprintf("%.3g/s", rate)
}

func (p *plan) writeText(w io.Writer) error {
	rows := [][]string{{""}, {"messages"}, {"servers, a topic each"}, {"utilization of the busiest"}, {"wait (M/D/1 each)"}, {"response"},
		{"wait in one shared queue (M/D/c)"}, {"the same if service varies (M/M/c)"}, {"response with the gateway's wait"}}
	var overloaded []string
	for _, q := range p.queues() {
		for i, cell := range []string{
			q.Topology, formatRate(q.Rate), fmt.Sprint(q.Servers), fmt.Sprintf("%.3g %%", q.Utilization*100), formatSeconds(q.Wait), formatSeconds(q.Response),
			formatSeconds(q.SharedWait), formatSeconds(q.VariedWait), formatSeconds(q.Total),
		} {
			rows[i] = append(rows[i], cell)
		}
		if q.Overloaded {
			overloaded = append(overloaded, fmt.Sprintf("%s is overloaded, so its queue grows without end; it needs a service time under %s, or more servers.",
				cmp.Or(q.Topology, "The system"), formatSeconds(float64(p.Service)/q.Utilization)))
		}
	}
	if p.Join == nil {
		rows = rows[:len(rows)-1]
	}
	if p.queue != nil {
		rows = rows[1:]
	}
	fmt.Fprintf(w, "With a service time of %s:\n\n", formatSeconds(p.Service))
	err := cli.WriteTable(w, rows)
	fmt.Fprintln(w)
	for _, line := range overloaded {
		fmt.Fprintln(w, line)
	}
	if p.Join != nil {
		fmt.Fprintf(w, "In the gateway a transaction waits %s: %s for its last reading, and %s behind earlier slots.\n",
			formatSeconds(p.Join.Wait), formatSeconds(p.Join.Spread), formatSeconds(p.Join.Behind))
	}
	if p.OutageDays > 0 {
		fmt.Fprintf(w, "The quota holds the records of an outage of about %.3g days.\n", p.OutageDays)
	}
	if len(overloaded) > 0 || p.Join != nil || p.OutageDays > 0 {
		fmt.Fprintln(w)
	}
	return errors.Join(err, p.chart().WriteText(w))
}
