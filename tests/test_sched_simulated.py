"""Every analysis of the scheduler against a simulation's own totals."""

import functools
import math
from collections import Counter

import pytest

from simulation import Simulation
from support import counts, prof, table

pytestmark = pytest.mark.threaded
SHAPES = [(1, 1, 40, 3000), (2, 2, 3, 3000), (3, 8, 30, 6000), (4, 256, 300, 8000), (5, 256, 40, 4000)]


@functools.cache
def simulate(shape):
    return Simulation(*shape)


@pytest.fixture(params=SHAPES, ids=str)
def simulation(request):
    simulate(request.param).trace.write()
    return simulate(request.param)


def check_delays(row, delays):
    lengths = sorted(delay.length for delay in delays)
    preemptions = [delay.length for delay in delays if delay.is_preemption]
    assert (row["switches"], row["total_delay_ns"], row["max_delay_ns"]) == (len(lengths), sum(lengths), lengths[-1])
    assert (row["preemptions"], row["preemption_delay_ns"]) == (len(preemptions), sum(preemptions))
    assert row["wakeup_delay_ns"] == sum(lengths) - sum(preemptions)
    for name, thousandths in (("p50", 500), ("p90", 900), ("p99", 990), ("p999", 999)):
        expected = lengths[math.ceil(len(lengths) * thousandths / 1000) - 1]
        assert row[f"{name}_delay_ns"] == pytest.approx(expected, rel=0.01)


def test_latency(simulation):
    rows = {row["tid"]: row for row in table("sched", "latency", "-p")}
    assert set(rows) == set(simulation.by_task)
    for tid, delays in simulation.by_task.items():
        check_delays(rows[tid], delays)
        assert (rows[tid]["runtime_ns"], rows[tid]["migrations"]) == (
            simulation.runtime[tid],
            simulation.migrations[tid],
        )


def test_latency_by_cpu_and_its_histogram(simulation):
    rows = table("sched", "latency", "--group-by", "cpu")
    assert sum(row["runtime_ns"] for row in rows) == simulation.runtime.total()
    for row in rows:
        check_delays(row, [delay for delay in simulation.delays if delay.cpu == row["cpu"]])
    steps = table("sched", "latency", "--histogram")
    assert sum(step["count"] for step in steps) == len(simulation.delays)
    for step in steps:
        assert step["count"] == sum(step["from_ns"] <= delay.length < step["below_ns"] for delay in simulation.delays)


def test_timehist(simulation):
    fields = ("time_ns", "cpu", "tid", "wait_ns", "delay_ns", "run_ns", "pre_migration_ns", "state")
    assert [tuple(row[name] for name in fields) for row in table("sched", "timehist") if row["tid"]] == simulation.runs
    assert {row["tid"]: row["run_ns"] for row in table("sched", "timehist", "-s")} == simulation.runtime


def test_why(simulation):
    rows = table("sched", "why", "--by-task", "-n", 25)
    worst = sorted(simulation.delays, key=lambda delay: (-delay.length, delay.start))[:25]
    for rank, delays in enumerate([simulation.delays, *([delay] for delay in worst)]):
        own = [row for row in rows if row["rank"] == rank]
        expected = sum((delay.holders for delay in delays), Counter())
        assert {row["culprit_tid"] or 0: row["caused_ns"] for row in own} == expected
        assert own[0]["delay_ns"] == expected.total()
        assert own[0]["idle_elsewhere_ns"] == sum(delay.idle_elsewhere for delay in delays)
        if rank:
            assert (own[0]["tid"], own[0]["start_ns"], own[0]["waker_tid"]) == (
                delays[0].tid,
                delays[0].start,
                delays[0].waker,
            )
            assert (own[0]["idle_cpu"] is None) == (delays[0].idle_elsewhere == 0)


def test_off_cpu(simulation):
    expected = {key: time for key, time in simulation.blocked.items() if key[1]}
    assert counts("tid,state", "--off-cpu", column="period") == expected


def test_any_number_of_threads_gives_the_same_bytes(simulation):
    for command in ("sched why", "sched timehist -wMS", "sched map", "sched latency -F all", "report --off-cpu"):
        assert prof(*command.split(), "--jobs", 1).out == prof(*command.split(), "--jobs", 5).out
