#!/bin/sh
# boot.sh ROOT SCRATCH SHARE boots a throw-away copy of ROOT with SHARE at
# /share and no network but its own loopback. It prints init=PID, the host's id
# of that systemd, and powers off when its standard input closes. So nothing
# outlasts the caller, however that ends.
set -eu

# Mounts made in a namespace of its own need no cleaning up.
[ -n "${UNSHARED:-}" ] || UNSHARED=1 exec unshare --mount "$0" "$@"
root=$1 scratch=$2 share=$3

# systemd 257 boots only under cgroup v2, which a hybrid host has further down.
unified=$(findmnt -n -t cgroup2 -o TARGET | head -n 1)
mount --bind "${unified:?this machine has no cgroup2 mount}" /sys/fs/cgroup
mount -t tmpfs tmpfs /run
mount -t tmpfs tmpfs "$scratch"
cd "$scratch"
mkdir changes work root
mount -t overlay overlay -o "lowerdir=$root,upperdir=changes,workdir=work" root
echo '127.0.0.1 localhost' >root/etc/hosts

cgroup=/sys/fs/cgroup/roomgate-test-$$
mkdir "$cgroup"
remove_cgroup() {
	until grep -q 'populated 0' "$cgroup/cgroup.events"; do sleep 0.1; done
	find "$cgroup" -depth -type d -delete
}
trap remove_cgroup EXIT
trap '' INT PIPE

# adjtimex is let through so that the unit's own filter decides. Without
# CAP_SYS_TIME it can only read.
sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$cgroup" \
	systemd-nspawn --quiet --boot --directory=root --machine="roomgate-test-$$" --register=no --keep-unit \
	--private-network --link-journal=no --console=pipe --system-call-filter=adjtimex \
	--bind-ro="$share:/share" </dev/null >&2 &
nspawn=$!

until init=$(pgrep --parent $nspawn --exact systemd); do
	kill -0 $nspawn
	sleep 0.1
done
echo "init=$init"
cat >/dev/null
kill -KILL "$init"
wait $nspawn || true
