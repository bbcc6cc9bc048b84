"""Recordings of selected tasks or CPUs: every reported value is one that the complete trace has too."""

import json
import os
import re

import pytest

from perfdata import MS, SECOND
from schedtrace import Trace
from simulation import Simulation
from support import PROF, body, counts, needs_perf, needs_root, prof, run, table, thread_ids

T = 5000 * SECOND
SWITCH_AND_WAKING = "sched:sched_switch,sched:sched_waking"


def get_delays(*arguments):
    """Maps each tid to its number of delays and their total in nanoseconds."""
    rows = table("sched", "latency", "-p", *arguments)
    return {row["tid"]: (row["switches"], row["total_delay_ns"]) for row in rows}


def get_exported_slices(*names):
    """Returns (tid, start, length) of the exported trace's slices with these names, in nanoseconds."""
    events = json.loads(prof("export", "--format", "trace", "-o", "-").out)["traceEvents"]
    slices = [event for event in events if event["ph"] == "X" and event["name"] in names]
    return {(event["tid"], round(event["ts"] * 1000), round(event["dur"] * 1000)) for event in slices}


@pytest.fixture(params=["command", "attached"])
def task_trace(request):
    trace = Trace()
    trace.select_tasks({1, 2}, is_command=request.param == "command")
    return trace


@pytest.fixture
def daemon_trace(task_trace):
    """Task 1 wakes task 9, which is no target. 9 runs on CPU 1 and sleeps, and 861 ms later it preempts 1."""
    task_trace.wake(T, 9, by=1, target=1)
    task_trace.burst(T + MS, 9, MS, cpu=1)
    task_trace.wake(T + 860 * MS, 9, cpu=1, target=0, interrupt=True)
    task_trace.switch(T + 861 * MS, 1, "R+", 9)
    task_trace.switch(T + 862 * MS, 9, "S", 1)
    task_trace.wake(T + 863 * MS, 2, by=1)
    task_trace.switch(T + 867 * MS, 1, "S", 2)
    task_trace.switch(T + 870 * MS, 2, "S", 9)
    task_trace.switch(T + 871 * MS, 9, "S", 0)
    task_trace.wake(T + 880 * MS, 2, cpu=1, interrupt=True, target=1)
    task_trace.burst(T + 881 * MS, 2, MS, cpu=1)
    task_trace.burst(T + 890 * MS, 2, MS, cpu=1)
    task_trace.write()


def test_latency_has_only_the_delays_of_targets(daemon_trace):
    assert get_delays() == {1: (0, 0), 2: (1, 4 * MS)}
    assert "INFO: only selected tasks were recorded" in prof("sched", "latency").out


def test_why_has_only_the_delays_of_targets_and_no_idle_time(daemon_trace):
    total = next(row for row in table("sched", "why") if row["rank"] == 0)
    assert (total["delay_ns"], total["idle_elsewhere_ns"]) == (4 * MS, 0)


def test_why_blames_no_task_after_a_migration_that_was_not_recorded(task_trace):
    for step in range(3):
        task_trace.switch(T + step * MS, 1, "R", 9, cpu=1)
    task_trace.switch(T + 3 * MS, 2, "R", 9)
    task_trace.migrate(T + 4 * MS, 2, 1)
    task_trace.switch(T + 8 * MS, 1, "S", 2, cpu=1)
    rows = table("sched", "why", "-t", 2, "-i", task_trace.write())
    assert {(row["culprit_comm"], row["caused_ns"]) for row in rows} == {("<unknown>", 5 * MS)}


def test_export_has_only_the_delays_and_runs_of_targets(daemon_trace):
    assert get_exported_slices("Waiting for a CPU", "Preempted") == {(2, T + 863 * MS, 4 * MS)}
    assert get_exported_slices("Running") == {(2, T + 867 * MS, 3 * MS)}


def test_timehist_reports_no_idle_time(daemon_trace):
    assert "The idle task was not recorded" in prof("sched", "timehist", "-s").out


def test_map_does_not_keep_an_unrecorded_task_on_its_cpu(daemon_trace):
    assert [line[:10] for line in body(prof("sched", "map").out)][-1] == "      *.  "


def test_replay_refuses_unknown_cpu_times(daemon_trace):
    assert "prof sched record" in prof("sched", "replay", status=1).err


def test_replay_takes_cpu_times_from_runtime_events_and_omits_other_tasks(task_trace):
    for start in (0, 10 * MS, 20 * MS):
        task_trace.runtime(T + start + 4 * MS, 1, 4 * MS)
        task_trace.switch(T + start + 4 * MS, 1, "S", 9)
    out = prof("sched", "replay", "-r", 1, "-i", task_trace.write()).out
    assert re.findall(r"(task\d+):", out) == ["task1"]
    assert "recorded cpu 12.000 ms" in out


