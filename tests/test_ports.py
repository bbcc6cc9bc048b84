"""A build for another architecture beside the native one, and 32-bit programs."""

import os
import struct

import pytest

from perfdata import SECOND
from schedtrace import Trace
from support import FOR_32_BITS, PROF, compile, latency, needs_perf, needs_root, prof, retried, run, share, stacks

NATIVE = os.environ.get("PROF_NATIVE")
needs_native = pytest.mark.skipif(not NATIVE, reason="it is for make test-i386 and make test-arm64")


def assert_alike(*commands):
    for command in commands:
        assert prof(*command.split()).stdout == run(NATIVE, *command.split()).stdout, command


@needs_native
@needs_perf
def test_reports_are_the_same_bytes(split):
    """perf leaves the vdso in its cache. A build for another machine has no copy of its own to unwind by."""
    frames = compile("frames", "frames.c", "-O2")
    run("perf", "record", "-o", "perf.data", "--call-graph", "dwarf", "sh", "-c", f"{split} 0.3 5; {frames} vdso")
    assert_alike("report", "report -s srcline --format json", "script", "annotate heavy", "export --format folded")


@needs_native
@needs_root
def test_scheduler_tables_are_the_same_bytes(schedload):
    run(NATIVE, "sched", "record", schedload, 0.3, 2, 2, 1)
    assert_alike("sched latency", "sched timehist -S", "sched why", "sched map")
    ours, theirs = (
        [line for line in run(build, "sched", "replay", "-r1").out.splitlines() if line.startswith(("nr_", "task "))]
        for build in (PROF, NATIVE)
    )
    assert ours == theirs and len(ours) > 3


def test_a_file_over_4_gb_with_late_times():
    """Most of it is a hole, as the payload of an AUXTRACE record."""
    trace, late, hole = Trace(), (1 << 33) * SECOND // 4, 5 << 30
    trace.burst(late, 7, 1_000_000)
    trace.add(71, trace.pack("QQQIIII", hole, 0, 0, 0, 0, 0, 0))
    nr_before = sum(map(len, trace.records))
    trace.wake(late + 5 * SECOND, 7)
    trace.burst(late + 10 * SECOND, 7, 2_000_000)
    data = bytearray(trace.as_file())
    start, size = struct.unpack_from("QQ", data, 40)
    struct.pack_into("Q", data, 48, size + hole)
    for at in range(start + size, start + size + 16 * len(trace.all_features()), 16):
        struct.pack_into("Q", data, at, struct.unpack_from("Q", data, at)[0] + hole)
    with open("perf.data", "wb") as file:
        file.write(data[: start + nr_before])
        file.seek(hole, os.SEEK_CUR)
        file.write(data[start + nr_before :])
    runtime, _, _, longest, since, _ = latency()["task7:7"]
    assert (runtime, longest, since) == (3, 5000, late // SECOND + 5)


@retried
def test_a_32_bit_program_gets_whole_stacks():
    if run("sh", "-c", "echo 'int main(){}' | gcc -m32 -xc - && ./a.out", status=None).returncode:
        pytest.skip("32-bit programs cannot be built or run here")
    prof("record", "-g", compile("split32", "split.c", "-O2", *FOR_32_BITS), 0.4, 20)
    assert share(stacks(), lambda stack: "main" in stack and stack.count("descend") == 20) > 0.9
    prof("record", "-g", compile("frames32", "frames.c", "-O2", "-pthread", *FOR_32_BITS), "vdso")
    assert share(stacks(), lambda stack: "main" in stack and any("clock_gettime" in name for name in stack)) > 0.8
