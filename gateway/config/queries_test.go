package config

import (
	"fmt"
	"strings"
	"testing"

	"roomgate/gateway/platform/tomlfile"
)

func TestQueryAndHTTPMistakes(t *testing.T) {
	const query = "[[room]]\nid = 'lab'\n[[query]]\nid = 'q'\nquantity = 'co2'\n"
	for text, want := range map[string]string{
		query + "function = 'median'\nwindow = 3":                       `:6: query "q": function: is missing or unknown`,
		query + "function = 'min'":                                      `window = "15m"`,
		query + "function = 'min'\nwindow = '400d'":                     "over 10000 transactions",
		query + "function = 'slope'\nwindow = '5m'":                     "a slope takes two",
		query + "function = 'min'\nwindow = 3\nabove = 1\nbelow = 2":    "swap the two",
		query + "function = 'min'\nwindow = 3\nhysteresis = 1":          "add above or below",
		query + "function = 'min'\nwindow = 3\nroom = ['lab', 'lobby']": `"lobby"`,
		"[http]\nlisten = ':8080'":                                      "add a password_file",
		"[http]\nlisten = '192.0.2.1:8080'":                             "add a password_file",
		"[http]\nlisten = '8080'":                                       "not an address and a port",
	} {
		if _, err := Parse("a.toml", []byte(text), nil); err == nil || len(err.(tomlfile.Problems)) != 1 || !strings.Contains(err.Error(), want) { //nolint:errorlint // Parse promises the type.
			t.Errorf("%s\ngave %v, want one problem with %q", text, err, want)
		}
	}

	cfg, err := Parse("a.toml", []byte(query+"function = 'min'\nwindow = '15m'\nabove = 1200\n[http]\nlisten = '[::1]:80'"), nil)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := fmt.Sprint(cfg.Rooms[0].Queries, cfg.HTTP.Listen), "[{q co2 min 0 15m0s 1200 -Inf 60}][::1]:80"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
