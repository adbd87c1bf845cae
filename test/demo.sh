#!/bin/sh
# Runs roomgate-fog and the demo gateway until either ends or Ctrl-C stops both.
set -eu

address=127.0.0.1:$1
page=127.0.0.1:$(($1 + 1))
state=$(mktemp -d)
trap 'kill $gateway $fog 2>/dev/null; wait; rm -rf "$state"' EXIT
trap 'exit 0' INT TERM HUP

cat <<TEXT
Six simulated rooms publish to roomgate-fog on $address, five minutes to the second.
The status page is at http://$page/
Watch the people come and go. "waited" marks a late reading that was put in order, and
"revision" one that came after the 8-minute timeout. Ctrl-C stops both programs.

TEXT
set +e
bin/roomgate-fog --state-dir "$state" --listen "$address" --format text &
fog=$!
bin/roomgate demo --broker "tcp://$address" --listen "$page" &
gateway=$!
wait $fog
