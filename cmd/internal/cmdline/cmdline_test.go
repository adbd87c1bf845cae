package cmdline

import (
	"flag"
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for args, want := range map[string]string{
		"a --room lab b --json c": `[a b c] "lab" true`,
		"--room=lab a":            `[a] "lab" false`,
		"lab -1 - --room -2":      `[lab -1 -] "-2" false`,
		"a -- --json":             `[a --json] "" false`,
		"--room -- a --json":      `[a] "--" true`,
		"a -h":                    flag.ErrHelp.Error(),
		"--colour red":            "flag provided but not defined: --colour",
		"a --room":                "flag needs an argument: --room",
		"--json=so":               `invalid boolean value "so" for --json: parse error`,
		"--wait 1_-2":             `invalid value "1 -2" for flag --wait: parse error`,
		"---json":                 "bad flag syntax: ---json",
	} {
		flags := flag.NewFlagSet("", flag.ContinueOnError)
		flags.SetOutput(io.Discard)
		room, json := flags.String("room", "", ""), flags.Bool("json", false, "")
		flags.Duration("wait", 0, "")
		words := strings.Fields(args)
		for i, word := range words {
			words[i] = strings.ReplaceAll(word, "_", " ")
		}
		operands, err := Parse(flags, words)
		got := fmt.Sprintf("%v %q %t", operands, *room, *json)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", args, got, want)
		}
	}
}
