"""Only the idle loop is idle. Interrupts, softirqs and tasks outside the pid namespace also have pid 0."""

import json
import os
import re

import pytest

from perfdata import Recording
from support import PROF, counts, needs_root, prof, run

IN_PID_NAMESPACE = ["unshare", "--pid", "--fork", "--mount-proc"]
# An idle CPU spends nearly all of its time in one of these.
HALT_FUNCTIONS = re.compile(r".*safe_halt|default_idle.*|cpuidle_enter_state|intel_idle|poll_idle|cpu_do_idle")


def get_rows(done):
    return json.loads(done.out.splitlines()[-1])


@pytest.fixture
def pid_namespace():
    if run(*IN_PID_NAMESPACE, "true", status=None).returncode:
        pytest.skip("cannot make a pid namespace")
    return IN_PID_NAMESPACE


@needs_root
@pytest.mark.timed
def test_top_shows_the_work_of_the_idle_task_but_not_its_loop():
    """Each switch away from the idle task is a sample with pid 0 in the scheduler."""
    options = ["-a", "-n", "-E", 1000, "-d", 60, "-s", "comm,sym", "--format", "json"]
    sleeps = ["sh", "-c", "for i in $(seq 100); do sleep 0.002; done"]
    rows = get_rows(prof("top", "-e", "cs", "-c", 1, *options, *sleeps))
    assert sum(row["sample"] for row in rows if row["comm"] == "swapper") > 0
    rows = get_rows(prof("top", "-e", "cpu-clock", *options, "sleep", 0.5))
    assert not [row for row in rows if row["comm"] == "swapper" and HALT_FUNCTIONS.fullmatch(row["symbol"])]
    assert float(re.search(r"idle: *([\d.]+)%", prof("top", "-a", "-e", "cpu-clock", "sleep", 0.5).out)[1]) > 0


@needs_root
def test_tasks_outside_the_pid_namespace_are_not_idle(pid_namespace, background):
    cpu = max(os.sched_getaffinity(0))
    background("taskset", "-c", cpu, "dd", "if=/dev/zero", "of=/dev/null", "bs=1M")
    top = [*pid_namespace, PROF, "top", "-C", cpu, "-e", "cpu-clock", "-d", 60, "-s", "comm,dso"]
    text = run(*top, "sleep", 0.5).out
    assert float(re.search(r"idle: *([\d.]+)%", text)[1]) < 5
    assert re.search(r"%  \[idle\+external\] +\[kernel\]", text) and "swapper" not in text


def test_sideband_of_external_tasks_is_not_applied_to_pid_0(calls):
    recording = Recording()
    recording.event()
    recording.comm(0, "[idle+external]")
    calls.map_into(recording, 0, "one-of-many", time=5)
    recording.fork(0, 0, 6)
    recording.exit(0, 7)
    recording.sample(10, tid=0, ip=calls["leaf"])
    recording.write()
    assert counts("comm,dso") == {("[idle+external]", "[unknown]"): 1}
