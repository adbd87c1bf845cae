#!/bin/bash
# Builds the Debian packages. One commit and one Go release give the same bytes
# on any machine with the same dpkg. docs/development/packaging.md lists the settings.
#
# packaging/NAME/ has a package's control fields and maintainer scripts. Its
# files are staged by add_common, add_examples, and add_service if systemd/ has its unit.
set -euo pipefail
shopt -s nullglob inherit_errexit
cd "$(dirname "$0")/.."
umask 022

die() {
	echo "packaging/build.sh: $*" >&2
	exit 1
}

last_commit() { git log -1 --no-show-signature --format="$1"; }

read_settings() {
	command -v dpkg-deb >/dev/null || die "dpkg-deb is missing; build on Debian or Ubuntu"
	if [[ ! -e .git && (-z ${DEB_VERSION:-} || -z ${DEB_MAINTAINER:-} || -z ${SOURCE_DATE_EPOCH:-}) ]]; then
		die "this is no git checkout; set DEB_VERSION, DEB_MAINTAINER and SOURCE_DATE_EPOCH"
	fi
	packages=${DEB_PACKAGES:-roomgate roomgate-fog}
	architectures=${DEB_ARCHITECTURES:-amd64 arm64 armhf}
	output=${DEB_OUTPUT:-dist}
	version=${DEB_VERSION:-$(packaging/version.sh)}
	maintainer=${DEB_MAINTAINER:-$(last_commit '%an <%ae>')}
	SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(last_commit %ct)}
	export SOURCE_DATE_EPOCH

	[[ $version =~ ^[0-9][A-Za-z0-9.+~]*$ ]] ||
		die "\"$version\" is no version; set DEB_VERSION to a digit followed by letters, digits and . + ~"
	for package in $packages; do
		[[ -f packaging/$package/control ]] || die "there is no package \"$package\"; DEB_PACKAGES takes roomgate and roomgate-fog"
	done
	for arch in $architectures; do
		[[ $arch =~ ^(amd64|arm64|armhf)$ ]] || die "\"$arch\" is not built; DEB_ARCHITECTURES takes amd64, arm64 and armhf"
	done
}

