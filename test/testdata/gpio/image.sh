#!/bin/sh
# image.sh DEB FOLDER leaves in FOLDER the files kernel and initrd of a Debian for
# armhf that installs DEB as it boots, and gives a shell on its first serial port.
# Debian's kernels simulate no GPIO chip, but they drive the one in QEMU's board.
set -eu

deb=$1 folder=$2
packages=base-files,base-passwd,dash,coreutils,grep,sed,tar,diffutils,libc-bin,dpkg,init-system-helpers,perl-base,util-linux,mount,systemd,udev,linux-image-armmp
cache=/var/cache/roomgate-test/armhf-$(echo "$packages" | cksum | cut -d' ' -f1)

install -d -m 700 "${cache%/*}"
exec 9>"$cache.lock"
flock 9
if [ ! -f "$cache.cpio" ]; then
	# shellcheck disable=SC2016
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
	root=$folder/root
	# Extracting runs nothing of the other architecture.
	mmdebstrap --quiet --variant=extract --architectures=armhf --include="$packages" \
		bookworm "$root" "deb ${mirror:?apt knows no Debian mirror; run apt-get update on Debian} bookworm main" >&2
	mv "$root"/boot/vmlinuz-* "$cache.kernel"
	(cd "$root" && find . \( -name modules -o -name 'linux-image-*' -o -path ./usr/share/doc -o -path ./usr/share/locale -o -path ./var/cache \) -prune -o -print |
		cpio --quiet -o -H newc) >"$cache.new"
	mv "$cache.new" "$cache.cpio"
fi

mkdir -p "$folder/top/etc/systemd/system"
cp "$deb" "$folder/top/roomgate.deb"
cat >"$folder/top/init" <<'END'
#!/bin/sh
cp /usr/share/base-passwd/passwd.master /etc/passwd
cp /usr/share/base-passwd/group.master /etc/group
touch /var/lib/dpkg/status
exec /lib/systemd/systemd --unit=shell.service
END
chmod +x "$folder/top/init"
cat >"$folder/top/etc/systemd/system/shell.service" <<'END'
[Service]
ExecStart=/bin/sh -c 'stty -echo -onlcr; echo; echo booted; exec sh +i -s'
Environment=PS1= PS2= SYSTEMD_PAGER=
StandardInput=tty
TTYPath=/dev/ttyAMA0
END
cp "$cache.kernel" "$folder/kernel"
(cat "$cache.cpio" && cd "$folder/top" && find . -mindepth 1 | cpio --quiet -o -H newc) >"$folder/initrd"
