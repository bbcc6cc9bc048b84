"""Recordings that are limited, split into several files, or held in memory."""

import glob
import os
import signal
import struct
import subprocess
from pathlib import Path

import pytest

from perfdata import ADDR, PHYS_ADDR, SECOND, USUAL, Recording
from support import PROF, counts, needs_perf, needs_root, nr_records, prof, retried, run, share, stacks, wait_until


def finished_files():
    return sorted(glob.glob("perf.data.2*[0-9]"))


@pytest.mark.parametrize("options", [[], ["-g"]])
def test_max_size_stops_the_command(split, options):
    done = prof("record", "-N", "--max-size", "40K", *options, split, 100, 1)
    start, size = struct.unpack_from("QQ", Path("perf.data").read_bytes(), 40)
    assert 39 << 10 < start + size <= 41 << 10 and f"({nr_records('SAMPLE')} samples)" in done.err


@needs_root
@pytest.mark.threaded
@pytest.mark.parametrize("options", [[], ["-g"]])
@retried
def test_switching_keeps_every_sample_and_its_names(known_work, options):
    script = f"for i in 1 2 3 4 5 6; do {known_work} calls 300; sleep 0.25; done"
    prof(
        "record",
        "--switch-output=10K",
        "-e",
        "syscalls:sys_enter_getppid",
        "--filter",
        'comm != "sh"',
        *options,
        "sh",
        "-c",
        script,
    )
    files = [name for name in finished_files() if nr_records("SAMPLE", "-i", name)]
    assert len(files) > 1 and not os.path.exists("perf.data")
    assert sum(counts("comm,dso", "-i", name)["known-work", "libc.so.6"] for name in files) == 1800


@needs_perf
@retried
def test_only_the_newest_files_stay(split):
    prof("record", "--switch-output=1s", "--switch-max-files", 2, split, 2.5, 1)
    assert len(os.listdir()) == len(finished_files()) == 2
    assert "heavy" in run("perf", "report", "--stdio", "-i", finished_files()[0]).out


@pytest.mark.threaded
@pytest.mark.parametrize("options", [["-m", 8], ["--call-graph", "dwarf,1024", "-m", 32]])
@retried
def test_the_flight_recorder_dumps_the_newest_with_names(background, split, calls, options):
    os.mkfifo("go")
    script = f"{calls} 20; cp {split} gone; ./gone 1.5 1; rm gone; echo; read x <go"
    tool = background(PROF, "record", "--overwrite", *options, "sh", "-c", script, stdout=subprocess.PIPE)
    tool.stdout.readline()
    assert os.path.getsize("perf.data") < 1 << 16
    tool.send_signal(signal.SIGUSR2)
    (dump,) = wait_until(finished_files)
    run("sh", "-c", "echo >go")
    assert tool.wait(30) == 0 and finished_files() == [dump]
    rows = counts("comm,sym", "-i", dump)
    assert max(rows, key=rows.get) == ("gone", "heavy")
    assert os.cpu_count() > 2 or not any(comm == "calls" for comm, _ in rows)
    assert options[0] == "-m" or share(stacks("-i", dump), lambda stack: "main" in stack) > 0.9
    prof("report", "--stats")


@retried
def test_a_file_does_not_carry_all_the_tasks_that_have_gone(split):
    script = f"for i in $(seq 40); do for j in 1 2 3 4 5; do /bin/true; done; sleep 0.01; done; {split} 2 1"
    prof("record", "--overwrite", "-m", max(16 // os.cpu_count(), 1), "sh", "-c", script)
    assert "true" not in prof("script", "--show-task-events", "-F", "comm").out and "heavy" in counts("sym")


def test_a_series_needs_a_file():
    assert "must name a file" in prof("record", "--switch-output", "-o", "-", "true", status=2).err


@retried
def test_a_delay_leaves_out_the_start_but_not_its_names(split, calls):
    prof("record", "-D", 700, "sh", "-c", f"{calls} 10; exec {split} 1.2 1")
    assert "heavy" in counts("sym") and "leaf" not in counts("sym")


def test_clocks_and_switches(split):
    prof("record", "-k", "CLOCK_REALTIME", "--switch-events", "sh", "-c", f"sleep 0.01; {split} 0.05 1")
    assert abs(float(prof("script", "-F", "time").out.split(":")[0]) - os.path.getmtime("perf.data")) < 60
    assert nr_records("SWITCH")


@needs_perf
def test_thread_counts(schedload):
    prof("record", "-s", "-e", "task-clock", schedload, 0.2, 2, 1, 1)
    assert nr_records("READ") and "TID" in run("perf", "report", "-T", "--stdio", "-i", "perf.data").out


@retried
def test_a_leader_samples_for_its_group(known_work):
    prof("record", "-e", "{faults/period=100/,minor-faults}:uS", known_work, "faults", 5000)
    leader, member = prof("report", "-F", "period,comm", "-q").out.split()[:2]
    assert 4800 <= int(leader) <= 5300 and abs(int(member) - int(leader)) < 10


def test_the_nodes_of_cpus_and_of_pages():
    recording = Recording()
    recording.event(fields=USUAL | ADDR | PHYS_ADDR)
    nodes = [recording.pack("IQQ", node, 0, 0) + recording.string(cpus) for node, cpus in ((0, "0-1"), (2, "2-3"))]
    recording.features[14] = recording.pack("I", 2) + b"".join(nodes)
    recording.features[22] = recording.pack("3Q4Q5Q", 1, 0x1000, 2, 0, 2, 2, 0b11, 2, 65, 65, 0, 1)
    for cpu, page in ((0, 1), (1, 64), (3, 64), (3, 64), (3, 0)):
        recording.sample(SECOND, cpu=cpu, address=8, physical=page * 0x1000)
    recording.write()
    assert counts("node,data_node") == {(0, 0): 1, (0, 2): 1, (2, 2): 2, (2, -1): 1}
