package report

import (
	"fmt"
	"slices"
	"strings"

	"roomgate/gateway/platform/text"
)

// fullCoverage is the coverage from which gaps need no finding of their own.
const fullCoverage = 0.95

func (r *Report) findings() (all []Finding) {
	all = []Finding{{"use", r.findUse()}, {"rooms", r.findExtremes()}, {"size", r.findSizes()}, {"bookings", r.findBookings()}, {"co2", r.findCO2()}, {"air", r.findAir()}}
	if gaps := (Finding{"data", r.findGaps()}); orZero(r.Total.Coverage) < 0.5 { // Then it qualifies all the rest.
		all = slices.Insert(all, 0, gaps)
	} else {
		all = append(all, gaps)
	}
	return slices.DeleteFunc(all, func(f Finding) bool { return f.Text == "" })
}

type sentences []string

func (s *sentences) add(format string, args ...any) { *s = append(*s, fmt.Sprintf(format, args...)) }

func (s sentences) String() string { return strings.Join(s, " ") }

// among names the rooms behind a total, unless the report is of one.
func (r *Report) among(s *sentences, rooms []*RoomFigures, figure func(*RoomFigures) string) {
	if len(rooms) > 1 {
		s.add("The most was in %s.", listRooms(rooms, false, figure))
	} else if len(rooms) == 1 && len(r.Rooms) > 1 {
		s.add("All of it was in %s.", rooms[0].label)
	}
}

func listRooms(rooms []*RoomFigures, countRest bool, figure func(*RoomFigures) string) string {
	return list(rooms, countRest, func(room *RoomFigures) string { return room.label + " (" + figure(room) + ")" })
}

func (r *Report) findUse() string {
	t, subject := r.Total, plural(len(r.Rooms), "The room was", "The rooms were")
	if t.Frequency == nil {
		return ""
	} else if *t.UsedHours == 0 {
		return subject + " never in use in the hours with data."
	}
	var s sentences
	s.add("%s in use for %s of the hours with data.", subject, percent(t.Frequency))
	if t.Occupancy != nil {
		s.add("In use, %s of the seats were taken; over all hours, %s.", percent(t.Occupancy), percent(t.Utilisation))
	} else if t.MeanPeople != nil {
		s.add("In use, %s held %s on average.", plural(len(r.Rooms), "it", "a room"), peopleText(*t.MeanPeople))
	}
	if t.PeakAt != nil {
		s.add("The peak was %s, on %s.", peopleText(float64(*t.Peak)), t.PeakAt.Format("Mon 2 Jan at 15:04"))
	}
	return s.String()
}

func (r *Report) findExtremes() string {
	most, least := r.roomsOf(r.MostUsed...), r.roomsOf(r.LeastUsed...)
	if len(most) == 0 || *most[0].Frequency == *least[0].Frequency {
		return ""
	}
	// Where rooms tie, one of the least used may be as busy as the most.
	highest, lowest := *most[0].Frequency, *least[0].Frequency
	least = slices.DeleteFunc(least, func(room *RoomFigures) bool { return *room.Frequency == highest })
	most = slices.DeleteFunc(most, func(room *RoomFigures) bool { return *room.Frequency == lowest })
	frequency := func(room *RoomFigures) string { return percent(room.Frequency) }
	return fmt.Sprintf("Least used: %s. Most used: %s.", listRooms(least, false, frequency), listRooms(most, false, frequency))
}

// misfits returns the rooms of a size, those that miss by the most seats first.
func (r *Report) misfits(size Size) []*RoomFigures {
	return r.roomsBy(func(room *RoomFigures) (float64, bool) {
		spare := room.Capacity - orZero(room.BusyPeople)
		return float64(max(spare, -spare)), room.Size == size
	})
}

func (r *Report) findSizes() string {
	fit := func(room *RoomFigures) string {
		return fmt.Sprintf("%s, %s when busy", text.Count(room.Capacity, "seat"), peopleText(float64(*room.BusyPeople)))
	}
	var s sentences
	for _, size := range []Size{TooSmall, TooLarge} {
		rooms, how := r.misfits(size), strings.TrimPrefix(string(size), "too_")
		if len(rooms) == 1 && len(r.Rooms) == 1 {
			s.add("The room is too %s for its use: %s.", how, fit(rooms[0]))
		} else if len(rooms) > 0 {
			s.add("Too %s for %s use: %s.", how, plural(len(rooms), "its", "their"), listRooms(rooms, true, fit))
		}
	}
	return s.String()
}

func bookedEmpty(room *RoomFigures) float64 { return orZero(room.BookedEmptyHours) }

