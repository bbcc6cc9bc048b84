import json
import os
import random
import re
import resource
import signal
import subprocess

import pytest

from perfdata import MS, SECOND
from schedtrace import Trace
from simulation import Simulation
from support import PROF, TOP, needs_root, prof, record_schedule, retried, run

T = 5000 * SECOND
RUN = re.compile(r"^#(\d+) *: ([\d.]+), ravg: ([\d.]+), cpu: ([\d.]+) / ([\d.]+)$", re.M)
SUMMARY = re.compile(r"(\d+) runs?: mean .*recorded ([\d.]+) ms \((\S+)%\), recorded cpu ([\d.]+) ms \((\S+)%\)")


def runs(text):
    return [tuple(map(float, row)) for row in RUN.findall(text)]


def replay(trace, *arguments, **options):
    return prof("sched", "replay", "-i", trace.write(), *arguments, **options).out


def relay(interrupt=False):
    """Task 1 works for 40 ms and wakes task 2, which works for 20."""
    trace = Trace()
    trace.switch(T, 0, "R", 1)
    trace.runtime(T + 40 * MS, 1, 40 * MS)
    trace.wake(T + 40 * MS, 2, by=1, interrupt=interrupt)
    trace.switch(T + 40 * MS, 1, "S", 0)
    trace.burst(T + 40 * MS, 2, 20 * MS)
    return trace


@pytest.fixture(scope="module")
def average(scratch):
    sources = [TOP / "tests/unit/replay-stats.c", TOP / "util/sched/replay-stats.c"]
    run("gcc", "-std=gnu11", "-D_GNU_SOURCE", "-I", TOP, *sources, "-lm", "-o", scratch / "replay-stats")
    return lambda *numbers: [int(word) for word in run(scratch / "replay-stats", *numbers).out.split()]


