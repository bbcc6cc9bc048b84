"""Scheduler traces from a child pid namespace, where tracepoint fields and samples have different ids."""

import json

import pytest

from perfdata import MS, SECOND
from schedtrace import Trace
from simulation import Simulation
from support import PROF, counts, needs, needs_root, prof, run, table, thread_ids

T = 5000 * SECOND
UNSHARE = ("unshare", "--pid", "--fork", "--mount-proc")


def get_columns(command, *fields):
    return [tuple(row[name] for name in fields) for row in table("sched", *command.split())]


@pytest.fixture
def namespace_trace():
    """Local task 2 starts its thread 3. The host's kthreadd, whose global tid is 2, runs in between."""
    trace = Trace()
    trace.names.update({16462: "app", 16463: "worker", 2: "kthreadd"})
    trace.local_tids, trace.pids[16463] = {16462: 2, 16463: 3}, 16462
    trace.comm(2, "app")
    trace.wake(T, 16462, interrupt=True)
    trace.switch(T + 1 * MS, 0, "R", 16462)
    trace.fork(3, 2, T + 2 * MS, pid=2)
    trace.comm(3, "worker", T + 2 * MS, pid=2)
    trace.spawn(T + 2 * MS, 16463, by=16462)
    trace.wake(T + 3 * MS, 2, by=16462)
    trace.switch(T + 4 * MS, 16462, "S", 2)
    trace.switch(T + 6 * MS, 2, "S", 16463)
    trace.wake(T + 9 * MS, 16462, by=16463)
    trace.switch(T + 11 * MS, 16463, "X", 16462)
    trace.switch(T + 13 * MS, 16462, "S", 0)
    trace.write()


def test_latency_has_one_row_for_each_task_under_its_local_tid(namespace_trace):
    assert get_columns("latency -p -s total", "comm", "tid", "total_delay_ns", "runtime_ns") == [
        ("worker", 3, 4 * MS, 5 * MS),
        ("app", 2, 3 * MS, 5 * MS),
        ("kthreadd", -2, 1 * MS, 2 * MS),
    ]
    assert get_columns("latency --group-by process -s total", "pid", "tasks") == [(2, 2), (-2, 1)]


@pytest.mark.parametrize(
    "option, expected",
    [("-t 2", {"app"}), ("--pid 2", {"app", "worker"}), ("--comm kthreadd", {"kthreadd"}), ("-t 16462", set())],
)
@pytest.mark.parametrize("command", ["latency", "timehist", "why"])
def test_filters_take_local_ids(namespace_trace, command, option, expected):
    assert {comm for (comm,) in get_columns(f"{command} {option}", "comm") if comm} == expected


def test_timehist_has_local_ids_from_a_tasks_first_event(namespace_trace):
    assert get_columns("timehist -w", "tid", "other_tid")[:4] == [(0, 2), (0, 2), (2, 3), (2, -2)]
    text = prof("sched", "timehist", "-n").out
    for label in ("app[2]", "worker[3/2]", "kthreadd[-2]", "next: worker[3]"):
        assert label in text
    assert "1646" not in text
    assert get_columns("timehist -s -t 3", "parent") == [(2,)]


def test_map_has_local_ids(namespace_trace):
    assert get_columns("map", "comm", "tid")[:3] == [("app", 2), ("kthreadd", -2), ("worker", 3)]


def test_replay_selects_by_local_ids(namespace_trace):
    assert "worker:         3)" in prof("sched", "replay", "-r", 1, "-t", 3).out


def test_export_has_local_ids(namespace_trace):
    events = json.loads(prof("export", "--format", "trace", "-o", "-").out)["traceEvents"]
    tracks = {(event["pid"], event["tid"]) for event in events if event["name"] == "Running"}
    assert tracks == {(2, 2), (2, 3), (-2, -2)}


def test_off_cpu_names_local_and_external_tasks(namespace_trace):
    assert counts("comm,tid", "--off-cpu", column="period") == {("app", 2): 5 * MS, ("kthreadd", -2): 7 * MS}
    assert counts("comm", "--off-cpu", "-c", "app", column="period") == {"app": 5 * MS}
    assert counts("comm", "--off-cpu", "--tid", 2, column="period") == {"app": 5 * MS}


def test_script_does_not_show_external_tasks_as_idle(namespace_trace):
    lines = prof("sched", "script", "-F", "comm,tid").out.splitlines()
    assert [line.split() for line in lines[5:8]] == [["app", "2"], [":-2", "-2"], ["worker", "3"]]


@pytest.mark.threaded
def test_simulated_totals_are_under_local_tids():
    trace = Trace()
    trace.local_tids = {tid: 31 - tid for tid in range(1, 21)}
    simulation = Simulation(3, 8, 30, 6000, trace=trace)
    trace.write()
    expected = {
        trace.local_tids.get(tid, -tid): sum(delay.length for delay in delays)
        for tid, delays in simulation.by_task.items()
    }
    assert dict(get_columns("latency -p", "tid", "total_delay_ns")) == expected


@needs_root
@needs("unshare")
class TestLive:
    def test_recording_has_the_tids_that_the_workload_sees(self, schedload):
        tids = thread_ids(run(*UNSHARE, PROF, "sched", "record", "-g", schedload, 0.3, 0, 1, 1).out)
        rows = get_columns("latency -p", "comm", "tid")
        assert {comm: tid for comm, tid in rows if tid > 0 and comm in tids} == tids
        assert {comm for (comm,) in get_columns(f"timehist -t {tids['nap-0']}", "comm")} <= {"nap-0", "schedload"}
        assert "nap-0" in counts("comm", "--off-cpu", "--tid", tids["nap-0"])
        assert "swapper" not in counts("comm", "--off-cpu")
        assert "usleep" in {row["symbol"] for row in table("report", "--off-cpu", "-c", "nap-0")}

    def test_view_of_a_command_selects_by_local_pid(self, schedload):
        command = ("sched", "latency", "--pid", 2, "--format", "json", "--", schedload, 0.2, 0, 1, 0)
        assert {row["comm"] for row in json.loads(run(*UNSHARE, PROF, *command).out)} == {"schedload", "nap-0"}
