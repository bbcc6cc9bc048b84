"""NUMA nodes and offline CPUs."""

import re

import pytest

from support import Program, counts, prof, table

CPU1_OFFLINE = "echo 0 >/sys/devices/system/cpu/cpu1/online"


@pytest.mark.amd64
def test_samples_are_keyed_by_node_and_socket(vm):
    vm.record("-a sh -c 'taskset -c 1 split 0.2 1; taskset -c 2 split 0.2 1'")
    assert set(counts("cpu,node,socket", "--symbols", "heavy")) == {(1, 0, 0), (2, 1, 1)}


@pytest.mark.amd64
@pytest.mark.parametrize("cpu, node", [(0, 0), (3, 1)])
def test_data_node_is_where_the_page_was_first_touched(vm, cpu, node):
    program = Program(vm.symfs / "usr/local/bin/known-work")
    address = program.addresses["watched"] - Program.BASE
    vm.record(f"-d -c 1 -e mem:{address:#x}:w:u taskset -c {cpu} known-work writes 100")
    assert counts("data_node") == {node: 100}


@pytest.mark.amd64
def test_each_node_has_a_ring_reader_bound_to_it(vm):
    script = "split 0.3 1; cat /proc/$PPID/task/*/status"
    status = vm.run_script(f"prof record -a sh -c '{script}'").out
    affinities = dict(re.findall(r"(?s)Name:\t(prof-node\d).*?Cpus_allowed_list:\t(\S+)", status))
    assert affinities == {"prof-node0": "0-1", "prof-node1": "2-3"}


@pytest.mark.amd64
def test_stat_and_sched_latency_group_by_node(vm):
    arguments = "-a --per-node -e syscalls:sys_enter_getppid taskset -c 3 known-work calls 500"
    assert [(row["node"], row["count"]) for row in vm.run_stat(arguments)] == [("N0", 0), ("N1", 500)]
    vm.record("taskset -c 2 schedload 0.2 2 0 0", command="sched record")
    assert [row["node"] for row in table("sched", "latency", "--group-by", "node", "--comm", "spin-0")] == [1]


def test_an_offline_cpu_is_skipped(vm):
    vm.run_script(CPU1_OFFLINE)
    vm.record("-a sh -c 'taskset -c 0 split 0.2 1; taskset -c 3 split 0.2 1'")
    assert set(counts("cpu", "--symbols", "heavy")) == {0, 3}
    header = prof("report", "--header-only").out
    assert "nrcpus online : 3" in header and "nrcpus avail : 4" in header
    rows = vm.run_stat("-a -A -e syscalls:sys_enter_getppid taskset -c 2 known-work calls 500")
    assert [(row["cpu"], row["count"]) for row in rows] == [("0", 0), ("2", 500), ("3", 0)]
    assert "CPU 1 is offline" in vm.run_script("prof record -C 1 true", status=1).err
    assert "heavy" in vm.run_script("prof top -a -d 3600 -- split 0.2 1").out
    assert "spin-0" in vm.run_script("prof sched latency -- schedload 0.1 1 0 0 | grep '|'").out


def test_a_cpu_that_goes_offline_keeps_its_samples(vm):
    vm.record(f"-a sh -c 'taskset -c 1 split 0.2 1; {CPU1_OFFLINE}; taskset -c 2 split 0.2 1'")
    assert set(counts("cpu", "--symbols", "heavy")) == {1, 2}
    if vm.architecture == "amd64":
        assert set(counts("cpu,node,socket", "--symbols", "heavy")) == {(1, 0, 0), (2, 1, 1)}
