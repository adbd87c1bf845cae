package record

import (
	"fmt"
	"strconv"
)

// Occupancy is the estimate of how many people are in the room.
type Occupancy struct {
	Class Class `json:"class"`
	// Range spells the class out, such as "6-10".
	Range    string `json:"range"`
	Count    int    `json:"count"`
	Occupied bool   `json:"occupied"`
	// Confidence is how likely the class is right, from 0 to 1.
	Confidence float64 `json:"confidence"`
	Model      Model   `json:"model"`
	// Low and High hold the true count four times in five. They are nil in the
	// record of an older gateway.
	Low  *int `json:"low,omitempty"`
	High *int `json:"high,omitempty"`
	// AirChanges is per hour, and zero where it is not known.
	AirChanges float64 `json:"air_changes,omitempty"`
}

// NewOccupancy derives the class, range and presence from a count.
func NewOccupancy(count int, confidence float64, model Model) Occupancy {
	class := ClassOf(count)
	return Occupancy{Class: class, Range: class.Range(), Count: count, Occupied: count > 0, Confidence: confidence, Model: model}
}

// Between returns the estimate with its range.
func (o Occupancy) Between(low, high int) Occupancy {
	o.Low, o.High = &low, &high
	return o
}

// AtLeast reports whether someone is there, but nothing says how many.
func (o Occupancy) AtLeast() bool { return o.Model == PresenceOnly && o.Count > 0 }

// Likely returns "likely 6 to 11", or "" where there is no range to tell.
func (o Occupancy) Likely() string {
	if o.Low == nil || o.High == nil || *o.Low == *o.High || o.Model == PresenceOnly {
		return ""
	}
	return fmt.Sprintf("likely %d to %d", *o.Low, *o.High)
}

// People returns "8", "8, likely 6 to 11" or "at least 1".
func (o Occupancy) People() string {
	count := strconv.Itoa(o.Count)
	switch likely := o.Likely(); {
	case o.AtLeast():
		return "at least " + count
	case likely != "":
		return count + ", " + likely
	}
	return count
}

// Ventilation returns "2.4 air changes/h", or "" where that is not known.
func (o Occupancy) Ventilation() string {
	if o.AirChanges == 0 {
		return ""
	}
	return fmt.Sprintf("%.1f air changes/h", o.AirChanges)
}

// Model names the estimator behind an estimate.
type Model string

// The estimators.
const (
	MassBalance Model = "mass_balance"
	Forest      Model = "forest"
	// Counter is for people who have been counted.
	Counter Model = "counter"
	// PresenceOnly knows only whether anyone is there, so its count is a lower bound.
	PresenceOnly Model = "presence"
)

// Class is a band of head counts: 0, 1-5, 6-10, 11-15, or 16 and more.
type Class int

// Classes is the number of classes.
const Classes = 5

// ClassOf returns the class that holds count.
func ClassOf(count int) Class {
	return Class((min(max(count, 0), 16) + 4) / 5)
}

// Range spells the class out.
func (c Class) Range() string {
	return [Classes]string{"0", "1-5", "6-10", "11-15", "16+"}[min(max(c, 0), Classes-1)]
}

// Estimate is an estimator's part of a record.
type Estimate struct {
	Occupancy Occupancy
	// Imputed is what was assumed for missing inputs.
	Imputed Values
}
