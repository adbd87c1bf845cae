package main

// commands is in the order of the overview.
var commands = []command{
	runCommand, checkCommand, statusCommand,
	replayCommand,
	demoCommand, versionCommand,
}
