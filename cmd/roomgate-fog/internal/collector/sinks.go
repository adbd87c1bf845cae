package collector

import (
	"time"

	"roomgate/cmd/roomgate-fog/internal/sink"
)

// remindEvery is how often a sink's warning is logged while it stands.
const remindEvery = 6 * time.Hour

// checkSinks asks the sinks whether they need attention, and logs what is news.
func (c *Collector) checkSinks() {
	for _, s := range c.Sinks {
		checker, ok := s.(sink.Checker)
		if !ok {
			continue
		}
		name, health := s.Name(), checker.Check()
		c.mu.Lock()
		before := c.health[name]
		c.health[name] = health
		c.mu.Unlock()
		switch {
		case health.Warning == "" && before.Warning != "":
			c.Log.Info(name + " no longer needs attention")
		case health.Warning != "" && (health.Warning != before.Warning || time.Since(c.warned[name]) >= remindEvery):
			c.warned[name] = time.Now()
			c.Log.Warn(name + " needs attention: " + health.Explain())
			if health.SQL != "" {
				c.Log.Warn("the SQL for " + name + ": " + health.SQL)
			}
		}
	}
}
