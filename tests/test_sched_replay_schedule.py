"""A replay reproduces the schedule. Where possible, the evidence is a trace of the replay itself."""

import os
import re
import resource

import pytest

from perfdata import MS, SECOND
from schedtrace import Trace
from support import PROF, compile, needs_root, prof, record_schedule, table

T = 5000 * SECOND
US = 1000
CPUS = sorted(os.sched_getaffinity(0))
needs_two_cpus = pytest.mark.skipif(len(CPUS) < 2, reason="it needs two CPUs")


@pytest.fixture(scope="module")
def schedshapes(scratch):
    return compile(scratch / "schedshapes", "schedshapes.c", "-O2")


def trace_replay(*arguments):
    """Replays perf.data once, and returns timehist's rows for the threads of the tasks, with their wakeups."""
    pid = record_schedule(PROF, "sched", "replay", "-r", 1, *arguments, options=("-o", "replay.data", "-m", "32M"))
    rows = table("sched", "timehist", "-i", "replay.data", "-w", "-p", pid)
    return [row for row in rows if row["pid"] == int(pid) and not row["comm"].startswith("prof")]


def get_longest_run(rows, comm):
    return max((row for row in rows if row["comm"] == comm and row["run_ns"]), key=lambda row: row["run_ns"])


def write_ping_pong(round_count):
    """Task 2 preempts task 1 at each wakeup, so its replies find task 1 runnable and leave no event."""
    trace, cpu = Trace(), CPUS[-1]
    trace.switch(T, 0, "R", 1, cpu)
    for time in range(T, T + round_count * 40 * US, 40 * US):
        trace.wake(time + 20 * US, 2, by=1, cpu=cpu)
        trace.switch(time + 20 * US, 1, "R", 2, cpu)
        trace.switch(time + 40 * US, 2, "S", 1, cpu)
    trace.write()


@pytest.mark.threaded
@pytest.mark.parametrize("options", [(), ("--any-cpu",)], ids=["default", "any-cpu"])
def test_replies_without_events_keep_a_ping_pong_alternating(options):
    write_ping_pong(2000)

    def disable_wakeup_preemption():
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
        os.sched_setaffinity(0, CPUS[-1:])

    (result,) = table("sched", "replay", "-r", 1, *options, preexec_fn=disable_wakeup_preemption)
    assert result["switches"] == pytest.approx(4000, rel=0.1)


def test_inferred_replies_are_not_counted_as_recorded_events():
    write_ping_pong(10)
    assert re.findall(r"nr_(?:sleep|wakeup)_events: +(\d+)", prof("sched", "replay", "-r", 1).out) == ["10", "10"]


def write_forks(child_count):
    trace, cpu = Trace(), CPUS[-1]
    trace.switch(T, 0, "R", 1, cpu)
    for number in range(child_count):
        time, child = T + number * MS, 100 + number
        trace.spawn(time + 500 * US, child, by=1, cpu=cpu)
        trace.switch(time + 510 * US, 1, "S", child, cpu)
        trace.wake(time + 990 * US, 1, by=child, cpu=cpu)
        trace.switch(time + MS, child, "Z", 1, cpu)
    trace.write()


@needs_root
@pytest.mark.threaded
def test_thread_is_created_by_its_parent_at_the_fork():
    write_forks(50)
    rows = trace_replay()
    parent_tid = get_longest_run(rows, "task1")["tid"]
    summary = table("sched", "timehist", "-s", "-i", "replay.data")
    child_tids = {row["tid"] for row in summary if row["parent"] == parent_tid}
    assert len(child_tids) == 50
    creation_times = {}
    for row in rows:
        if row["type"] == "wakeup" and row["tid"] == parent_tid and row["other_tid"] in child_tids:
            creation_times.setdefault(row["other_tid"], row["time_ns"])
    assert max(creation_times.values()) - min(creation_times.values()) > 0.8 * 49 * MS


@pytest.mark.unsanitized
def test_threads_of_exited_tasks_do_not_accumulate():
    write_forks(1500)

    def limit_address_space():
        resource.setrlimit(resource.RLIMIT_AS, (200 << 20, 200 << 20))

    assert len(table("sched", "replay", "--jobs", 1, "-r", 1, preexec_fn=limit_address_space)) == 1


@needs_root
@needs_two_cpus
@pytest.mark.parametrize("is_woken_by_task", [True, False])
def test_thread_follows_its_task_to_another_cpu(is_woken_by_task):
    first, second = CPUS[0], CPUS[-1]
    trace = Trace()
    trace.burst(T, 1, 20 * MS, first)
    trace.switch(T + 20 * MS, 0, "R", 2, first)
    trace.wake(T + 50 * MS, 1, by=2, cpu=first, interrupt=not is_woken_by_task)
    trace.switch(T + 51 * MS, 2, "S", 0, first)
    trace.burst(T + 51 * MS, 1, 60 * MS, second)
    trace.write()
    tid = get_longest_run(trace_replay(), "task1")["tid"]
    rows = table("sched", "latency", "--group-by", "cpu", "-t", tid, "-i", "replay.data")
    runtimes = {row["cpu"]: row["runtime_ns"] for row in rows}
    assert runtimes[second] / (runtimes[first] + runtimes[second]) == pytest.approx(0.75, abs=0.1)


@needs_root
def test_thread_has_its_tasks_nice_value():
    trace = Trace()
    trace.priorities[2] = 125
    trace.burst(T, 1, 5 * MS)
    trace.burst(T + 5 * MS, 2, 5 * MS)
    trace.write()
    priorities = {row["comm"]: row["prio"] for row in trace_replay() if row["type"] == "switch"}
    assert priorities["task2"] == priorities["task1"] + 5


def test_wakeup_is_timed_by_the_runtime_event_that_follows_it():
    """Task 1 is charged 30 ms from before its switch-in, so it wakes task 2 after 40 ms of its CPU clock."""
    trace = Trace()
    trace.switch(T, 0, "R", 1, CPUS[0])
    trace.wake(T + 10 * MS, 2, by=1, cpu=CPUS[0])
    trace.runtime(T + 10 * MS, 1, 40 * MS, CPUS[0])
    trace.switch(T + 10 * MS, 1, "S", 0, CPUS[0])
    trace.burst(T + 10 * MS, 2, 40 * MS, CPUS[-1])
    (result,) = table("sched", "replay", "-r", 1, "-i", trace.write())
    assert result["wall_ns"] > 79 * MS


@needs_root
@pytest.mark.timed
@pytest.mark.unsanitized
@pytest.mark.parametrize("workload", [("pingpong", 10000), ("forks", 1000)], ids=["ping-pong", "forks"])
def test_live_replay_has_the_recorded_switches_and_delay(schedshapes, workload):
    moved = ("taskset", "-c", CPUS[0], "taskset", "-c", CPUS[-1], schedshapes, *workload)
    record_schedule(*moved, options=("-m", "32M"))
    (recorded,) = table("sched", "latency", "--comm", "schedshapes")

    trace_replay("--comm", "schedshapes")
    (traced,) = table("sched", "latency", "--comm", "schedshapes", "-i", "replay.data")
    assert traced["tasks"] == recorded["tasks"]
    assert traced["switches"] == pytest.approx(recorded["switches"], rel=0.1)

    # Other load on the machine only adds delay.
    min_delay = min(result["delay_ns"] for result in table("sched", "replay", "-r", 5, "--comm", "schedshapes"))
    assert min_delay <= 1.25 * recorded["total_delay_ns"] + 5 * US * recorded["switches"]
