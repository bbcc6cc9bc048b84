import os
import re
import resource
import signal
import stat
from pathlib import Path

import pytest

from support import NOBODY, PROF, counts, needs_root, nr_records, prof, retried, run, shell, table, wait_until

pytestmark = needs_root
MAX_RATE = "sys/kernel/perf_event_max_sample_rate"


def shares(*arguments):
    return counts("sym", *arguments, column="overhead")


@retried
def test_the_profile_of_a_command(split):
    done = prof("record", "--", split, 1, 3)
    found = shares()
    assert [found["heavy"], found["medium"], found["light"]] == pytest.approx([50, 33.3, 16.7], abs=4)
    assert f"({nr_records('SAMPLE')} samples)" in done.err and not done.out


def test_the_file_is_private_and_the_old_one_is_kept():
    prof("record", "true")
    first = Path("perf.data").read_bytes()
    prof("record", "true")
    assert sorted(os.listdir()) == ["perf.data", "perf.data.old"] and Path("perf.data.old").read_bytes() == first
    assert stat.S_IMODE(os.stat("perf.data").st_mode) == 0o600


def test_a_failed_start_leaves_earlier_recordings_alone():
    Path("perf.data").write_text("newer")
    Path("perf.data.old").write_text("older")
    assert "cannot run 'no-such-program'" in prof("record", "no-such-program", status=1).err
    assert {path.name: path.read_text() for path in Path().iterdir()} == {
        "perf.data": "newer",
        "perf.data.old": "older",
    }


def test_only_a_trusted_link_is_followed():
    Path("target").write_text("precious")
    os.symlink("target", "perf.data")
    os.lchown("perf.data", NOBODY, NOBODY)
    prof("record", "true")
    assert Path("target").read_text() == "precious" and not os.path.islink("perf.data")
    os.symlink("target", "mine")
    prof("record", "-o", "mine", "true")
    assert os.path.islink("mine") and table("evlist", "-i", "target") and Path("target.old").read_text() == "precious"


def test_both_recordings_survive_when_the_old_one_cannot_be_moved():
    Path("perf.data").write_text("earlier")
    os.mkdir("perf.data.old")
    name = re.search(r"The new recording is (\S+)\.", prof("record", "true", status=1).err)[1]
    assert Path("perf.data").read_text() == "earlier" and table("evlist", "-i", name)


@pytest.mark.parametrize("script, status", [("exit 0", 0), ("exit 7", 7), ("kill -KILL $$", 137)])
def test_the_commands_status_is_passed_on(script, status):
    assert not prof("record", "-q", "sh", "-c", script, status=status).out


def test_the_command_keeps_its_streams_signals_and_limits():
    script = "cat; grep ^Sig[BI] /proc/self/status; ulimit -n; ls /proc/self/fd"
    assert prof("record", "-q", "sh", "-c", script, input=b"hi\n").out == run("sh", "-c", script, input=b"hi\n").out


def test_cycles_work_with_or_without_a_pmu(split):
    prof("record", "-e", "cycles", split, 0.1, 1)
    assert table("evlist")[0]["event"] in ("cycles", "cpu-clock") and "heavy" in shares()


@retried
def test_attaching_to_a_process_names_its_threads(schedload, background, let_run):
    process = background(schedload, 60, 2, 0, 0)
    tasks = Path(f"/proc/{process.pid}/task")
    wait_until(lambda: sum(path.read_text().startswith("spin") for path in tasks.glob("*/comm")) == 2)
    tid, other = set(map(int, os.listdir(tasks))) - {process.pid}
    prof("record", "-p", process.pid, let_run, tid, other)
    assert set(counts("comm")) == {"spin-0", "spin-1"} and {"schedload", "[vdso]"} & set(counts("dso"))
    prof("record", "-t", tid, let_run, tid)
    assert set(counts("tid")) == {tid}