func (r *Report) findBookings() string {
	var s sentences
	switch t := r.Total; {
	case t.BookedEmptyShare != nil:
		s.add("Of the booked hours with data, %s stood empty: %s.", percent(t.BookedEmptyShare), hoursText(*t.BookedEmptyHours))
		r.among(&s, r.roomsWith(bookedEmpty), func(room *RoomFigures) string { return hoursText(bookedEmpty(room)) })
	case t.BookedHours != nil:
		s.add("Nothing was booked within the hours.")
	case t.BookedUnknownHours != nil:
		s.add("None of the %s booked has data.", hoursText(*t.BookedUnknownHours))
	case r.hasCalendars:
		s.add("The calendars say nothing of %s in this period.", plural(len(r.Rooms), "this room", "these rooms"))
	}
	if hours := orZero(r.Total.UnbookedUsedHours); hours > 0 {
		s.add("There was no booking for %s of use.", hoursText(hours))
	}
	if r.Total.CalendarCoverage != nil {
		r.findCalendarGaps(&s)
	}
	if n := len(r.Unmatched); n > 0 {
		s.add("The calendars name %s that %s no room.", text.Count(n, "location"), plural(n, "matches", "match"))
	}
	return s.String()
}

func (r *Report) findCalendarGaps(s *sentences) {
	var covered, available float64
	for _, room := range r.Rooms {
		if room.CalendarCoverage != nil {
			covered, available = covered+*room.CalendarCoverage*room.AvailableHours, available+room.AvailableHours
		}
	}
	if covered < fullCoverage*available {
		s.add("The calendars cover only %s of the hours.", percent(ratio(covered, available)))
	}
	r.name(s, "No calendar is known", func(room *RoomFigures) bool { return room.CalendarCoverage == nil })
}

// name adds a sentence with the rooms that it is true of, unless those are all.
func (r *Report) name(s *sentences, what string, isTrue func(*RoomFigures) bool) {
	if rooms := r.roomsBy(func(room *RoomFigures) (float64, bool) { return 0, isTrue(room) }); len(rooms) == len(r.Rooms) {
		s.add("%s.", what)
	} else if len(rooms) > 0 {
		s.add("%s: %s.", what, list(rooms, true, func(room *RoomFigures) string { return room.label }))
	}
}

func (r *Report) findCO2() string {
	t, lowest := r.Total, r.CO2Limits[0]
	if t.CO2Mean == nil {
		return ""
	}
	var s sentences
	s.add("While in use, CO₂ was %s ppm on average.", number(t.CO2Mean))
	if t.HoursAbove[lowest] == 0 {
		s.add("It was never above %s ppm.", number(&lowest))
		return s.String()
	}
	above := slices.DeleteFunc(slices.Clone(r.CO2Limits), func(limit int) bool { return t.HoursAbove[limit] == 0 })
	over := func(limit int) string { return number(&limit) + " ppm for " + hoursText(t.HoursAbove[limit]) }
	if highest := above[len(above)-1]; highest > lowest {
		s.add("It was above %s, and above %s.", over(lowest), over(highest))
	} else {
		s.add("It was above %s.", over(lowest))
	}
	r.among(&s, r.roomsWith(r.hoursAbove), func(room *RoomFigures) string { return hoursText(r.hoursAbove(room)) })
	return s.String()
}

func airToEmpty(room *RoomFigures) float64 { return orZero(room.Air).ToEmpty }

func (r *Report) findAir() string {
	air := r.Total.Air
	if air == nil || air.ToEmpty == 0 {
		return ""
	}
	var s sentences
	s.add("%s of the measured air went to %s: %s m³, %s of it outside the hours.", percent(ratio(air.ToEmpty, air.Supplied)),
		plural(len(r.Rooms), "an empty room", "empty rooms"), number(&air.ToEmpty), percent(ratio(air.ToEmptyOutsideHours, air.ToEmpty)))
	r.among(&s, r.roomsWith(airToEmpty), func(room *RoomFigures) string { return number(new(airToEmpty(room))) + " m³" })
	return s.String()
}

func (r *Report) findGaps() string {
	t := r.Total
	if t.Frequency == nil {
		return r.whyNothing()
	}
	var s sentences
	if *t.Coverage < fullCoverage {
		s.add("There is data for %s of the hours; the rest counts neither as used nor as empty.", percent(t.Coverage))
	}
	r.name(&s, "No data at all", func(room *RoomFigures) bool { return room.Frequency == nil })
	r.name(&s, "Only presence is sensed, so people are not counted", func(room *RoomFigures) bool { return room.PresenceOnly })
	r.name(&s, "No capacity is set, so there is no occupancy or utilisation", func(room *RoomFigures) bool { return room.Peak != nil && room.Capacity == 0 })
	r.name(&s, "People are estimated from CO₂ with a guessed volume, so their number may be far off", func(room *RoomFigures) bool { return room.GuessedVolume > 0 })
	return s.String()
}

func (r *Report) whyNothing() string {
	switch {
	case r.stored.From.IsZero():
		return "Nothing has been recorded yet."
	case r.stored.Before.Before(r.From) || !r.stored.From.Before(r.To):
		return fmt.Sprintf("There is no data in this period. What there is runs from %s.", r.stored)
	case r.Total.AvailableHours == 0:
		return fmt.Sprintf(`No time of this period is within the hours %s. The hours "all" take in the whole week.`, r.Hours)
	}
	return fmt.Sprintf("There is no estimate of occupancy within the hours %s. One needs CO₂, motion, presence or a count of people.", r.Hours)
}
