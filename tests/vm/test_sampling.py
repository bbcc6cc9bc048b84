"""record, top and stat on programs with a known profile."""

import csv
import math
from collections import Counter

import pytest

from support import counts, prof, run, stacks

EXPECTED_SHARES = {"heavy": 3 / 6, "medium": 2 / 6, "light": 1 / 6}


def assert_split_profile(sample_counts):
    """Allows four standard deviations of sampling error, and 0.05 for the emulator's uneven speed."""
    sample_counts = Counter(sample_counts)
    total = sum(sample_counts[name] for name in EXPECTED_SHARES)
    for name, expected in EXPECTED_SHARES.items():
        assert sample_counts[name] / total == pytest.approx(expected, abs=0.05 + 2 / math.sqrt(total)), sample_counts


def get_leaf_stacks(*arguments):
    leaf_stacks = [stack for stack in stacks("--no-inline", *arguments) if stack and stack[0] in EXPECTED_SHARES]
    assert leaf_stacks
    return leaf_stacks


def run_top(vm, arguments, **options):
    """Returns the sample count of each symbol over the whole run, and stderr."""
    result = vm.run_script(f"prof top -d 3600 -E 9999 -s sym --format csv {arguments}", **options)
    return {row["symbol"]: int(row["sample"]) for row in csv.DictReader(result.out.splitlines())}, result.err


def test_top_at_the_maximum_rate(vm):
    sample_counts, messages = run_top(vm, "-a -F max -- split 1 1")
    assert "maximum frequency rate of 100000 Hz" in messages
    assert_split_profile(sample_counts)


def test_top_leaves_the_idle_loop_out_of_its_table(vm):
    """record has the same samples, and the idle task's most frequent function is where it waits for an interrupt."""
    vm.record("-a -e cpu-clock -F 1000 sleep 1")
    idle_counts = counts("sym", "-c", "swapper")
    wait_function = max(idle_counts, key=idle_counts.get)
    sample_counts, _ = run_top(vm, "-a -e cpu-clock -F 1000 -- sleep 1")
    assert sample_counts and wait_function not in sample_counts


def test_a_lowered_maximum_rate_applies_to_every_command(vm):
    vm.run_script("sysctl -w kernel.perf_event_max_sample_rate=1000")
    sample_counts, messages = run_top(vm, "-e cpu-clock -F max -- split 1 1")
    assert "maximum frequency rate of 1000 Hz" in messages
    assert_split_profile(sample_counts)
    assert "lowered to 1000 Hz" in vm.record("-e cpu-clock split 0.1 1").err
    assert "sample_freq }: 1000," in prof("evlist", "-v").out
    assert "limit of 1000 Hz" in vm.run_script("prof record --strict-freq -F 1001 true", status=1).err
    assert "Hz" not in vm.run_script("prof sched record --strict-freq true").err
    assert "up to 1000 Hz" in vm.run_doctor()["sampling rate"]["detail"]


def test_record_g_unwinds_code_without_frame_pointers(vm):
    vm.record("-g split-optimized 1 20")
    assert_split_profile(counts("sym"))
    for stack in get_leaf_stacks():
        assert stack[1:22] == ["descend"] * 20 + ["main"] and stack[-1] == "_start"


@pytest.mark.amd64
def test_frame_pointer_chains_reach_main(vm):
    vm.record("--call-graph fp split 0.3 3")
    assert all("descend" in stack and "main" in stack for stack in get_leaf_stacks())


@pytest.mark.arm64
@pytest.mark.parametrize("program, mode", [("split", "fp"), ("split-signed", "fp"), ("split-signed", "dwarf")])
def test_stacks_have_the_caller_of_a_leaf_and_no_signatures(vm, program, mode):
    assert "paca" in vm.record(f"--call-graph {mode} {program} 0.3 3; cat /proc/cpuinfo").out
    callers = {tuple(stack[1:5]) for stack in get_leaf_stacks("--symfs", vm.symfs)}
    assert callers == {("descend", "descend", "descend", "main")}
    assert "heavy" in run("perf", "report", "--stdio", "--symfs", vm.symfs).out


def test_stat_counts_exactly(vm):
    events = "-e syscalls:sys_enter_getppid,page-faults"
    calls, baseline = vm.run_stat(f"{events} known-work calls 1234")
    _, faults = vm.run_stat(f"{events} known-work faults 2000")
    assert calls["count"] == 1234
    assert faults["count"] - baseline["count"] == pytest.approx(2000, abs=20)


def test_stat_task_clock_matches_schedstat(vm):
    result = vm.run_script("prof stat -x, -e task-clock child-schedstat split 1 1")
    runtime_ms = int(result.out.split()[1]) / 1e6
    assert 0.9 * runtime_ms < float(result.err.split(",")[0]) < 2 * runtime_ms


def test_a_kprobe_is_counted_and_sampled(vm):
    vm.run_script("echo 'p:getppid __task_pid_nr_ns' >/sys/kernel/tracing/kprobe_events")
    vm.record("--call-graph fp -e kprobes:getppid known-work calls 50")
    assert sum(stack[:1] == ["getppid"] for stack in stacks()) == 50
    baseline, loaded = (vm.run_stat(f"-e kprobes:getppid known-work calls {count}")[0] for count in (0, 50))
    assert loaded["count"] - baseline["count"] == 50


@pytest.mark.arm64
def test_the_arm_pmu_counts_and_samples_cycles(vm):
    total, user, kernel = (row["count"] for row in vm.run_stat("-e '{cycles,cycles:u,cycles:k}' split 0.3 1"))
    assert user > 0 and kernel > 0 and user + kernel == pytest.approx(total, rel=0.2)
    vm.record("split 0.1 1")
    assert prof("evlist").out.split() == ["cycles"]
    findings = vm.run_doctor()
    assert findings["hardware counters"]["ok"] and findings["kernel names"]["ok"]
    assert not findings["precise sampling"]["ok"] and not findings["branch stacks"]["ok"]


@pytest.mark.arm64
def test_the_arm_pmu_is_named_without_extended_event_types(vm):
    pmu = vm.run_script("ls /sys/bus/event_source/devices | grep ^armv").out.strip()
    pmu_type = int(vm.run_script(f"cat /sys/bus/event_source/devices/{pmu}/type").out)
    assert vm.run_stat(f"-e cycles/config={pmu_type << 32}/ true")[0]["count"] is None, "the kernel has extended types"
    plain, named = (row["count"] for row in vm.run_stat(f"-e cycles,{pmu}/cycles/ split 0.1 1"))
    assert plain > 0 and named == pytest.approx(plain, rel=0.2)
    assert "remove the modifier I" in vm.run_script("prof record -e cycles:I true", status=1).err


@pytest.mark.amd64
def test_without_a_pmu_cycles_becomes_cpu_clock(vm):
    vm.record("split 0.1 1")
    assert prof("evlist").out.split() == ["cpu-clock"]
    assert vm.run_stat("-e cycles true")[0]["count"] is None
    assert not vm.run_doctor()["hardware counters"]["ok"]