def test_recording_ends_with_the_process(split, background):
    process = background(split, 60, 1)
    recorder = background(PROF, "record", "-p", process.pid)
    wait_until(lambda: os.path.exists("perf.data") and nr_records("SAMPLE") > 100)
    process.kill()
    assert recorder.wait(20) == 0 and "heavy" in shares()


def test_the_whole_system_and_chosen_cpus(split, background, let_run):
    cpu = max(os.sched_getaffinity(0))
    pid = background("taskset", "-c", cpu, split, 20, 1).pid
    prof("record", "-a", let_run, pid)
    assert ("split", "heavy") in counts("comm,sym")
    prof("record", "-C", cpu, let_run, pid)
    assert set(counts("cpu")) == {cpu} and ("split", "heavy") in counts("comm,sym")


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
def test_a_process_that_starts_on_another_cpu_has_its_names(split, let_run):
    first, *_, last = sorted(os.sched_getaffinity(0))
    script = f"taskset -c {first} {split} 20 1 & {let_run} $!; taskset -pc {last} $!; {let_run} $!; kill $!"
    prof("record", "-C", last, "sh", "-c", script)
    assert ("split", "heavy") in counts("comm,sym")


def test_tracepoints_are_counted_exactly():
    dd = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=1000", "status=none"]
    prof("record", "-e", "syscalls:sys_enter_write,page-faults", *dd)
    assert {row["event"]: row["sample"] for row in table("report", "-n", "-s", "comm")}[
        "syscalls:sys_enter_write"
    ] == 1000
    prof("record", "-e", "syscalls:sys_enter_write", "-c", 10, "taskset", "-c", min(os.sched_getaffinity(0)), *dd)
    assert nr_records("SAMPLE") == 100 and counts("comm", column="period") == {"dd": 1000}


@pytest.mark.unsanitized
def test_tracefs_is_mounted_when_it_must_be():
    if run("unshare", "-m", "true", status=None).returncode:
        pytest.skip("cannot make a mount namespace")
    unmount = "umount -l /sys/kernel/tracing /sys/kernel/debug 2>/dev/null; test ! -e /sys/kernel/tracing/events"
    shell(f"unshare -m sh -c '{unmount} && $PROF record -e sched:sched_switch sleep 0.01'")
    assert nr_records("SAMPLE") >= 1


@retried
def test_frame_pointer_call_chains(calls):
    prof("record", "--call-graph", "fp", calls, 100)
    children = {row["symbol"]: row["overhead_children"] for row in table("report", "-s", "sym")}
    assert children["main"] > 90 and children["outer"] > children["recurse"] > 0


def test_a_pipe_holds_only_the_recording(split):
    done = shell(f"$PROF record -o - -- sh -c 'echo noise; {split} 0.2 1' | $PROF report -i - -s sym")
    assert "heavy" in done.out and "noise" in done.err and not os.listdir()


def test_losses_are_reported_even_quietly():
    script = "kill -STOP $PPID; dd if=/dev/zero of=/dev/null bs=1 count=5000 status=none; kill -CONT $PPID"
    done = prof("record", "-q", "-m", 1, "-e", "syscalls:sys_enter_write", "sh", "-c", script)
    lost = int(re.search(r"lost (\d+) samples", done.err)[1])
    # The exits of the two processes may be among the lost records.
    assert 0 <= lost + nr_records("SAMPLE") - 5000 < 20
    report = prof("report")
    assert f"# Total Lost Samples: {lost}\n" in report.out and f"lost {lost} samples" in report.err


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_recording_and_the_command(split, background, stop):
    recorder = background(PROF, "record", "-q", split, 60, 1)
    wait_until(lambda: os.path.exists("perf.data") and os.path.getsize("perf.data") > 20000)
    recorder.send_signal(stop)
    assert recorder.wait(20) == 128 + stop and "heavy" in shares()


def test_a_failed_write_leaves_a_readable_file_and_a_living_command(split):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (120000, 120000))

    done = prof("record", "-F", 4000, "sh", "-c", f"{split} 2 1; echo survived", preexec_fn=limit, status=1)
    assert "cannot write perf.data" in done.err and done.out == "survived\n" and "heavy" in shares()


