import os
import random

import pytest

from perfdata import MS, SECOND, Recording
from schedtrace import OLD_STATES, Trace
from support import latency, needs_root, prof, retried, shell, table

T = 5000 * SECOND  # past 2^32 nanoseconds, and past 2^32 microseconds

FORMS = {
    "new": {},
    "dynamic names": {"dynamic_names": True},
    "4-byte long": {"long_size": 4},
    "old states": {"states": OLD_STATES},
    "big-endian 32-bit": {"order": ">", "long_size": 4, "dynamic_names": True},
}


@pytest.fixture(params=FORMS)
def trace(request):
    return Trace(**FORMS[request.param])


def delays(trace, *arguments):
    """Maps each tid to its number of delays and their total in milliseconds."""
    rows = table("sched", "latency", "-p", "-i", trace.write(), *arguments)
    return {row["tid"]: (row["switches"], row["total_delay_ns"] / MS) for row in rows}


def test_the_table_has_perfs_layout(trace):
    trace.wake(T, 7)
    trace.burst(T + 2 * MS, 7, 5 * SECOND)
    trace.wake(T + 6 * SECOND, 7)
    trace.burst(T + 11 * SECOND, 7, MS)
    assert prof("sched", "latency", "-i", trace.write()).out.splitlines() == [
        "",
        " " + "-" * 139,
        "  Task                  |   Runtime ms  | Switches | Avg delay ms    | Max delay ms    |"
        " Max delay start           | Max delay end          |",
        " " + "-" * 139,
        "  task7:7               |   5001.000 ms |        2 | avg:2501.000 ms | max:5000.000 ms |"
        " max start:  5006.000000 s | max end:  5011.000000 s",
        " " + "-" * 113,
        "  TOTAL:                |   5001.000 ms |        2 |",
        " " + "-" * 51,
        "",
    ]


@pytest.mark.parametrize(
    "state, expected", [("R", (1, 3)), ("R+", (1, 3)), ("S", (0, 0)), ("D", (0, 0)), ("P", (0, 0))]
)
def test_only_a_runnable_task_waits_after_a_switch(trace, state, expected):
    trace.switch(T, 1, state, 2)
    trace.switch(T + 3 * MS, 2, "S", 1)
    assert delays(trace) == {1: expected, 2: (0, 0)}


@pytest.mark.parametrize("kinds", [["waking"], ["wakeup"], ["waking", "wakeup"], ["wakeup_new"]])
def test_the_first_wakeup_opens_the_delay(trace, kinds):
    for number, kind in enumerate(kinds):
        trace.wake(T + number * MS, 1, kind=kind)
    trace.burst(T + 4 * MS, 1, MS)
    assert delays(trace) == {1: (1, 4)}


@pytest.mark.parametrize("second_wakeup, delay", [(None, 5), (6, 1)])
def test_a_wakeup_on_the_cpu_is_held(trace, second_wakeup, delay):
    trace.switch(T, 0, "R", 1)
    trace.wake(T + MS, 1, cpu=1)
    trace.switch(T + 2 * MS, 1, "S", 0)
    if second_wakeup:
        trace.wake(T + second_wakeup * MS, 1)
    trace.burst(T + 7 * MS, 1, MS)
    trace.burst(T + 20 * MS, 1, MS)
    assert delays(trace) == {1: (1, delay)}


def test_a_missed_switch_makes_no_delay(trace):
    trace.burst(T, 1, MS)
    trace.wake(T + 2 * MS, 1)
    trace.switch(T + 3 * MS, 1, "S", 0)
    trace.burst(T + 900 * MS, 1, MS)
    assert delays(trace) == {1: (0, 0)}


def test_a_delay_runs_through_a_migration(trace):
    trace.switch(T, 1, "R", 2)
    trace.migrate(T + MS, 1, 1)
    trace.burst(T + 3 * MS, 1, MS, cpu=1)
    assert delays(trace)[1] == (1, 3)
    assert table("sched", "latency")[0]["migrations"] == 1


def test_no_delay_spans_lost_records(trace):
    trace.wake(T, 1)
    trace.wake(T, 2)
    trace.wake(T, 3)
    trace.burst(T + 400 * MS, 3, MS, cpu=1)  # CPU 0 has not yet told of its loss
    trace.lost(50, T + 500 * MS)
    trace.burst(T + 600 * MS, 1, MS)
    trace.wake(T + 700 * MS, 2)
    trace.burst(T + 701 * MS, 2, MS)
    assert delays(trace) == {1: (0, 0), 2: (1, 1), 3: (0, 0)}
    done = prof("sched", "latency")
    assert "INFO: 3 delays set aside" in done.out and "lost 50 samples" in done.err


def test_runtime_goes_to_the_named_task_or_comes_from_switches(trace):
    trace.switch(T, 0, "R", 1)
    trace.switch(T, 0, "R", 2, cpu=1)
    trace.runtime(T + 3 * MS, 1, 2 * MS, cpu=1, current=2)
    trace.switch(T + 9 * MS, 1, "S", 0)
    trace.switch(T + 9 * MS, 2, "S", 0, cpu=1)
    assert {task: row[0] for task, row in latency("-i", trace.write()).items()} == {"task1:1": 2, "task2:2": 9}
    assert {task: row[0] for task, row in latency("-C", 0).items()} == {"task1:1": 2}


def test_idle_is_tid_0_whatever_the_names(trace):
    trace.names = {0: "busy", 5: "swapper"}
    trace.wake(T, 5)
    trace.burst(T + MS, 5, MS)
    assert list(latency("-i", trace.write())) == ["swapper:5"]


