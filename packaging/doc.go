// Package packaging holds what the Debian packages are built from. Every
// licence of what they link is shipped in them, which its test checks.
package packaging
