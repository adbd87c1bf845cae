package gpio

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestLocate(t *testing.T) {
	var (
		// A Raspberry Pi 5's header is not always its first chip.
		internal = layout{"/dev/gpiochip0", "gpio-brcmstb@107d508500", []string{"-", "GPIO2", "PWR_GPIO"}}
		header   = layout{"/dev/gpiochip4", "pinctrl-rp1", []string{"ID_SDA", "ID_SCL", "SDA1", "GPIO3"}}
		expander = layout{"/dev/gpiochip5", "mcp23008", make([]string, 8)}
		denied   = errors.New("no permission")
	)
	for _, tc := range []struct {
		pin     pin
		chips   []layout
		failure error
		want    string
	}{
		{pin{number: 2}, []layout{internal, header, expander}, nil, "chip 1, line 2"},
		{pin{number: 3}, []layout{header}, denied, "chip 0, line 3"},
		{pin{number: 2}, []layout{expander, internal}, nil, "chip 1, line 1"},
		{pin{number: 2, chip: internal.path}, []layout{internal}, nil, "chip 0, line 2"},
		{pin{name: "PWR_GPIO"}, []layout{header, internal}, nil, "chip 1, line 2"},
		{pin{number: 7}, []layout{expander}, nil, "chip 0, line 7"},
		{pin{number: 7}, []layout{expander}, denied, "no permission"},
		{pin{number: 7}, nil, denied, "no permission"},
		{pin{number: 7}, []layout{expander, internal}, nil, "set chip"},
		{pin{number: 4}, []layout{header, expander}, nil, "/dev/gpiochip4 has 0 to 3"},
		{pin{name: "PIR"}, []layout{header}, nil, `there is no pin "PIR"`},
	} {
		chip, offset, err := locate(tc.pin, tc.chips, tc.failure)
		got := fmt.Sprintf("chip %d, line %d", chip, offset)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, tc.want) {
			t.Errorf("%v on %v: %s; want %s", tc.pin, tc.chips, got, tc.want)
		}
	}
}
