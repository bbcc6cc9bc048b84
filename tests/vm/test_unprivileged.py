"""An ordinary user at each kernel.perf_event_paranoid level. Advice is tested by following it."""

import re

import pytest

from support import counts, stacks, table

# The highest level that allows each finding of `prof doctor`. Level 3 is Debian's own.
MAX_PARANOID = {"your own programs": 2, "their kernel time": 1, "kernel names": 1, "the whole system": 0}


def follow_advice(vm, message):
    vm.run_script(re.search(r"sudo (.*)", message)[1])


@pytest.mark.parametrize("paranoid", [3, 2, 1, 0, -1])
def test_doctor_and_record_at_each_paranoid_level(vm, paranoid):
    vm.run_script(f"sysctl -w kernel.perf_event_paranoid={paranoid}")
    findings = vm.run_doctor(user="nobody")
    assert {topic: findings[topic]["ok"] for topic in MAX_PARANOID} == {
        topic: paranoid <= level for topic, level in MAX_PARANOID.items()
    }
    assert ("no limit" in findings["ring buffers"]["detail"]) == (paranoid == -1)
    if paranoid == 3:
        assert "name a command" not in findings["the whole system"]["detail"]
        for command in ("record", "top", "stat"):
            assert "perf_event_paranoid is 3" in vm.run_script(f"prof {command} true", user="nobody", status=1).err
        return
    vm.record(f"{'-a' if paranoid <= 0 else ''} -F 250 -g split-optimized 0.5 3", user="nobody")
    leaf_stacks = [stack for stack in stacks("--no-inline") if stack[:1] == ["heavy"]]
    # An ordinary user's ring can overflow while the host stalls a CPU. Such a stack is marked.
    assert {tuple(stack[1:5]) for stack in leaf_stacks} - {("[cut]",)} == {("descend", "descend", "descend", "main")}
    kernel_symbols = [symbol for dso, symbol in counts("dso,sym") if dso == "[kernel.kallsyms]"]
    assert any(not symbol.startswith("0x") for symbol in kernel_symbols) == (paranoid <= 1)


def test_top_and_stat_fall_back_to_user_space(vm):
    vm.run_script("sysctl -w kernel.perf_event_paranoid=2")
    assert "heavy" in vm.run_script("prof top -F max -d 3600 -- split 0.3 1", user="nobody").out
    (row,) = vm.run_stat("-e page-faults known-work faults 500", user="nobody")
    assert row["event"] == "page-faults:u" and row["count"] >= 500


@pytest.mark.parametrize("topic", MAX_PARANOID)
def test_the_advice_of_doctor_lifts_the_refusal(vm, topic):
    vm.run_script("sysctl -w kernel.kptr_restrict=1")
    follow_advice(vm, vm.run_doctor(user="nobody")[topic]["detail"])
    assert vm.run_doctor(user="nobody")[topic]["ok"]


def test_the_advice_for_tracepoints_lets_sched_record_work(vm):
    for _ in ("tracefs", "perf_event_paranoid"):
        follow_advice(vm, vm.run_script("prof sched record true", user="nobody", status=1).err)
    vm.record("schedload 0.1 1 0 0", command="sched record", user="nobody")
    assert "spin-0" in [row["comm"] for row in table("sched", "latency")]
