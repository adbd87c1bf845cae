// Package torture puts the built daemon through kills, power cuts, link cuts,
// damage, lack of space and floods, and compares what went into a mosquitto
// with what came out of it. It imports nothing of the project.
//
// `make test-system` has a short run, and `make torture` the full one. After
// -args, -full selects the latter, -seed N picks other readings and faults, and
// -daemon FILE tortures another build. A seed fixes those choices but not the
// scheduling, so a failure may take several runs to come back.
package torture
