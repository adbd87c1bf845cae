// Package queueing predicts how long a transaction waits: for a stream
// processor, and before that for its room's last reading.
//
// Arrivals are taken to be Poisson. Rooms that share an interval really come
// in bursts on the slot, which waits longer than this says.
package queueing

import "math"

// Seconds is a time that may be infinite.
type Seconds float64

// System is servers that share a stream of messages.
type System struct {
	// Rate is the messages a second, for all servers together.
	Rate    float64
	Service Seconds
	Servers int
}

// load is how many servers are busy on average.
func (s System) load() float64 { return s.Rate * float64(s.Service) }

// Utilization is the share of the time that a server is busy.
func (s System) Utilization() float64 { return s.load() / float64(s.Servers) }

// Overloaded reports whether the queue grows without end. Every wait is
// infinite then.
func (s System) Overloaded() bool { return s.Utilization() >= 1 }

var endless = Seconds(math.Inf(1))

// SeparateWait is the mean wait if each server has its own queue and an equal
// share, as with a topic each: M/D/1.
func (s System) SeparateWait() Seconds {
	if s.Overloaded() {
		return endless
	}
	rho := s.Utilization()
	return s.Service * Seconds(rho/(2*(1-rho)))
}

// VariedWait is the mean wait in one shared queue if service times are
// exponential: M/M/c, by Erlang's C formula.
func (s System) VariedWait() Seconds {
	if s.Overloaded() {
		return endless
	}
	a, blocked := s.load(), 1.0
	for k := 1; k <= s.Servers; k++ {
		blocked = a * blocked / (float64(k) + a*blocked)
	}
	queued := blocked / (1 - s.Utilization()*(1-blocked))
	return s.Service * Seconds(queued/(float64(s.Servers)-a))
}

// SharedWait is the mean wait in one shared queue: M/D/c, by Crommelin's series.
func (s System) SharedWait() Seconds {
	c, rho := float64(s.Servers), s.Utilization()
	if s.Overloaded() || s.Servers == 1 || rho == 0 {
		return s.SeparateWait()
	}
	if c*(1-rho)*(1-rho) < 0.002 {
		// The series crawls this near to overload, where Cosmetatos's formula is good.
		return s.VariedWait() / 2 * Seconds(1+(1-rho)*(c-1)*(math.Sqrt(4+5*c)-2)/(16*rho*c))
	}
	var sum float64
	for i, term := 1.0, 1.0; term > sum*1e-10; i++ {
		term = poissonExcess(i*s.load(), i*c) / (i * s.load())
		sum += term
	}
	return s.Service * Seconds(sum)
}

// poissonExcess is the mean of max(N - limit, 0), for a Poisson N whose mean is
// below the limit.
func poissonExcess(mean, limit float64) (excess float64) {
	logFactorial, _ := math.Lgamma(limit + 2)
	chance := math.Exp((limit+1)*math.Log(mean) - mean - logFactorial)
	for over := 1.0; over*chance > excess*1e-12; over++ {
		excess += over * chance
		chance *= mean / (limit + over + 1)
	}
	return excess
}
