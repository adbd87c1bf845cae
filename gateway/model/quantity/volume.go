package quantity

import (
	"fmt"
	"strconv"
	"strings"

	"roomgate/drivers"
	"roomgate/gateway/model/record"
)

// ParseVolume reads "240 m3" or "8500 ft3". A bare number is m³.
func ParseVolume(text string) (record.Volume, error) {
	digits, factor := strings.TrimSuffix(normalise(drivers.Unit(text)), "m3"), 1.0
	if feet, ok := strings.CutSuffix(digits, "ft3"); ok {
		digits, factor = feet, 0.028316846592
	}
	number, err := strconv.ParseFloat(digits, 64)
	if err != nil || !(Range{1, 1e6}).Contains(number*factor) {
		return 0, fmt.Errorf(`%.70q is not a volume from 1 to 1000000 m3; write it as "240 m3" or "8500 ft3"`, text)
	}
	return record.Volume(number * factor), nil
}
