"""What is left when the recorder is killed, or the file is cut or cannot grow."""

import os
import random
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import PROF, counts, latency, needs_perf, needs_root, nr_records, prof, retried, run, wait_until


def kill_all(tool):
    os.killpg(tool.pid, signal.SIGKILL)
    tool.wait()


def samples_for_perf(path="perf.data"):
    return len(run("perf", "script", "-i", path, "-F", "time", "-G").out.split())


@needs_perf
@pytest.mark.parametrize("options", [[], ["-g"], ["-z"]])
@retried
def test_a_killed_recorder_loses_less_than_a_second(background, split, options):
    tool = background(PROF, "record", "-F", 1000, *options, split, 60, 1, start_new_session=True)
    wait_until(lambda: os.path.exists("perf.data") and nr_records("SAMPLE") > 300)
    killed_at = time.monotonic()
    kill_all(tool)
    done = prof("script", "-F", "time", "-G")
    assert killed_at - float(done.out.split()[-1].strip(":")) < 1 and "was not finished" in done.err
    assert samples_for_perf() == nr_records("SAMPLE") and "heavy" in counts("sym")


@needs_perf
@needs_root
def test_a_trace_is_whole_at_any_moment(background, schedload):
    chance = random.Random(1)
    for _ in range(6):
        Path("perf.data").unlink(missing_ok=True)
        tool = background(PROF, "sched", "record", "-m", 4, schedload, 60, 2, 2, 1, start_new_session=True)
        wait_until(lambda: os.path.exists("perf.data") and nr_records("SAMPLE") > 100)
        assert latency()
        time.sleep(chance.random() / 20)
        kill_all(tool)
        assert latency() and samples_for_perf() == nr_records("SAMPLE")


@needs_root
def test_a_trace_that_was_cut_keeps_its_formats(schedload):
    prof("sched", "record", schedload, 0.3, 2, 2, 1)
    data = Path("perf.data").read_bytes()
    start, size = (int.from_bytes(data[at : at + 8], "little") for at in (40, 48))
    Path("perf.data").write_bytes(data[: start + size - 100])
    done = prof("sched", "latency", status=1)
    assert "TOTAL" in done.out and "cut short" in done.err


@needs_perf
def test_what_a_killed_perf_left(background, split):
    tool = background("perf", "record", "-o", "perf.data", "-m", 2, split, 60, 1, start_new_session=True)
    wait_until(lambda: os.path.exists("perf.data") and os.path.getsize("perf.data") > 30_000)
    kill_all(tool)
    done = prof("report")
    assert "heavy" in done.out and "build ids and tracepoint formats" in done.err


@needs_root
@needs_perf
@pytest.mark.parametrize("options", ["", "-g"])
def test_a_full_disk(split, options):
    os.mkdir("disk")
    script = f"""mount -t tmpfs -o size=64k none disk || exit 77
        $PROF record -m 64 {options} -o disk/perf.data sh -c '{split} 1.5 1; echo survived'
        status=$?; cp disk/* .; exit $status"""
    done = run("unshare", "-m", "sh", "-c", script, env={**os.environ, "PROF": PROF}, status=None)
    if done.returncode == 77 or "unshare:" in done.err:
        pytest.skip("no file system can be mounted")
    assert (done.returncode, done.out) == (1, "survived\n") and "No space left" in done.err
    assert samples_for_perf() == nr_records("SAMPLE")


@needs_root
def test_kept_and_lost_add_up(known_work):
    done = prof("record", "-m", 1, "-e", "syscalls:sys_enter_getppid", known_work, "calls", 300_000)
    lost = int(re.search(r"Total Lost Samples: (\d+)", prof("report").out)[1])
    # The count of lost records may include the command's exit.
    assert lost and 0 <= nr_records("SAMPLE") + lost - 300_000 <= 1 and str(lost) in done.err


@retried
def test_two_recorders_share_what_an_ordinary_user_may_lock(as_nobody, scratch, split):
    from_first = f"{scratch}/prof record -o second {split} 0.2 1"
    done = as_nobody("record", "-F", 20000, "sh", "-c", from_first, before=["prlimit", "--memlock=262144"])
    assert "little memory may be locked" in done.err and "heavy" in counts("sym", "-f", "-i", "second")


def test_a_file_that_shrinks_while_it_is_read(background, split):
    prof("record", "-N", split, 0.2, 1)
    data = Path("perf.data").read_bytes()
    start, size = (int.from_bytes(data[at : at + 8], "little") for at in (40, 48))
    Path("perf.data").write_bytes(data[:48] + bytes(8) + data[56:start] + data[start : start + size] * 1500)
    tool = background(PROF, "script", stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    tool.stdout.readline()
    os.truncate("perf.data", 100)
    assert b"shrank" in tool.communicate()[1] and tool.returncode == 1