@pytest.mark.parametrize("command", ["sched latency", "sched why", "report --off-cpu"])
def test_no_measurable_value_is_an_error(task_trace, command):
    for start in (0, SECOND, 2 * SECOND):
        task_trace.wake(T + start, 1, interrupt=True)
        task_trace.burst(T + start + MS, 1, MS)
    done = prof(*command.split(), "-i", task_trace.write(), status=1)
    assert "prof sched record" in done.err
    assert not done.out


def test_held_wakeup_opens_no_delay_if_a_later_wakeup_can_be_missing(task_trace):
    task_trace.switch(T, 2, "R", 1)
    task_trace.wake(T + MS, 1, by=1, interrupt=True)
    task_trace.switch(T + 2 * MS, 1, "S", 2)
    task_trace.switch(T + 3 * MS, 2, "S", 0)
    task_trace.switch(T + 799 * MS, 0, "R", 2)
    task_trace.wake(T + 800 * MS, 1, cpu=1, by=9)
    task_trace.switch(T + 801 * MS, 2, "S", 1)
    task_trace.write()
    assert get_delays() == {1: (0, 0), 2: (1, 2 * MS)}


def test_target_has_no_delay_or_sleep_after_its_exit(task_trace):
    task_trace.wake(T, 2, by=1)
    task_trace.switch(T + MS, 1, "S", 2)
    task_trace.wake(T + 2 * MS, 1, by=2)
    task_trace.switch(T + 3 * MS, 2, "S", 0)
    task_trace.exit(2, T + 5 * MS)
    task_trace.switch(T + 6 * MS, 1, "R", 9)
    task_trace.wake(T + 7 * MS, 2, by=1)
    task_trace.switch(T + 900 * MS, 1, "R", 2)
    task_trace.write()
    assert get_delays() == {1: (0, 0), 2: (1, MS)}
    assert counts("tid", "--off-cpu", column="period") == {1: MS}


def test_task_whose_switches_the_kernel_drops_has_no_delay():
    trace = Trace()
    trace.wake(T, 9)
    trace.switch(T + 500 * MS, 0, "R", 9)
    trace.wake(T + 501 * MS, 1)
    trace.burst(T + 502 * MS, 1, MS)
    trace.write()
    assert get_delays() == {1: (1, MS), 9: (0, 0)}


@pytest.mark.parametrize("option, expected", [("--control=fd:3", (1, 3 * MS)), ("-q", (2, 903 * MS))])
def test_no_delay_spans_a_time_in_which_events_may_have_been_disabled(option, expected):
    trace = Trace()
    trace.features[11] = trace.pack("I", 3) + b"".join(map(trace.string, ("prof", "record", option)))
    trace.switch(T, 1, "R", 2)
    trace.switch(T + 900 * MS, 2, "R", 1)
    trace.switch(T + 901 * MS, 1, "R", 2)
    trace.switch(T + 904 * MS, 2, "S", 1)
    trace.write()
    assert get_delays()[1] == expected


@pytest.fixture
def cpu_trace():
    """CPU 0 of two. Task 1 waits there for 3 ms, and then task 2 is preempted."""
    trace = Trace()
    trace.select_cpu(0, online_cpu_count=2)
    trace.switch(T, 0, "R", 2)
    trace.wake(T + MS, 1, by=2)
    trace.switch(T + 4 * MS, 2, "R", 1)
    return trace


def test_delay_on_a_recorded_cpu_counts(cpu_trace):
    cpu_trace.switch(T + 6 * MS, 1, "S", 2)
    cpu_trace.write()
    assert get_delays() == {1: (1, 3 * MS), 2: (1, 2 * MS)}
    assert "INFO: only selected CPUs were recorded" in prof("sched", "latency").out


@pytest.mark.parametrize("evidence", ["idle", "wakeup", "migration"])
def test_task_that_ran_on_an_unrecorded_cpu_has_no_delay(cpu_trace, evidence):
    if evidence == "idle":
        cpu_trace.switch(T + 6 * MS, 1, "S", 0)
    elif evidence == "wakeup":
        cpu_trace.wake(T + 800 * MS, 2, by=1, target=1)
    else:
        cpu_trace.migrate(T + 800 * MS, 2, 0, source=1)
    cpu_trace.switch(T + 801 * MS, 0 if evidence == "idle" else 1, "R", 2)
    cpu_trace.switch(T + 802 * MS, 2, "S", 0)
    cpu_trace.write()
    assert get_delays() == {1: (1, 3 * MS), 2: (0, 0)}
    last_run = table("sched", "timehist", "-t", 2)[-1]
    assert (last_run["wait_ns"], last_run["delay_ns"], last_run["run_ns"]) == (0, 0, MS)


