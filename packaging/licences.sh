#!/bin/bash
# Prints the licences of all that a Go package links, for the GOARCH of the environment.
set -euo pipefail
shopt -s nullglob extglob nocaseglob
export LC_ALL=C

# This also matches the Eclipse licences, to which paho's LICENSE refers.
licence='@(@(licen[cs]e|copying|notice|patents)?([-_]+([[:word:]]))?(.md|.txt)|e[dp]l-v+([0-9]))'

# linked prints a line for each package: Go or its module, the root of that, and its own folder.
linked() {
	go list -deps -f "{{if .Standard}}Go $(go env GOVERSION)|$(go env GOROOT)|{{.Dir}}
		{{- else if not .Module.Main}}{{.Module.Path}} {{.Module.Version}}|{{.Module.Dir}}|{{.Dir}}{{end}}" "$1"
}

# licences_above looks in each folder and those above it, since a module may
# carry others' code under another licence.
licences_above() {
	while IFS='|' read -r name root folder; do
		while [[ $folder == "$root"* ]]; do
			found=
			for file in "$folder"/$licence; do
				[[ -f $file ]] && found=yes && echo "$name|$root|${file#"$root"/}"
			done
			folder=${folder%/*}
		done
		[[ $found ]] || { echo "$name: $root has no licence file, so it cannot be shipped; build with a copy that has one" >&2; exit 1; }
	done
}

linked "$1" | licences_above | sort -u | while IFS='|' read -r name root file; do
	text=$(<"$root/$file")
	printf '==== %s: %s\n\n%s\n\n' "$name" "$file" "${text%$'\r'}"
done
