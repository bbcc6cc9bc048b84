"""No sample is lost when the workload keeps prof off the CPUs."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from support import (
    PROF,
    compile,
    counts,
    needs,
    needs_perf,
    needs_root,
    nr_records,
    prof,
    run,
    stop_prof_during,
    wait_until,
)

# The capabilities that a container's root lacks by default.
WITHOUT_PRIORITY = ["setpriv", "--bounding-set=-sys_nice,-ipc_lock", "--inh-caps=-all"]
needs_realtime = pytest.mark.skipif(
    subprocess.run("chrt -f 99 true", shell=True, capture_output=True).returncode != 0,
    reason="real-time scheduling is refused",
)


@pytest.fixture(scope="session")
def runnable(scratch):
    return compile(scratch / "runnable", "runnable.c", "-g", "-O1", "-pthread")


def assert_no_loss(done):
    assert "lost" not in done.err and "set aside" not in done.out + done.err
    assert all(count == "0" for count in re.findall(r"lost: \d+/(\d+)", done.out))


def get_dropped_stack_count(done):
    found = re.search(r"\((\d+) of \d+\) are cut to their first frame", done.err)
    return int(found[1]) if found else 0


def get_thread_priorities(pid):
    """Maps each thread's name to its (policy, nice value)."""
    return {
        (task / "comm").read_text().strip(): (
            os.sched_getscheduler(int(task.name)) & ~os.SCHED_RESET_ON_FORK,
            os.getpriority(os.PRIO_PROCESS, int(task.name)),
        )
        for task in Path(f"/proc/{pid}/task").iterdir()
    }


@needs_root
@needs_realtime
@pytest.mark.timed
@pytest.mark.parametrize("thread_count", [200, 5000])
@pytest.mark.parametrize("command", ["record", "record -g", "top", "top -g", "sched record", "sched latency"])
def test_root_loses_no_sample_and_no_stack(runnable, command, thread_count):
    done = prof(*command.split(), "--", "nice", "-n", 20, runnable, thread_count, 1)
    assert_no_loss(done)
    assert get_dropped_stack_count(done) == 0
    if command.startswith("record"):
        assert nr_records("SAMPLE") > 2000 and nr_records("EXIT") == thread_count + 1


@needs_root
@needs_realtime
@pytest.mark.timed
@pytest.mark.parametrize(
    "command", [[PROF, "record", "-g", "chrt", "-f", 50], ["chrt", "-f", 50, PROF, "record", "-g"]]
)
def test_realtime_workload_does_not_starve_the_reader(runnable, command):
    cpu = max(os.sched_getaffinity(0))
    assert_no_loss(run("taskset", "-c", cpu, *command, runnable, 1, 0.3))
    assert nr_records("SAMPLE") > 1000


@needs_root
@pytest.mark.timed
@pytest.mark.parametrize("command", ["record", "record -g", "top -g"])
def test_container_root_loses_no_sample(runnable, command):
    assert_no_loss(run(*WITHOUT_PRIORITY, PROF, *command.split(), "--", runnable, 2000, 1))


@needs_root
@pytest.mark.timed
@pytest.mark.parametrize("command", ["sched record", "sched latency"])
def test_container_root_loses_no_scheduler_event(command):
    # Each check of a thread's clock is a sched_stat_runtime event. The default rate of checks gives over 150,000 events
    # a second, which is past the limit in prof-record.md.
    workload = compile("runnable", "runnable.c", "-O1", "-pthread", "-DITERATIONS_PER_CHECK=200000")
    assert_no_loss(run(*WITHOUT_PRIORITY, PROF, *command.split(), "--", workload, 2000, 1))


@pytest.mark.timed
@pytest.mark.parametrize("command", ["record", "record -g", "record --call-graph fp", "top", "top -g"])
def test_ordinary_user_loses_no_sample(as_nobody, runnable, command):
    assert_no_loss(as_nobody(*command.split(), "--", runnable, 2000, 1))


@pytest.mark.parametrize("options", ["-g", "--call-graph fp", "--raw-stacks", "-g -d -e cs"])
def test_backup_samples_replace_exactly_the_dropped_ones(as_nobody, known_work, options):
    fault_count = 15_000 if "fp" not in options else 50_000
    # On one CPU, since the rings of two could hold all the call chains.
    workload = stop_prof_during("taskset", "-c", min(os.sched_getaffinity(0)), known_work, "faults", fault_count)
    done = as_nobody("record", "-e", "page-faults/period=1/", *options.split(), *workload)
    assert_no_loss(done)
    lines = prof("script", "-f", "-G", "-F", "comm,event,ip,sym").out.splitlines()
    nr_in_main = sum(
        line.split()[0] == "known-work" and "page-faults" in line and line.endswith(" main") for line in lines
    )
    # The few others are on main's own code and data.
    assert 0 <= nr_in_main - fault_count < 8
    assert get_dropped_stack_count(prof("report", "-f")) > 1000


