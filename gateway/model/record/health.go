package record

// Health is one word for how a sensor is doing.
type Health string

// The states of a sensor.
const (
	// Starting has delivered nothing yet, and nothing is known to be wrong.
	Starting  Health = "starting"
	WarmingUp Health = "warming_up"
	OK        Health = "ok"
	// Failing does not answer, or its last answer was of no use.
	Failing Health = "failing"
	// Flat delivers a value that has stopped changing.
	Flat Health = "flat"
	// Silent has sent nothing for several slots.
	Silent Health = "silent"
	// Paused is neither read nor awaited, by command.
	Paused Health = "paused"
)

// IsFault reports whether the sensor needs attention.
func (h Health) IsFault() bool { return h == Failing || h == Silent || h == Flat }