@pytest.mark.parametrize("command", [["record"], ["top", "--iterations", 1]])
class TestFrequency:
    def test_max_is_the_kernels_limit(self, proc_root, command):
        done = prof(*command, "-F", "max", "true", env=proc_root({MAX_RATE: "1234\n"}))
        assert "maximum frequency rate of 1234 Hz" in done.err
        assert "[1234Hz " in done.out or table("evlist")[0]["sample_freq"] == 1234

    def test_a_higher_rate_is_lowered(self, proc_root, command):
        done = prof(*command, "-F", 9000, "true", env=proc_root({MAX_RATE: "1234\n"}))
        assert "warning" in done.err and "lowered to 1234 Hz" in done.err
        assert "[1234Hz " in done.out or table("evlist")[0]["sample_freq"] == 1234

    def test_or_refused(self, proc_root, command):
        done = prof(*command, "-F", 9000, "--strict-freq", "true", env=proc_root({MAX_RATE: "1234\n"}), status=1)
        assert "limit of 1234 Hz" in done.err and not os.path.exists("perf.data")

    def test_an_unreadable_limit(self, proc_root, command):
        assert "Give -F a number" in prof(*command, "-F", "max", "true", env=proc_root({MAX_RATE: "x"}), status=1).err

    @pytest.mark.parametrize("rate", ["-F 0", "-F junk", "-F 10x", "-F -5", "-F 100 -c 100", "-c 100 -F max"])
    def test_bad_rates(self, command, rate):
        assert "-F" in prof(*command, *rate.split(), "true", status=2).err


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        ("-p 2147483647", 1, "no such process: 2147483647"),
        ("-t 2147483647", 1, "no such thread"),
        ("-p one", 2, "not a process or thread id"),
        ("-C 9999 true", 1, "CPU 9999"),
        ("-e nonsense true", 2, "unknown event 'nonsense'"),
        ("-e sched:nonsense true", 2, "unknown event"),
        ("-m 0 true", 2, "not a number of pages"),
        ("--call-graph lbr true", 2, "not supported"),
        ("-o missing/perf.data true", 1, "cannot write missing/perf.data"),
        ("/etc/passwd", 1, "Permission denied"),
    ],
)
def test_bad_requests(arguments, status, message):
    assert message in prof("record", *arguments.split(), status=status).err and not os.listdir()


@pytest.mark.unsanitized
class TestOrdinaryUser:
    @pytest.fixture
    def as_nobody(self, scratch):
        paranoid = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
        if paranoid != 2:
            pytest.skip(f"perf_event_paranoid is {paranoid}, not 2")
        return lambda *words, **options: run(scratch / "prof", *words, user=NOBODY, cwd=scratch, **options)

    def test_user_space_can_be_sampled(self, as_nobody, calls):
        recorded = as_nobody("record", "-g", "-o", "-", calls, 50)
        assert "user space only" in recorded.err and "main" in prof("report", "-i", "-", input=recorded.stdout).out

    @pytest.mark.parametrize(
        "arguments, message",
        [
            ("record -a -o - true", "perf_event_paranoid is 2"),
            ("top --iterations 1", "perf_event_paranoid is 2"),
            ("record -p 1 -o - true", "Run as its owner"),
            ("sched record -o - true", "Run as root"),
        ],
    )
    def test_a_refusal_says_what_to_do(self, as_nobody, arguments, message):
        done = as_nobody(*arguments.split(), status=1)
        assert message in done.err and done.err.count("\n") == 1


def test_the_rate_limit_is_not_reported_for_events_without_a_frequency(proc_root):
    environment = proc_root({MAX_RATE: "1000\n"})
    assert "Hz" not in prof("record", "--strict-freq", "-e", "sched:sched_switch", "true", env=environment).err
    assert prof("record", "-e", "cpu-clock,task-clock", "true", env=environment).err.count("lowered to 1000 Hz") == 1