# describe PACKAGE makes the man pages and completion, which are the same on
# every architecture.
describe() {
	GOARCH=$host go run -tags nethttpomithttp2,manual "./cmd/$1" "$work/$1.share"
	[[ $1 != roomgate ]] || GOARCH=$host go run -tags nethttpomithttp2 ./packaging/generate docs "$(date -d "@$SOURCE_DATE_EPOCH" +%F)" "$work/$1.share"
	gzip -9n "$work/$1.share"/man/*/*
}

# add_manual FOLDER copies docs/ as a tree, with the files that it links to at its
# top. A link into the rest of the source keeps only its text.
add_manual() {
	cp -r --no-preserve=mode docs/. README.md CHANGELOG.md gateway/model/protocol/record.{avsc,schema.json} "$1"
	sed -i -E 's,\]\(docs/,](,g' "$1"/{README,CHANGELOG}.md
	find "$1" -name '*.md' -exec sed -i -E \
		-e 's,\]\(((\.\./)*)\.\./(gateway/model/protocol/)?(record\.(avsc|schema)|README\.md|CHANGELOG\.md),](\1\4,g' \
		-e 's,\[([^]]*)\]\((\.\./)*(LICENSE|Makefile|\.golangci|(cmd|drivers|gateway|ordering|packaging|store|systemd|test)/)[^)]*\),\1,g' {} +
}

add_common() {
	local goarch=${arch/armhf/arm} doc=$root/usr/share/doc/$package
	# The armhf program must stay under 15 MB. Inlining only the pipeline saves 0.8.
	local small=()
	[[ $arch != armhf ]] || small=(-gcflags={roomgate,github.com}/...=-l -gcflags=roomgate/{ordering,gateway/core/...,gateway/model/record}=)
	GOARCH=$goarch go build "${small[@]}" -tags nethttpomithttp2 -ldflags "-s -w -X main.version=$version" -o "$root/usr/bin/$package" "./cmd/$package"
	cp -r "$work/$package.share" "$root/usr/share"

	mkdir -p "$doc" "$root/usr/share/lintian/overrides"
	add_manual "$doc"
	sed "s/@YEAR@/$(date -d "@$SOURCE_DATE_EPOCH" +%Y)/" packaging/copyright >"$doc/copyright"
	GOARCH=$goarch packaging/licences.sh "./cmd/$package" >"$doc/third-party"
	printf '%s (%s) unstable; urgency=medium\n\n  * The changes are in CHANGELOG.md.\n\n -- %s  %s\n' \
		"$package" "$version" "$maintainer" "$(date -R -d "@$SOURCE_DATE_EPOCH")" >"$doc/changelog"
	gzip -9n "$doc/changelog" "$doc/third-party"
	printf '# Pure Go, so that one build runs on every release.\n%s: statically-linked-binary\n' \
		"$package" >"$root/usr/share/lintian/overrides/$package"
}

add_service() {
	install -D -m 644 -t "$root/usr/lib/systemd/system" "systemd/$package.service"
	install -D -m 644 "systemd/$package.sysusers" "$root/usr/lib/sysusers.d/$package.conf"
	mkdir -p "$root/etc/$package/conf.d"
	if [[ -f systemd/$package.rules ]]; then
		install -D -m 644 "systemd/$package.rules" "$root/usr/lib/udev/rules.d/60-$package.rules"
	fi
}

# Not under doc/, which small images leave out.
add_examples() {
	local example
	for example in "packaging/$package"/*.{conf,json,toml}; do
		install -D -m 644 -t "$root/usr/share/$package" "$example"
	done
}

add_control() {
	local kibibytes script
	# du would count folders too, whose size depends on the file system.
	kibibytes=$(find "$root" -type f -printf '%s\n' | awk '{ sum += int(($1 + 1023) / 1024) } END { print sum }')
	mkdir "$root/DEBIAN"
	printf 'Package: %s\nVersion: %s\nArchitecture: %s\nMaintainer: %s\nInstalled-Size: %s\n' \
		"$package" "$version" "$arch" "$maintainer" "$kibibytes" |
		cat - "packaging/$package/control" >"$root/DEBIAN/control"
	(cd "$root" && find usr -type f | sort | xargs md5sum) >"$root/DEBIAN/md5sums"
	for script in "packaging/$package"/{pre,post}*; do
		install -t "$root/DEBIAN" "$script"
	done
}

build_package() {
	local package=$1 arch=$2
	local root=$work/$package.$arch deb=$output/${package}_${version}_$arch.deb
	add_common
	[[ ! -f systemd/$package.service ]] || add_service
	add_examples
	add_control
	find "$root" -exec touch -d "@$SOURCE_DATE_EPOCH" {} +
	# Older builds go, so that `apt install ./roomgate_*_arm64.deb` names one file.
	rm -f "$output/$package"_*_"$arch.deb"
	# Debian 11's dpkg cannot read zstd, which is Ubuntu's default.
	dpkg-deb --root-owner-group -Zxz --build "$root" "$deb" >/dev/null
	echo "$deb"
}

export LC_ALL=C TZ=UTC
read_settings
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$output"

# 32-bit Raspberry Pi OS calls itself armhf, but runs on ARMv6 too.
export CGO_ENABLED=0 GOOS=linux GOARM=6 GOARM64=v8.0 GOAMD64=v1 GOFLAGS='-trimpath -buildvcs=false'
host=$(go env GOHOSTARCH)

for package in $packages; do
	describe "$package"
	for arch in $architectures; do
		[[ $package/$arch == roomgate-fog/armhf ]] || build_package "$package" "$arch"
	done
done
