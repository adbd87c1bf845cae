// Package test drives the built programs from outside, as a user would.
//
// Tests that need nothing but Go use roomgate-fog's embedded broker, and run in
// `make test`. Those that need other programs carry the build tag "system", are
// named TestSystem..., and run in `make test-system`.
package test
