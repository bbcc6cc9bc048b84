#!/bin/sh
# Runs the main job on the bundled workloads. Scheduler tracing needs root.
set -eu

top=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
"${CC:-cc}" -O2 "$top/tests/workloads/split.c" -o split
"${CC:-cc}" -O2 -pthread "$top/tests/workloads/schedload.c" -o schedload

prof() {
	printf '\n$ prof %s\n' "$*" >&2
	if [ "$(id -u)" = 0 ]; then
		"$top/prof" --no-pager "$@"
	else
		sudo "$top/prof" --no-pager "$@"
	fi
}

prof top -F max -d 1 -E 5 --iterations 1 -- ./split 2 3 >top.txt
cat top.txt
prof record -- ./split 1 3
prof report --percent-limit 1
prof sched record -- ./schedload 0.5 2 2 1 >/dev/null
prof sched latency
prof sched replay -r 3 >replay.txt
grep -v '^task ' replay.txt
