package config

import "fmt"

// Place is a key in a configuration file.
type Place struct {
	File string
	Line int
	// Table is the table's name for a person, such as `sensor "lab-co2"`.
	Table string
	Key   string
}

// Problem is one thing that is wrong with a configuration.
type Problem struct {
	Place
	// Message gives the cause and the fix.
	Message string
}

func (p Problem) String() string {
	return fmt.Sprintf("%s:%d: %s: %s: %s", p.File, p.Line, p.Table, p.Key, p.Message)
}
