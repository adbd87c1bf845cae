package site

import (
	"encoding/json"
	"reflect"
	"testing"

	"roomgate/gateway/model/record"
)

func TestRevise(t *testing.T) {
	parse := func(fields string) (tx record.Transaction) {
		if err := json.Unmarshal([]byte("{"+fields+"}"), &tx); err != nil {
			t.Fatal(err)
		}
		return tx
	}
	const unsynced = `"clock":"unsynced",`
	for _, tc := range []struct{ name, stored, arrived, want string }{
		{"higher", `"values":{"a":1,"b":1}`, `"rev":1,"values":{"a":2}`, `"rev":1,"values":{"a":2}`},
		{"lower", `"rev":1,"values":{"a":2}`, `"values":{"a":1,"b":1}`, `"rev":1,"values":{"a":2}`},
		{
			"tie", `"values":{"b":1},"missing":["a","c"],"imputed":{"a":5,"c":5}`, `"values":{"a":2,"b":2},"held":{"a":60,"b":60}`,
			`"values":{"a":2,"b":1},"held":{"a":60},"missing":["c"],"imputed":{"c":5}`,
		},
		{"a partial value", `"values":{"b":1}`, `"values":{"a":2,"b":2},"partial":["a","b"]`, `"values":{"a":2,"b":1},"partial":["a"]`},
		{"unsynced arrives", `"values":{"a":1}`, unsynced + `"values":{"a":2,"b":2}`, `"values":{"a":1,"b":2}`},
		{"synced arrives", unsynced + `"values":{"a":2,"b":2}`, `"values":{"a":1}`, `"values":{"a":1,"b":2}`},
	} {
		stored, arrived := parse(tc.stored), parse(tc.arrived)
		got, _ := Revise(stored, arrived)
		if !reflect.DeepEqual(got, parse(tc.want)) || !reflect.DeepEqual(stored, parse(tc.stored)) {
			t.Errorf("%s: got %s", tc.name, got.AppendJSON(nil))
		}
		for _, repeat := range []record.Transaction{stored, arrived} {
			if _, outcome := Revise(got, repeat); outcome != Kept {
				t.Errorf("%s: a repeat changes it", tc.name)
			}
		}
	}
}
