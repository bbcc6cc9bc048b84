"""Every command, when the reader of its output has gone."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest

from perfdata import MS, SECOND, Recording
from schedtrace import Trace
from support import PROF, needs_root, shell


@pytest.fixture(autouse=True)
def recordings(split):
    for path, function in (("perf.data.old", "light"), ("perf.data", "heavy")):
        recording = Recording()
        recording.event()
        split.map_into(recording, 1)
        for index in range(200):
            recording.sample(SECOND + index, 1, split[function])
        recording.write(path)
    trace = Trace()
    trace.wake(MS, 2, 1)
    trace.burst(3 * MS, 2, MS)
    trace.write("sched.data")


def run_with_closed_reader(command, closes_stderr=False):
    read_fd, write_fd = os.pipe()
    os.close(read_fd)
    with open(write_fd, "wb") as pipe:
        stderr = pipe if closes_stderr else subprocess.PIPE
        return subprocess.run(
            [PROF, *shlex.split(command)], stdin=subprocess.DEVNULL, stdout=pipe, stderr=stderr, timeout=60
        )


@pytest.mark.parametrize("closes_stderr", [False, True])
@pytest.mark.parametrize(
    "command",
    [
        *("report", "report --stats", "report --format json", "report -s cpu", "script", "annotate", "diff"),
        *("evlist", "buildid-list", "flamegraph -o -", "export --format pprof", "export --format trace -i sched.data"),
        *(f"sched {name} -i sched.data" for name in ("latency", "why", "map", "timehist", "script", "replay")),
        *("list", "version", "help", "report -h", "complete -- re"),
        *("record -o - true", "record -g -o - true", "record -o /dev/stdout true", "top -d 0.1 -- sleep 60"),
        *("stat --log-fd 1 true", "stat -o /dev/stdout true", "stat -I 50 --log-fd 1 sleep 60"),
        *(pytest.param(text, marks=needs_root) for text in ("record -o -", "sched record -o - true", "sched top")),
    ],
)
def test_status_is_0_without_an_error_message(command, closes_stderr):
    done = run_with_closed_reader(command, closes_stderr)
    assert done.returncode == 0 and b"Broken pipe" not in (done.stderr or b"")


@pytest.mark.parametrize(
    ("command", "expected_status"),
    [
        ("diff --fail-above 1", 1),
        ("diff --fail-above 1 --format csv", 1),
        ("sched latency -i sched.data --fail-above max=1ms", 1),
        ("sched latency -i sched.data --fail-above max=1s", 0),
        ("report -i missing", 1),
        ("report --no-such-option", 2),
        ("record -o - sh -c 'exit 3'", 3),
        ("stat sh -c 'exit 3'", 3),
    ],
)
def test_other_statuses_are_kept(command, expected_status):
    assert run_with_closed_reader(command, closes_stderr=True).returncode == expected_status


@pytest.mark.parametrize("options", ["", "-g"])
def test_recorded_command_runs_to_its_end(split, options):
    done = shell(f"$PROF record {options} -o - sh -c '{split} 0.7 1; touch finished' | head -c 8")
    assert done.out == "PERFILE2" and "Broken pipe" not in done.err and Path("finished").exists()
