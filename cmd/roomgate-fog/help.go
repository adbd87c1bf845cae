package main

// help is by command. The packages' man pages are made from its layout.
var help = map[string]string{
	"": `roomgate-fog receives the transactions of roomgate gateways, and stores each once.

It runs an MQTT broker for the gateways or joins one, and writes to stdout, a file,
PostgreSQL or Kafka. Without a command it runs. Each command has --help.

Usage:
  roomgate-fog [COMMAND] [flags]

Commands:
  run       Collect records until stopped
  check     Check the configuration
  status    Show the running collector's rooms, gateways and sensors
  send      Send a command to a gateway, and print the reply
  version   Print the version

Flags:
` + runFlags + `  --version          print the version

Example:
  roomgate-fog --state-dir ./fog --format text
`,

	"run": `Collect records until stopped.

A flag overrides the configuration. SIGTERM or Ctrl-C stops it.

Usage:
  roomgate-fog run [flags]

Flags:
` + runFlags + `
Example:
  roomgate-fog run --config fog.toml --shard 2/4
`,

	"check": `Check the configuration.

It reports every mistake at once, and connects to nothing. It is safe beside a
running collector.

Usage:
  roomgate-fog check [flags]

Flags:
` + runFlags + `
Example:
  roomgate-fog check --config fog.toml
`,

	"status": `Show the running collector's rooms, gateways and sensors.

Usage:
  roomgate-fog status [flags]

Flags:
` + placeFlags + `  --json             report in JSON

Example:
  sudo roomgate-fog status
`,

	"send": `Send a command to a gateway, and print the reply.

It goes through the running collector, or else straight to the broker that the
collector would join. The exit status is 1 if the gateway refuses or does not reply.
A gateway refuses each kind that changes anything, until its configuration allows it.

A time is 2026-03-02T09:15:00Z, a local date, 6h for six hours ago, or now.

Usage:
  roomgate-fog send [flags] GATEWAY describe
  roomgate-fog send [flags] GATEWAY resend FROM TO [ROOM]
  roomgate-fog send [flags] GATEWAY deploy_sensor FILE.toml
  roomgate-fog send [flags] GATEWAY remove_sensor SENSOR
  roomgate-fog send [flags] GATEWAY pause_sensor SENSOR
  roomgate-fog send [flags] GATEWAY resume_sensor SENSOR
  roomgate-fog send [flags] GATEWAY install_model ROOM FILE.model
  roomgate-fog send [flags] GATEWAY set_output OUTPUT VALUE

Flags:
` + placeFlags + joinFlags + `  --timeout TIME     how long the command holds and the reply is awaited (default 30s)

Example:
  sudo roomgate-fog send gw-1 resend 6h now
  sudo roomgate-fog send gw-1 set_output lab-setpoint 21.5
`,

	"version": `Print the version.

Usage:
  roomgate-fog version

Example:
  roomgate-fog version
`,
}

const (
	placeFlags = `  --config FILE      the configuration (default /etc/roomgate-fog/roomgate-fog.toml,
                     unless --state-dir or --broker is given)
  --state-dir DIR    the folder of the collector's state
`
	joinFlags = `  --broker URL       join the broker at tcp://HOST:PORT or tls://HOST:PORT
  --prefix TOPIC     what comes before the gateway's id in topics (default roomgate)
`
	runFlags = placeFlags + `  --listen ADDRESS   run a broker at this address (default 127.0.0.1:1883)
` + joinFlags + `  --shard N/OF       take one share of a joined broker's gateways, such as 2/4
  --format FORMAT    write lines: json, a record a line (the default), or text, for people
`
)
