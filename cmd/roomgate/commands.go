package main

// commands is in the order of the overview.
var commands = []command{
	runCommand, checkCommand, statusCommand, reloadCommand,
	scanCommand, readCommand, calibrateCommand,
	replayCommand, trainCommand, evaluateCommand, labelCommand, exportCommand,
	tuneCommand, planCommand,
	demoCommand, versionCommand,
}