def test_backup_events_keep_the_rate_of_a_timer(as_nobody, runnable):
    done = as_nobody("record", "-g", *stop_prof_during(runnable, 1, 0.5))
    cpu_seconds = float(done.out.split()[0])
    assert_no_loss(done)
    assert get_dropped_stack_count(done) > 1000
    assert counts("sym", "-f")["spin"] < 4000 * cpu_seconds * 1.1
    assert "[cut]" in prof("script", "-f").out and prof("evlist", "-f").out.count("\n") == 1


def test_backup_samples_are_unused_while_the_reader_keeps_up(as_nobody, known_work):
    done = as_nobody("record", "-g", "-e", "page-faults/period=1000/", known_work, "faults", 20_500)
    assert 19 <= nr_records("SAMPLE", "-f") <= 20 and get_dropped_stack_count(done) == 0


@needs_perf
def test_perf_reads_backup_samples(as_nobody, known_work):
    as_nobody("record", "-g", "-e", "page-faults/period=1/", *stop_prof_during(known_work, "faults", 1000))
    assert run("perf", "script", "-f", "-G", "-F", "ip,sym").out.count(" main\n") >= 1000


@needs_root
@needs("chrt")
@pytest.mark.parametrize("command", ["record", "record -g", "top", "sched latency"])
@pytest.mark.parametrize(
    "prefix", ["env", "nice -n 7", "chrt -b 0", "chrt -i 0", pytest.param("chrt -r 3", marks=needs_realtime)]
)
def test_workload_keeps_its_priority(command, prefix):
    workload = ["sh", "-c", "sleep 0.05; cut -d ' ' -f 18,19,40,41 /proc/$$/stat /proc/self/stat > priority"]
    run(*prefix.split(), *workload)
    expected = Path("priority").read_text()
    Path("priority").unlink()
    run(*prefix.split(), PROF, *command.split(), "--", *workload)
    assert Path("priority").read_text() == expected


@needs_root
@needs_realtime
@pytest.mark.timed
def test_reader_is_realtime_only_during_overload(background, runnable):
    """A real-time reader would preempt a task while another CPU is idle, and add to the delays that are measured."""
    recorder = background("nice", "-n", 25, PROF, "sched", "latency", "--", "sleep", 120)
    initial_nice = min(os.getpriority(os.PRIO_PROCESS, 0) + 25, 19)

    def has_priorities(reader_policy, analysis_nice):
        priorities = get_thread_priorities(recorder.pid)
        expected = {"prof-reader": (reader_policy, initial_nice), "prof": (os.SCHED_OTHER, analysis_nice)}
        return expected.items() <= priorities.items()

    wait_until(lambda: has_priorities(os.SCHED_OTHER, initial_nice))
    load = background("nice", "-n", 20, runnable, 20 * len(os.sched_getaffinity(0)), 1000)
    wait_until(lambda: has_priorities(os.SCHED_FIFO, -20), lambda: get_thread_priorities(recorder.pid))
    load.kill()
    wait_until(lambda: has_priorities(os.SCHED_OTHER, initial_nice))
    recorder.terminate()
    recorder.wait()


@pytest.mark.timed
def test_spill_keeps_the_samples_of_a_blocked_reader(as_nobody, runnable):
    """The recorder blocks on its output until the workload is done, while other threads can still run."""
    cpu = max(os.sched_getaffinity(0))
    workload = f"taskset -c {cpu} {runnable} 1 4; touch done"
    consumer = "until test -e done; do sleep 0.1; done; cat > perf.data"
    script = f'"$0" record -F 10000 -o - sh -c "{workload}" | ({consumer})'
    assert_no_loss(as_nobody(before=["prlimit", "--memlock=65536", "sh", "-c", script]))
    times = [float(line.rstrip(": ")) for line in prof("script", "-f", "-F", "time").out.splitlines()]
    # Twice what the ring holds.
    assert len(times) > 26_000 and len(set(times)) > 0.99 * len(times) and nr_records("LOST", "-f") == 0
