#!/bin/sh
# usage: check-libraries.sh 'HEADER:PACKAGE...' COMPILER [FLAG...]
# Names the Debian package of each thing that the build needs and this machine lacks.
set -eu

pairs=$1
shift

refuse() {
	echo "prof cannot be built without $1. Install the package${3:-} $2, or run 'make deps'." >&2
	exit 1
}

command -v "$1" >/dev/null || refuse "the compiler $1" "gcc or clang"
command -v pkg-config >/dev/null || refuse pkg-config pkg-config
missing=$(for pair in $pairs; do
	printf '#if !__has_include(<%s>)\n"%s"\n#endif\n' "${pair%:*}" "$pair"
done | "$@" -E -P -x c -)
missing=$(echo "$missing" | xargs)
[ -z "$missing" ] || refuse "$(echo "$missing" | sed 's/:[^ ]*//g')" "$(echo "$missing" | sed 's/[^ ]*://g')" "(s)"