@pytest.mark.parametrize("last_state", ["X", "Z", "S"])
def test_a_reused_tid_is_a_new_task(trace, last_state):
    trace.names[9] = "first"
    trace.burst(T, 9, MS, state=last_state)
    trace.names[9] = "second"
    if last_state == "S":
        trace.spawn(T + 5 * MS, 9, by=0)
    else:
        trace.wake(T + 5 * MS, 9)
    trace.burst(T + 7 * MS, 9, 3 * MS)
    assert {task: row[:3] for task, row in latency("-i", trace.write()).items()} == {
        "first:9": (1, 0, 0),
        "second:9": (3, 1, 2),
    }


@pytest.fixture
def three_tasks():
    trace = Trace()
    trace.names = {1: "pool", 2: "pool", 4194303: "a b|\033"}
    plan = [(1, 1, 30, 0), (1, 1, 1, 0), (1, 1, 1, 0), (2, 9, 2, 1), (4194303, 5, 20, 1), (4194303, 5, 1, 1)]
    for number, (tid, delay, length, cpu) in enumerate(plan):
        trace.wake(T + number * SECOND, tid, target=cpu)
        trace.burst(T + number * SECOND + delay * MS, tid, length * MS, cpu)
    trace.write()


def test_tasks_of_one_name_merge(three_tasks):
    assert latency() == {
        "a b.\\x1b:4194303": (21, 2, 5, 5, 5004, 5004.005),
        "pool:(2)": (34, 4, 3, 9, 5003, 5003.009),
    }


@pytest.mark.parametrize("keys, first", [("avg", 2), ("max", 2), ("switch", 1), ("runtime", 1), ("pid", 4194303)])
def test_sort_keys(three_tasks, keys, first):
    assert next(iter(latency("-p", "-s", keys))).endswith(f":{first}")


def test_cpus_select_by_where_a_task_ran(three_tasks):
    assert list(latency("-C", 0)) == ["pool:1"] and latency("-C", 1)["pool:2"][1:3] == (1, 9)
    assert latency("-C", "0-1") == latency()


def test_the_input_may_be_named_before_the_subcommand_or_piped(three_tasks):
    expected = prof("sched", "latency").out
    assert prof("sched", "-i", "perf.data", "lat").out == expected
    assert shell("cat perf.data | $PROF sched latency -i -").out == expected


@pytest.mark.parametrize("command", ["latency", "replay"])
def test_a_recording_without_scheduler_events(command):
    recording = Recording()
    recording.event()
    recording.sample(1)
    for path in (recording.write("plain"), Trace().write("silent")):
        done = prof("sched", command, "-i", path, status=1)
        assert "prof sched record" in done.err and not done.out


@pytest.mark.threaded
def test_rings_that_are_drained_in_turn_give_the_simulated_totals():
    generator, trace, nr_cpus = random.Random(7), Trace(), 5
    expected, rings = {tid: [0, 0] for tid in range(1, 41)}, [[] for _ in range(nr_cpus)]
    written = []
    for number in range(9000):
        tid, delay = generator.choice(list(expected)), generator.randrange(1, 900)
        waker, runner = generator.randrange(nr_cpus), generator.randrange(nr_cpus)
        trace.records = rings[waker]
        trace.wake(T + number * 1000, tid, cpu=waker, target=runner)
        trace.records = rings[runner]
        trace.burst(T + number * 1000 + delay, tid, 50, runner)
        expected[tid][0] += 1
        expected[tid][1] += delay
        if number % 100 == 99:
            trace.records = written
            written += rings[number // 100 % nr_cpus]
            rings[number // 100 % nr_cpus].clear()
            if number // 100 % nr_cpus == nr_cpus - 1:
                trace.round()
    trace.records = written + sum(rings, [])
    for jobs in (1, 2, 16):
        rows = table("sched", "latency", "-i", trace.write(), "--jobs", jobs)
        assert {row["tid"]: [row["switches"], row["total_delay_ns"]] for row in rows} == expected


@needs_root
@pytest.mark.timed
@pytest.mark.parametrize("threads", [(3, 4, 2), (0, 3, 1)])
@retried
def test_live_values_agree_with_the_kernel(schedload, threads):
    """With no spinners it runs on one CPU: waking an idle virtual CPU takes as long as its host likes."""
    pinned = [] if threads[0] else ["taskset", "-c", max(os.sched_getaffinity(0))]
    kernel = [line.split() for line in prof("sched", "record", *pinned, schedload, 1, *threads).out.splitlines()]
    rows = {row["tid"]: row for row in table("sched", "latency", "-p")}
    assert len(kernel) == threads[0] + threads[1] + 2 * threads[2]
    for name, *numbers in kernel:
        tid, runtime, delay, switches = map(int, numbers)
        assert rows[tid]["comm"] == name
        assert abs(rows[tid]["runtime_ns"] - runtime) <= 0.01 * runtime + 2 * MS
        assert abs(rows[tid]["switches"] - switches) <= 0.01 * switches + 5
        assert abs(rows[tid]["total_delay_ns"] - delay) <= 0.03 * delay + 20_000 * switches


def test_events_are_put_in_order_even_if_other_records_have_no_time():
    trace = Trace()
    for event in trace.events:
        event.flags = ()
    trace.burst(2 * MS, 1, MS, cpu=1)
    trace.wake(0, 1, target=1)
    assert delays(trace) == {1: (1, 2)}
