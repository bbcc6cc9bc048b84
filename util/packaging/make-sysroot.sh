#!/bin/sh
# usage: make-sysroot.sh [--release CODENAME] DIRECTORY ARCHITECTURE PACKAGE...
# Unpacks Debian's packages for any architecture, and their dependencies, without installing them.
# With --release, they come from that release on the configured mirror.
set -eu

release=
if [ "$1" = --release ]; then
	release=$2
	shift 2
fi
root=$1 architecture=$2
shift 2
mkdir -p "$root/apt/lists/partial" "$root/apt/archives/partial"
: >"$root/apt/status"
source_list=sources.list source_parts=sources.list.d

apt_get() {
	apt-get -qq -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture" -o Debug::NoLocking=true \
		-o "APT::Sandbox::User=$(id -un)" -o "Dir::State=$root/apt" -o "Dir::State::status=$root/apt/status" \
		-o "Dir::Cache=$root/apt" -o "Dir::Cache::archives=$root/apt/archives" \
		-o "Dir::Etc::SourceList=$source_list" -o "Dir::Etc::SourceParts=$source_parts" "$@"
}

apt_get update
if [ -n "$release" ]; then
	mirror=$(apt_get indextargets --format "\$(REPO_URI)" "Label: Debian" | head -n 1)
	source_list=$root/apt/sources.list source_parts=/dev/null
	echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $release main" >"$source_list"
	apt_get update
fi
apt_get install -y --download-only --no-install-recommends "$@"
for package in "$root"/apt/archives/*.deb; do
	dpkg-deb -x "$package" "$root"
done
find "$root" -type l -lname '/*' -exec sh -c 'ln -sfn "$0$(readlink "$1")" "$1"' "$root" {} \;
rm -r "$root/apt"
touch "$root/ready"
