#!/bin/sh
# Ends once each of the given threads has had another 100 ms of a CPU, or has ended. Unlike a sleep, it gives a
# recording its samples however busy the machine is.

runtime() {
	! grep -qs '^State:.Z' "/proc/$1/status" && cut -d' ' -f1 "/proc/$1/schedstat" 2>/dev/null
}

for tid; do
	start=$(runtime "$tid") || continue
	while now=$(runtime "$tid") && [ $((now - start)) -lt 100000000 ]; do
		sleep 0.05
	done
done
