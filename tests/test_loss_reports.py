"""Each cause of missing samples or frames is reported as such, with only the advice that can help."""

import os
import re
from pathlib import Path

import pytest

from perfdata import Recording
from support import PROF, compile, needs_root, prof, run, stop_prof_during

LOST_SAMPLES, THROTTLE = 13, 5
MISC_SKIPPED, MISC_OVERFLOW = 1 << 14, 1 << 13
SOFTWARE = 1


def report_losses(lost_records=0, totals=(), throttle_count=0):
    """Reports 100 cpu-clock samples. `totals` holds the (count, misc) of each LOST_SAMPLES record."""
    recording = Recording()
    recording.event("cpu-clock", type=SOFTWARE, config=0)
    for time in range(1, 101):
        recording.sample(time)
    if lost_records:
        recording.lost(lost_records, 101)
    for _ in range(throttle_count):
        recording.add_timed(THROTTLE, recording.pack("QQQ", 102, 0, 0), 102)
    for count, misc in totals:
        recording.add_timed(LOST_SAMPLES, recording.pack("Q", count), misc=misc)
    recording.write()
    return prof("report", "-s", "comm")


def test_skipped_ticks_are_not_lost_samples():
    done = report_losses(totals=[(300, MISC_SKIPPED)])
    assert "skipped 300 timer ticks (75.00%)" in done.err and "lost" not in done.err and "-m" not in done.err
    assert "Total Lost Samples: 0\n" in done.out
    assert re.search(r"SKIPPED_TICKS events: +300\n", prof("report", "--stats").out)


def test_each_cause_has_its_own_count():
    done = report_losses(20, [(25, MISC_OVERFLOW), (125, MISC_SKIPPED)], throttle_count=2)
    overflow, skipped, throttled = done.err.splitlines()
    assert "lost 25 samples (20.00%) to full ring buffers" in overflow and "(-m)" in overflow
    assert "skipped 125 timer ticks (50.00%)" in skipped and "throttled sampling 2 times" in throttled
    assert "-m" not in skipped + throttled and "Total Lost Samples: 25\n" in done.out


def test_unmarked_total_is_not_blamed_on_the_ring():
    overflow, unattributed = report_losses(20, [(70, 0)]).err.splitlines()
    assert "lost 20 samples" in overflow and "full ring buffers" in overflow
    assert "lost 50 samples" in unattributed and "skipped timer ticks" in unattributed and "-m" not in unattributed


@needs_root
@pytest.mark.parametrize("command", ["record", "top"])
def test_late_timer_without_overflow_is_not_a_loss(split, command):
    """The ring holds the whole run. Only some kernels count the ticks that they skip."""
    done = prof(command, "-F", "max", "-m", "32M", "--", split, 0.2, 1)
    assert "lost" not in done.err and "-m" not in done.err
    if command == "record":
        assert "Total Lost Samples: 0\n" in prof("report").out
        assert re.findall(r"skipped \d+", prof("report").err) == re.findall(r"skipped \d+", done.err)
    else:
        assert re.search(r"lost: 0/0  throttled: \d+  skipped: \d+", done.out)


@pytest.mark.parametrize("command", ["record", "top"])
def test_overflow_of_a_timer_at_the_end_is_an_overflow(split, command):
    """No record follows the overflow, so only the kernel's totals show it."""
    done = prof(command, "-m", 1, "--", *stop_prof_during(split, 0.3, 1))
    assert int(re.search(r"lost (\d+) samples \S+ to full ring buffers", done.err)[1]) > 500
    assert "timer ticks" not in done.err


def test_larger_rings_are_not_advised_at_the_lock_limit(as_nobody, known_work):
    workload = stop_prof_during(known_work, "faults", 40_000)
    options = ["record", "-e", "page-faults/period=1/"]
    assert "Raise 'ulimit -l'" in as_nobody(*options, *workload, before=["prlimit", "--memlock=65536"]).err
    assert "Use larger ring buffers (-m)" in as_nobody(*options, "-m", 1, *workload).err


@needs_root
def test_scheduler_commands_advise_only_options_that_they_take():
    yielding = compile("runnable", "runnable.c", "-O1", "-pthread", "-DITERATIONS_PER_CHECK=1")
    workload = stop_prof_during("taskset", "-c", max(os.sched_getaffinity(0)), yielding, 4, 1.5, "yield")
    recorded = prof("sched", "record", "-m", 1, "--", *workload).err
    for message in (recorded, prof("sched", "latency").err):
        assert "Use larger ring buffers (-m)." in message and "rate" not in message
    live = prof("sched", "latency", "--", *workload).err
    assert "rate" not in live and "Use larger" not in live
    assert "'prof sched record'" in live or "Raise 'ulimit -l' for" in live


@pytest.mark.parametrize("mode, advises_larger_copy", [("dwarf", True), ("dwarf,65528", False)])
def test_larger_copy_is_advised_only_if_there_is_one(mode, advises_larger_copy):
    program = compile("split", "split.c", "-O2")
    recorded = prof("record", "-F", 500, "--call-graph", mode, program, 0.1, 2000).err
    for message in (recorded, prof("report", "-g", "none").err):
        assert re.search("warning: .* of the stacks .* are cut where", message)
        assert ("dwarf,65528" in message) == advises_larger_copy


def test_frame_pointers_are_not_advised_where_they_are_used():
    program = compile("split", "split.c", "-O2", "-fno-omit-frame-pointer")
    message = prof("record", "-F", 500, "--call-graph", "dwarf,65528", program, 0.1, 2000).err
    assert re.search("warning: .* are cut at the frame limit[^\n]*beyond it.\n", message)


def test_higher_rate_is_not_advised_for_an_event_that_never_occurred():
    prof("record", "-e", "alignment-faults", "-c", 1, "true")
    assert "has no samples. None of its events occurred." in prof("report").err


def test_missing_interpreter_is_not_blamed_on_the_name():
    Path("script").write_text("#!/no/such/interpreter\n")
    Path("script").chmod(0o755)
    assert "interpreter" in prof("record", "./script", status=1).err
    assert "Check its path." in prof("record", "./absent", status=1).err


@needs_root
@pytest.mark.unsanitized
def test_root_is_not_told_to_run_as_root():
    if run("unshare", "-m", "true", status=None).returncode:
        pytest.skip("cannot make a mount namespace")
    script = 'umount -l /sys/kernel/tracing /sys/kernel/debug; exec setpriv --bounding-set=-sys_admin "$@"'
    message = run("unshare", "-m", "sh", "-c", script, "sh", PROF, "sched", "record", "true", status=1).err
    assert "bind-mount" in message and "as root" not in message
