import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from machines import AMD, Machine
from support import PROF, needs_perf, needs_root, nr_records, prof, retried, run, stat, wait_until

pytestmark = needs_root
GETPPID = "syscalls:sys_enter_getppid"


def count(*arguments):
    return stat(*arguments)[0]["count"]


def test_known_work_is_counted_exactly(known_work):
    assert count("-e", GETPPID, known_work, "calls", 12345) == 12345
    address = known_work.addresses["watched"] - known_work.BASE
    assert count("-e", f"mem:{address:#x}:w:u", known_work, "writes", 777) == 777
    prof("record", "-e", "faults:u", "-c", 1, "-d", known_work, "faults", 1000)
    pages = [int(word, 16) // 4096 for word in prof("script", "-F", "addr").out.split()]
    assert any(pages[at : at + 1000] == list(range(page, page + 1000)) for at, page in enumerate(pages))
    few, many = (
        min(count("-e", "faults:u", "setarch", "-R", known_work, "faults", n) for _ in range(9)) for n in (1000, 6000)
    )
    assert abs(many - few - 5000) <= 4


def test_children_count_unless_not_inherited(known_work):
    script = f"{known_work} calls 100; {known_work} calls 20; true"
    assert count("-e", GETPPID, "sh", "-c", script) - count("-i", "-e", GETPPID, "sh", "-c", script) == 120


@needs_perf
@pytest.mark.parametrize(
    "options",
    [
        "",
        "-ddd",
        "-x,",
        "-x; -r2",
        "-n",
        "-a -A",
        "-a --per-core",
        "-a --per-socket",
        "-a --per-die",
        "-a --per-node -x,",
    ]
    + [
        "-C 0",
        "-I 500",
        "-I 500 -a -A",
        "-I 500 -a --per-core",
        "-I 500 -x,",
        "-j -e task-clock,cycles",
        "-e duration_time,cs",
    ],
)
@retried
def test_the_layout_is_perfs(options):
    def shape(text):
        text = re.sub(r"[KMG]?/sec", "/sec", re.sub(r"(?m) +$", "", text))
        if "-x" in options or "-j" in options:
            return re.sub(r"\d+", "0", text)
        return re.sub(
            r" *\d+(?=[. ])",
            lambda number: "0".rjust(len(number[0])),
            re.sub(r"(?<=\.)\d+", lambda digits: "x" * len(digits[0]), text),
        )

    if "<not supported>" not in prof("stat", "-e", "cycles", "true").err:
        pytest.skip("with a PMU, perf adds events of the CPU's own")

    # With -I, perf prints nothing if the command has ended by the time that it first looks.
    arguments = ["stat", *options.split(), *(["sleep", 0.1] if "-I" in options else ["true"])]
    assert shape(prof(*arguments).err) == shape(run("perf", *arguments).err)


def test_scaling_and_metrics(fake_kernel):
    machine = Machine(AMD, fake_kernel, FAKE_RUNNING=25)
    text = machine.prof("stat", "-d", "true").err
    assert re.search(r" 8000 +instructions +#    2\.00  insn per cycle +\(25\.00%\)\n", text)
    assert re.search(r"branch-misses +#  120\.00% of all branches", text) and " GHz" in text
    assert "frontend cycles idle" in text and "backend" not in text and "of all L1-dcache accesses" in text
    assert stat("--no-scale", "-e", "cycles", "true", run=machine.prof)[0]["count"] == 1000
    assert (
        stat("-e", "cycles", "true", run=Machine(AMD, fake_kernel, FAKE_RUNNING=0).prof)[0]["count"] == "<not counted>"
    )


def test_cores_add_up_their_threads(fake_kernel):
    rows = stat("-a", "--per-core", "-e", "cycles", "true", run=Machine(AMD, fake_kernel, FAKE_RUNNING=100).prof)
    assert [(row["core"][-2:], row["count"]) for row in rows] == [
        ("C0", 2000),
        ("C1", 2000),
        ("C2", 1000),
        ("C3", 2000),
    ]


def test_repeats_give_the_mean_and_its_deviation(known_work):
    Path("n").write_text("0")
    script = f"read n <n; exec {known_work} calls $n"
    options = ["-r", 3, "--pre", "echo $(($(cat n) + 100)) >n", "-e", GETPPID, "--filter", 'comm != "sh"']
    (row,) = stat(*options, "sh", "-c", script)
    assert (row["count"], row["variance"]) == (200, 28.87)
    assert re.search(r"\(2 runs\)[\s\S]* \+- [\d.]+ seconds time elapsed", prof("stat", "-r2", "true").err)


def test_each_run_has_the_users_descriptor_limit():
    assert run("prlimit", "--nofile=99:999", PROF, "stat", "-r2", "sh", "-c", "ulimit -n").out == "99\n99\n"


@retried
def test_intervals_add_up(known_work):
    script = f"for i in 1 2 3; do {known_work} calls 1000; sleep 0.06; done"
    rows = stat("-I", 50, "-e", GETPPID, "--filter", 'comm != "sh"', "sh", "-c", script)
    assert len(rows) > 1 and sum(row["count"] for row in rows if row["count"] != "<not counted>") == 3000
    assert len(stat("-I", 10, "--interval-count", 3, "-a", "-e", "cs")) == 3


@retried
def test_a_delay_and_a_timeout(known_work):
    script = f"{known_work} calls 500; sleep 1.5; exec {known_work} calls 7"
    assert count("-D", 750, "-e", GETPPID, "sh", "-c", script) == 7
    assert count("--timeout", 50, "-e", "duration_time", "sleep", 60) < 10e9


def attach(background, command, pid, *options):
    """Returns once the events are on."""
    run("sh", "-c", "rm -f ctl ack && mkfifo ctl ack")
    tool = background(PROF, command, "-e", GETPPID, "-p", pid, "--control", "fifo:ctl,ack", *options)
    tell("ping")
    return tool


def tell(command):
    with open("ack", "rb", 0) as acks:
        Path("ctl").write_text(f"{command}\n")
        assert acks.read(5) == b"ack\n\0"


@pytest.mark.threaded
@pytest.mark.parametrize("command", ["stat", "record"])
@retried
def test_attaching_misses_no_thread_and_takes_none_twice(background, known_work, command):
    """Under load, a clone can be preempted for the whole time that attaching takes."""
    process = background(known_work, "threads", 4, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    process.stdout.readline()
    tool = attach(background, command, process.pid, *(["-x,", "-o", "out"] if command == "stat" else []))
    expected = int(process.communicate(b"\n")[0])
    assert tool.wait(30) == 0 and expected
    assert expected == (
        int(Path("out").read_text().split()[-1].split(",")[0]) if command == "stat" else nr_records("SAMPLE")
    )


@pytest.mark.parametrize("command", ["stat", "record"])
def test_control_turns_the_events_on_and_off(background, known_work, command):
    script = f"echo; while read n; do {known_work} calls $n; echo; done"
    shell = background("sh", "-c", script, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
    shell.stdout.readline()
    tool = attach(background, command, shell.pid, "-D", -1, *(["-x,", "-o", "out"] if command == "stat" else []))
    for calls, order in ((1, "enable"), (20, "disable"), (300, f"enable {GETPPID}"), (4000, "stop")):
        shell.stdin.write(b"%d\n" % calls)
        shell.stdout.readline()
        tell(order)
    assert tool.wait(30) == 0
    assert "\n4020," in Path("out").read_text() if command == "stat" else nr_records("SAMPLE") == 4020


def test_threads_are_named_and_the_busiest_is_first(background, split, let_run):
    idle, busy = background("sleep", 60), background(split, 60, 1)
    wait_until(lambda: Path(f"/proc/{busy.pid}/comm").read_text() == "split\n")
    rows = stat("--per-thread", "-p", f"{idle.pid},{busy.pid}", "-e", "task-clock", let_run, busy.pid)
    assert [row["thread"] for row in rows] == [f"split-{busy.pid}", f"sleep-{idle.pid}"]
    assert f"split-{busy.pid}" in prof("stat", "-a", "--per-thread", "-e", "task-clock", let_run, busy.pid).err


@pytest.fixture
def cgroup():
    root = re.search(r"-G looks under (\S+)", prof("doctor").out)
    if not root or not os.access(root[1], os.W_OK):
        pytest.skip("no cgroup can be made")
    path = Path(root[1], f"prof-test-{os.getpid()}")
    path.mkdir()
    yield path
    wait_until(lambda: not (path / "cgroup.procs").read_text())
    path.rmdir()


def test_a_cgroup(cgroup, known_work):
    script = f"{known_work} calls 50; echo $$ >{cgroup}/cgroup.procs; exec {known_work} calls 600"
    inside, everywhere = stat("-e", f"{GETPPID},{GETPPID}", "-G", f"{cgroup.name},", "sh", "-c", script)
    assert (inside["count"], inside["cgroup"]) == (600, cgroup.name) and everywhere["count"] >= 650
    prof("record", "-e", GETPPID, "-G", cgroup, "sh", "-c", script)
    assert nr_records("SAMPLE") == 600
    assert "cannot open the cgroup" in prof("stat", "-G", "missing", "true", status=1).err


def test_status_and_output_files():
    assert "task-clock" in prof("stat", "sh", "-c", "exit 3", status=3).err
    assert not prof("stat", "-o", "out", "true").err
    prof("stat", "-o", "out", "no-such-command", status=1)
    prof("stat", "-o", "out", "--append", "true")
    assert Path("out").read_text().count("Performance counter stats") == 2
    prof("record", "true")
    assert "is a recording" in prof("stat", "-o", "perf.data", "true", status=1).err
    assert '"a,b"' in prof("stat", "-x,", "-e", "cs/name='a,b'/", "true").err


def test_an_interrupt_prints_the_counts(background):
    tool = background(PROF, "stat", "sh", "-c", "echo; exec sleep 60", stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    tool.stdout.readline()
    tool.send_signal(signal.SIGINT)
    assert b"seconds time elapsed" in tool.communicate()[1] and tool.returncode == 130


@pytest.mark.parametrize(
    "options", ["-A true", "--per-thread true", "-r2 -a", "-D -1 true", "-x, -j true", "-aA --per-core"]
)
def test_options_that_make_no_sense(options):
    assert prof("stat", *options.split(), status=2).err
