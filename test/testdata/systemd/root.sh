#!/bin/sh
# root.sh SUITE prints the path of a minimal Debian root with systemd and
# mosquitto. The first call builds it from this machine's own Debian mirror.
set -eu

suite=$1
packages=systemd,systemd-sysv,dbus,udev,mosquitto,mosquitto-clients,socat
root=/var/cache/roomgate-test/$suite-$(echo "$packages" | cksum | cut -d' ' -f1)

debian_mirror() {
	# shellcheck disable=SC2016
	apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1
}

install -d -m 700 "${root%/*}"
exec 9>"$root.lock"
flock 9
if [ ! -d "$root" ]; then
	[ -n "$(debian_mirror)" ] || apt-get update -qq >&2
	mirror=$(debian_mirror)
	: "${mirror:?apt knows no Debian mirror; run this test on Debian}"
	rm -rf --one-file-system "$root.new"
	# Its mounts go with the namespace, even if it is killed.
	unshare --mount mmdebstrap --quiet --variant=apt --include="$packages" \
		--dpkgopt=force-unsafe-io "$suite" "$root.new" "deb $mirror $suite main" >&2
	mv "$root.new" "$root"
fi
echo "$root"
