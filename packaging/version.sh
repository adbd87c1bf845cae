#!/bin/sh
# Prints the Debian version of the checkout in the current folder. These are in
# dpkg's order:
#
#   0.0.0+git20260302091500.1a2b3c4   no tag: the commit's time and hash
#   1.2.0~rc1                         tag v1.2.0-rc1
#   1.2.0                             tag v1.2.0
#   1.2.0+dirty                       the same, with uncommitted changes
#   1.2.0+git20260401120000.5d6e7f8   a later commit
#
# A count of commits would be wrong in a shallow clone. The time is not.
set -eu

commit=$(git rev-parse HEAD)
tag=$(git describe --tags --abbrev=0 --match 'v[0-9]*' 2>/dev/null || true)
version=$(echo "${tag:-v0.0.0}" | cut -c2- | tr - '~')
if [ -z "$tag" ] || [ "$(git rev-parse "$tag^{commit}")" != "$commit" ]; then
	time=$(TZ=UTC git log -1 --no-show-signature --format=%cd --date=format-local:%Y%m%d%H%M%S)
	version=$version+git$time.$(echo "$commit" | cut -c1-7)
fi
[ -z "$(git status --porcelain --untracked-files=no)" ] || version=$version+dirty
echo "$version"
