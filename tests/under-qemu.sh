#!/bin/sh
# Stands for prof in `make test-arm64`. qemu-user has no perf_event_open, so the native build does the recording.
top=${0%/*}/..
case "$1 ${2-}" in
record* | top* | stat* | "sched rec"* | "sched top") exec "$top/prof" "$@" ;;
*) exec qemu-aarch64 -L "${QEMU_LD_PREFIX:-$top/build/sysroot-arm64}" "$top/build/arm64/prof" "$@" ;;
esac
