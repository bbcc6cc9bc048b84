#!/bin/sh
# usage: run.sh FUZZER TARGET [OPTION...]
# Runs one target in a folder of its own beside FUZZER, where its corpus, log and findings stay.
set -eu

fuzzer=$1 target=$2
shift 2
folder=$(dirname "$fuzzer")/work/$target
"$PYTHON" -B "$(dirname "$0")/seeds.py" "$folder"
cd "$folder"
mkdir -p corpus
if FUZZ_TARGET=$target HOME=$folder PROF_SYSFS=sys PROF_PROCFS=proc DEBUGINFOD_URLS='' "$fuzzer" -close_fd_mask=1 \
	-timeout=10 -rss_limit_mb=2000 -max_len=32768 "$@" corpus "seeds/$target" </dev/null 2>log; then
	echo "$target: $(tail -n 20 log | grep '^Done')"
else
	tail -n 60 log
	echo "$target: the input that failed is in $folder"
	exit 1
fi
