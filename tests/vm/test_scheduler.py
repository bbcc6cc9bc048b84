"""The sched commands, and top, checked against the kernel's schedstat on a parallel build and on known threads."""

import json
from collections import namedtuple

import pytest

from support import counts, prof, table

BUILD = "make -B -j8 -f build.mk"
# With more virtual CPUs than the host has cores, the host's scheduler would decide how long a wakeup takes.
USE_TWO_CPUS = "for cpu in 1 3; do echo 0 >/sys/devices/system/cpu/cpu$cpu/online; done"
COMPILER_COUNT = 11
Schedstat = namedtuple("Schedstat", "runtime_ns delay_ns switches")


def parse_schedstats(output):
    """Maps each tid to its Schedstat, from the lines of child-schedstat or schedload."""
    lines = [line.split()[-4:] for line in output.splitlines() if line[-1:].isdigit()]
    return {int(tid): Schedstat(*map(int, values)) for tid, *values in lines}


def assert_latency_matches(rows, schedstats):
    """The kernel's delay starts at the enqueue, and the trace's at sched_waking, which emulation moves far apart.

    So the kernel's total lies between the trace's delays after a preemption, and all its delays.
    """
    rows = [row for row in rows if row["tid"] in schedstats]
    assert len(rows) == len(schedstats)
    for row in rows:
        assert row["runtime_ns"] == pytest.approx(schedstats[row["tid"]].runtime_ns, rel=0.05, abs=20e6)
        assert row["switches"] == pytest.approx(schedstats[row["tid"]].switches, abs=5)
    kernel_delay = sum(schedstat.delay_ns for schedstat in schedstats.values())
    assert 0.9 * sum(row["preemption_delay_ns"] for row in rows) <= kernel_delay
    assert kernel_delay <= 1.1 * sum(row["total_delay_ns"] for row in rows)


@pytest.fixture(scope="module")
def build_schedstats(session_vm):
    """Leaves a trace of the build in the guest's build.data."""
    session_vm.run_script(USE_TWO_CPUS)
    schedstats = parse_schedstats(session_vm.run_script(f"prof sched record -o build.data -- {BUILD}").out)
    assert len(schedstats) == COMPILER_COUNT
    return schedstats


def test_latency_of_a_parallel_build(vm, build_schedstats):
    rows = vm.run_json("prof sched latency -i build.data -p --format json")
    assert_latency_matches(rows, build_schedstats)
    assert rows == table("sched", "latency", "-p", "-i", vm.fetch_file("build.data"))


def test_replay_of_a_parallel_build(vm, build_schedstats):
    """A stalled virtual CPU delays wakeups, so the upper bounds are wide, and apply to the least disturbed run."""
    vm.run_script(USE_TWO_CPUS)
    runs = vm.run_json("prof sched replay -i build.data -r 5 --format json")
    path = vm.fetch_file("build.data")
    rows = table("sched", "latency", "-i", path)
    recorded_cpu, recorded_switches = (sum(row[key] for row in rows) for key in ("runtime_ns", "switches"))
    times = [row["time_ns"] for row in table("sched", "timehist", "-i", path)]
    assert len(runs) == 5 and recorded_cpu > sum(schedstat.runtime_ns for schedstat in build_schedstats.values())
    average = runs[0]["wall_ns"]
    for run in runs[1:]:
        average = (average * 4 + run["wall_ns"]) // 5
        assert run["avg_wall_ns"] == average
    assert 0.95 < min(run["cpu_ns"] for run in runs) / recorded_cpu < 1.3
    assert 0.6 < min(run["switches"] for run in runs) / recorded_switches < 2
    assert 0.7 < min(run["wall_ns"] for run in runs) / (max(times) - min(times)) < 2


def run_top_of_build(vm, frequency):
    """Returns top's rows for the build, the compilers' schedstats, and the whole build's CPU time in ns."""
    cgroup = f"/sys/fs/cgroup/build-{frequency}"
    result = vm.run_script(f"""
        mkdir {cgroup}
        echo 'echo $$ >{cgroup}/cgroup.procs; exec {BUILD} >schedstats' >build.sh
        prof top -a -e cpu-clock -F {frequency} -d 3600 -E 9999 -s pid,comm --format json -- sh build.sh
        head -1 {cgroup}/cpu.stat
        cat schedstats""")
    top_line, usage_line, *schedstat_lines = result.out.splitlines()
    rows = [row for row in json.loads(top_line) if row["comm"] in ("make", "child-schedstat", "tcc")]
    return rows, parse_schedstats("\n".join(schedstat_lines)), int(usage_line.split()[1]) * 1000


def test_top_at_the_maximum_rate_has_every_compiler(vm):
    rows, schedstats, _ = run_top_of_build(vm, "max")
    assert len(schedstats) == COMPILER_COUNT
    assert {row["pid"] for row in rows if row["comm"] == "tcc"} == set(schedstats)


def test_top_has_the_compilers_share_of_a_parallel_build(vm):
    """At the maximum rate an emulated kernel skips 99% of the timer ticks, so shares of periods are not of time."""
    rows, schedstats, build_time = run_top_of_build(vm, 499)
    compiler_period = sum(row["period"] for row in rows if row["pid"] in schedstats)
    expected = sum(schedstat.runtime_ns for schedstat in schedstats.values()) / build_time
    assert compiler_period / sum(row["period"] for row in rows) == pytest.approx(expected, abs=0.1)


def test_every_view_of_threads_on_one_cpu(vm):
    schedstats = parse_schedstats(vm.record("-g -- taskset -c 2 schedload 1 2 1 1", command="sched record").out)
    # Each thread reads its schedstat before it prints and exits, which the trace includes. So these are lower bounds.
    rows = {row["tid"]: row for row in table("sched", "latency", "-p")}
    for tid, schedstat in schedstats.items():
        assert rows[tid]["runtime_ns"] >= schedstat.runtime_ns and rows[tid]["switches"] >= schedstat.switches
    lines = table("sched", "timehist")
    assert {row["cpu"] for row in lines if row["tid"] in schedstats} == {2}
    culprits = [row for row in table("sched", "why", "--comm", "spin-0") if row["rank"] == 0]
    assert "spin-1" in [row["culprit_comm"] for row in culprits]
    assert "nap-0" in prof("sched", "map").out
    assert "do_nanosleep" in counts("sym", "--off-cpu", "-c", "nap-0")


def test_sched_top_shows_the_running_threads(vm):
    assert "spin-0" in vm.run_script("prof sched top -d 3600 -- schedload 0.2 2 0 0 | grep '|'").out