def test_sleep_counts_only_if_the_task_stayed_on_the_recorded_cpu(cpu_trace):
    cpu_trace.switch(T + 5 * MS, 1, "S", 2)
    cpu_trace.wake(T + 7 * MS, 1, by=2, target=0)
    cpu_trace.switch(T + 8 * MS, 2, "S", 1)
    cpu_trace.wake(T + 800 * MS, 2, by=1, target=1)
    cpu_trace.write()
    assert counts("tid", "--off-cpu", column="period") == {1: 2 * MS}


def test_selected_cpus_without_migration_events_have_no_delay(cpu_trace):
    cpu_trace.events.remove(cpu_trace.by_name["migrate_task"])
    cpu_trace.switch(T + 6 * MS, 1, "S", 2)
    assert "prof sched record" in prof("sched", "latency", "-i", cpu_trace.write(), status=1).err


@pytest.mark.threaded
@pytest.mark.parametrize("is_command", [True, False])
@pytest.mark.parametrize("shape", [(1, 1, 8, 4000), (2, 2, 6, 4000), (3, 8, 12, 8000)], ids=str)
def test_simulated_recording_of_selected_tasks_has_only_true_delays_and_runs(shape, is_command):
    trace = Trace()
    trace.select_tasks({1, 2, 3, 4}, is_command)
    simulation = Simulation(*shape, trace=trace)
    trace.write()
    reported = get_exported_slices("Waiting for a CPU", "Preempted")
    assert len(reported) > 10
    assert reported <= {(delay.tid, delay.start, delay.length) for delay in simulation.delays}
    assert sum(total for _, total in get_delays().values()) == sum(length for _, _, length in reported)

    fields = ("wait_ns", "delay_ns", "run_ns")
    true_runs = {time: (wait, delay, length) for time, _, _, wait, delay, length, *_ in simulation.runs}
    for row in table("sched", "timehist"):
        for name, expected in zip(fields, true_runs[row["time_ns"]], strict=True):
            assert row[name] in (0, expected)


@needs_root
class TestLive:
    @pytest.fixture
    def pinned_pair(self, schedload):
        return ("taskset", "-c", max(os.sched_getaffinity(0)), schedload, 0.3, 0, 2, 1)

    def test_command_has_the_delays_of_a_system_wide_trace(self, pinned_pair):
        inner = (PROF, "record", "-o", "task.data", "-e", SWITCH_AND_WAKING, "--", *pinned_pair)
        tids = thread_ids(prof("sched", "record", "-m", "32M", "--", *inner).out)
        complete = {row["tid"]: row for row in table("sched", "latency", "-p")}
        partial = table("sched", "latency", "-p", "-i", "task.data")
        assert {row["comm"] for row in partial} <= {*tids, "schedload"}
        assert sum(row["switches"] for row in partial) > 0
        for row in partial:
            if row["comm"] in tids:
                assert row["switches"] <= complete[row["tid"]]["switches"]
                assert row["total_delay_ns"] <= 1.05 * complete[row["tid"]]["total_delay_ns"] + MS

    @pytest.mark.parametrize("recorder", [PROF, pytest.param("perf", marks=needs_perf)], ids=["prof", "perf"])
    def test_attached_recording_has_rows_only_for_its_process(self, recorder, schedload, background):
        pid = background("taskset", "-c", max(os.sched_getaffinity(0)), schedload, 60, 0, 1, 1).pid
        run(recorder, "record", "-o", "perf.data", "-e", SWITCH_AND_WAKING, "-p", pid, "--", "sleep", 0.5)
        done = prof("sched", "latency", "-p", "--format", "json")
        assert {str(row["tid"]) for row in json.loads(done.out)} <= set(os.listdir(f"/proc/{pid}/task"))
        assert "only selected tasks were recorded" in done.err

    @pytest.mark.skipif(os.sysconf("SC_NPROCESSORS_ONLN") < 2, reason="one CPU is the whole system")
    def test_recording_of_one_cpu_measures_the_tasks_pinned_to_it(self, pinned_pair):
        tids = thread_ids(prof("sched", "record", "-C", pinned_pair[2], "--", *pinned_pair).out)
        assert "only selected CPUs were recorded" in prof("sched", "latency").out
        assert get_delays()[tids["pong-0"]][0] > 0

    def test_sampled_switches_are_an_error(self):
        prof("record", "-a", "-c", 10, "-e", SWITCH_AND_WAKING, "true")
        assert "-F or -c. Use 'prof sched record'" in prof("sched", "latency", status=1).err