@pytest.mark.parametrize("repeat", [0, 1, 2, 3, 10, 2**63])
def test_all_three_averages_are_weighted_by_the_repeat_count(average, repeat):
    measured = [(10**9, 7, 2**64 - 1), (3 * 10**9 + 1, 0, 2**64 - 5), (5, 2**63, 0), (10**12, 3, 2**62)]
    expected = list(measured[0])
    for number, values in enumerate(measured[1:], 2):
        weight = repeat or number
        expected += [(old * (weight - 1) + new) // weight for old, new in zip(expected[-3:], values, strict=True)]
    assert average(repeat, *sum(measured, ())) == expected


@pytest.mark.threaded
def test_the_lines_are_perfs():
    lines = replay(relay(), "-r", 3).splitlines()
    assert [re.sub(r"\d+ nsecs", "N nsecs", line) for line in lines[:10]] == [
        "run measurement overhead: N nsecs",
        "sleep measurement overhead: N nsecs",
        "the run test took N nsecs",
        "the sleep test took N nsecs",
        "nr_run_events:        2",
        "nr_sleep_events:      1",
        "nr_wakeup_events:     1",
        "task      0 (               task1:         1), nr_events: 2",
        "task      1 (               task2:         2), nr_events: 2",
        "-" * 60,
    ]
    first, second, third = runs("\n".join(lines))
    assert second[2] == pytest.approx((first[1] * 2 + second[1]) / 3, abs=0.011)
    assert third[4] == pytest.approx((second[4] * 2 + third[3]) / 3, abs=0.011)
    assert SUMMARY.match(lines[-1]).group(1, 2, 4) == ("3", "60.000", "60.000")


def test_ten_runs_by_default():
    assert len(runs(replay(relay()))) == 10


@pytest.mark.threaded
@pytest.mark.parametrize("interrupt, nr_wakeups", [(False, 1), (True, 0)])
def test_a_task_waits_for_its_waker_or_for_its_time(interrupt, nr_wakeups):
    out = replay(relay(interrupt), "-r", 2)
    assert f"nr_wakeup_events:     {nr_wakeups}\n" in out
    assert all(wall >= 59.5 and cpu >= 59.5 for _, wall, _, cpu, _ in runs(out))


def test_preemption_does_not_shorten_a_run():
    trace = Trace()
    for tid in (1, 2, 3):
        trace.burst(T, tid, 30 * MS, cpu=tid)
    out = replay(trace, "-r", 1, preexec_fn=lambda: os.sched_setaffinity(0, {min(os.sched_getaffinity(0))}))
    assert runs(out)[0][1] >= 89.5


def test_a_task_that_leaves_unseen_burns_nothing_more():
    trace = Trace()
    trace.switch(T, 0, "R", 1, cpu=1)
    trace.burst(T + 200 * MS, 2, MS)
    assert SUMMARY.search(replay(trace, "-r", 1))[4] == "1.000"


@pytest.mark.threaded
@pytest.mark.parametrize("repeat", [0, -1])
def test_endless_runs_end_with_a_summary(background, repeat):
    process = background(
        PROF, "sched", "replay", "-r", repeat, "-i", relay().write(), stdout=subprocess.PIPE, text=True
    )
    assert any(line.startswith("#12 ") for line in process.stdout)
    process.send_signal(signal.SIGINT)
    assert int(SUMMARY.search(process.stdout.read())[1]) >= 12 and process.wait() == 0


def crowd(size):
    trace = Trace()
    for number in range(size):
        trace.wake(T + number * 10_000, 4_100_000 + number)
        trace.burst(T + number * 10_000, 4_100_000 + number, 1000)
    return trace


@pytest.mark.timed
@retried
def test_chosen_tasks_sleep_where_they_waited_for_the_others():
    text = replay(relay(), "-r", 2, "--comm", "task2", "--any-cpu")
    assert "task1" not in text and "nr_wakeup_events:     0" in text
    assert all(55 < wall < 75 and 19 < cpu < 22 for _, wall, _, cpu, _ in runs(text))
    assert "no task" in prof("sched", "replay", "-t", 9, status=1).err


@retried
def test_the_delay_that_the_replayed_tasks_met():
    trace = Trace()
    trace.burst(T, 1, 50 * MS, cpu=0)
    trace.burst(T, 2, 50 * MS, cpu=1)
    on_one_cpu = ("taskset", "-c", min(os.sched_getaffinity(0)), PROF, "sched", "replay", "-i", trace.write(), "-r", 1)
    assert json.loads(run(*on_one_cpu, "--format", "json").out)[0]["delay_ns"] > 45 * MS
    assert float(re.search(r"scheduling delay: (\S+) ms a run", run(*on_one_cpu).out)[1]) > 45


@pytest.mark.parametrize("seed", range(4))
def test_lost_events_cannot_make_it_hang(seed):
    trace, dice = Simulation(seed, nr_cpus=3, nr_tasks=12, nr_steps=600).trace, random.Random(seed)
    trace.records = [record for record in trace.records if dice.random() < 0.7]
    assert len(runs(replay(trace, "-r", 2, timeout=20))) == 2


def test_thousands_of_tasks_need_no_descriptors():
    out = replay(crowd(5000), "-r", 1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256)))
    assert out.count("\ntask ") == 5000 and len(runs(out)) == 1


@pytest.mark.unsanitized
def test_failing_to_start_a_thread_is_an_error():
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (200 << 20, 200 << 20))

    done = prof("sched", "replay", "--jobs", 1, "-i", crowd(5000).write(), preexec_fn=limit, status=1)
    assert "cannot start thread" in done.err


@needs_root
@pytest.mark.timed
@pytest.mark.parametrize("threads", [(0, 2, 0), (0, 0, 1), (4, 2, 1)], ids=["idle", "ping-pong", "contended"])
@retried
def test_a_run_takes_the_recordings_time_and_cpu(schedload, threads):
    pid = record_schedule(schedload, 0.7, *threads)
    summary = SUMMARY.search(prof("sched", "replay", "-r", 2, "-p", pid).out)
    _, span, wall_error, _, cpu_error = map(float, summary.groups())
    assert span >= 700 and abs(wall_error) < 10 and abs(cpu_error) < 10
