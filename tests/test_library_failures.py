"""A library that crashes or loops ends prof with status 1 and the name of the file. A truncated mapping is reported."""

import ctypes
import os
import platform
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from perfdata import SECOND, Recording
from support import PROF, Program, compile, compile_preload, counts, needs, nr_records, prof, run, wait_until
from tmux import Tmux

FAULT_CAUSES = {
    "null-pointer": "SIGSEGV",
    "stack-overflow": "SIGSEGV",
    "bus-error": "SIGBUS",
    "double-free": "SIGABRT",
    "exit": "fatal library error",
    "malloc-loop": "CPU timeout",
}


def inject_fault(function, fault="null-pointer", **variables):
    """Returns an environment in which the library function `function` fails."""
    library = compile_preload("faulty.so", "faulty-library.c", f"-DFUNCTION={function}")
    return {**os.environ, "LD_PRELOAD": str(library), "FAULT": fault, **variables}


def write_recording(program, path=None, functions=("heavy",)):
    recording = Recording()
    recording.event()
    program.map_into(recording, 1, path=path)
    for index, function in enumerate(functions):
        recording.sample(SECOND + index, 1, program[function])
    recording.write()


@pytest.mark.unsanitized
@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize(("fault", "cause"), FAULT_CAUSES.items())
def test_each_fault_ends_with_status_1_and_the_file_name(split, fault, cause, jobs):
    write_recording(split)
    environment = inject_fault("dwarf_getaranges", fault)
    done = prof("report", "-s", "srcline", "--jobs", jobs, env=environment, status=1, timeout=30)
    assert f"prof: {cause} while reading {split} with libdw" in done.err and not done.out


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("function", "command"),
    [
        ("dwelf_elf_gnu_build_id", "report"),
        ("elf_nextscn", "report"),
        ("gelf_getphdr", "report"),
        ("gelf_getsym", "report"),
        ("dwarf_begin_elf", "report -s srcline"),
        ("dwarf_getsrc_die", "report -s srcline"),
        ("dwarf_end", "report -s srcline"),
        ("ZydisDecoderDecodeFull", "annotate"),
    ],
)
def test_each_reader_of_a_binary_names_it(split, function, command):
    if function.startswith("Zydis") and platform.machine() != "x86_64":
        pytest.skip("Zydis decodes only x86")
    write_recording(split)
    assert f"while reading {split} with" in prof(*command.split(), env=inject_fault(function), status=1).err


@pytest.mark.unsanitized
def test_crash_in_decompression_names_the_recording(stacked):
    stacked.compress()
    stacked.write("packed.data")
    done = prof("report", "-i", "packed.data", env=inject_fault("ZSTD_decompressStream"), status=1)
    assert "while reading packed.data with libzstd" in done.err


@pytest.mark.unsanitized
def test_crash_message_escapes_control_characters(split, tmp_path):
    write_recording(split, path=shutil.copy(split.path, tmp_path / "é\033[2J").as_posix())
    assert "/é\\x1b[2J with libelf" in prof("report", env=inject_fault("gelf_getsym"), status=1).err


@pytest.mark.unsanitized
def test_crash_keeps_the_previous_output_file(stacked):
    Path("out.svg").write_text("previous")
    prof("flamegraph", "-o", "out.svg", env=inject_fault("gelf_getsym"), status=1)
    assert [path.read_text() for path in Path().glob("out.svg*")] == ["previous"]


@pytest.mark.unsanitized
def test_crash_outside_any_reader_blames_no_file(stacked):
    done = run("prlimit", "--core=0", PROF, "report", env=inject_fault("sched_getaffinity"), status=-signal.SIGSEGV)
    assert "while reading" not in done.err


@pytest.mark.unsanitized
def test_watchdog_signal_from_another_process_changes_nothing(background, tmp_path):
    """The signal arrives at arbitrary instructions in libdw and malloc, in every thread."""
    functions = [f"function_{index}" for index in range(1500)]
    Path("many.c").write_text("".join(f"int {name}(int x) {{ return x + 1; }}\n" for name in functions))
    program = Program(compile("app", "split.c", "-g", tmp_path / "many.c"))
    write_recording(program, functions=functions)
    command = [PROF, "report", "-s", "srcline", "--jobs", 2]
    expected = run(*command).stdout
    tgkill = ctypes.CDLL(None).tgkill
    for _ in range(10):
        with open("out", "wb") as output:
            # Ignored, the signal cannot end prof before its handler is installed.
            process = background(
                *command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                preexec_fn=lambda: signal.signal(signal.SIGVTALRM, signal.SIG_IGN),
            )

        def signal_threads_and_poll(process=process):
            for _ in range(200):
                for tid in os.listdir(f"/proc/{process.pid}/task"):
                    tgkill(process.pid, int(tid), signal.SIGVTALRM)
            return process.poll() is not None

        wait_until(signal_threads_and_poll)
        assert process.returncode == 0 and Path("out").read_bytes() == expected


@pytest.mark.unsanitized
@pytest.mark.parametrize("fault", ["null-pointer", "malloc-loop"])
def test_crash_while_unwinding_keeps_the_recording_and_the_workload(background, split, fault):
    compile("second", "split.c", "-O2")  # other content, so that its unwind rules are read anew
    script = f"unset LD_PRELOAD; {split} 0.3 1; read line; ./second 0.3 1; read line; echo $line >finished"
    environment = inject_fault("dwarf_getcfi_elf", fault, FAULT_TRIGGER="trigger")
    with open("stderr", "wb") as stderr:
        options = {"stdin": subprocess.PIPE, "stderr": stderr, "bufsize": 0, "env": environment}
        recorder = background(PROF, "record", "-g", "sh", "-c", script, **options)
    wait_until(lambda: Path("perf.data").exists() and "heavy" in prof("report", status=None).out)
    sample_count = nr_records("SAMPLE")
    Path("trigger").touch()
    recorder.stdin.write(b"\n")
    wait_until(lambda: "waiting for the command" in Path("stderr").read_text())
    assert "with libdw" in Path("stderr").read_text() and recorder.poll() is None
    recorder.stdin.write(b"unharmed\n")
    assert recorder.wait(60) == 1 and Path("finished").read_text() == "unharmed\n"
    assert nr_records("SAMPLE") >= sample_count and "heavy" in counts("sym")


@pytest.mark.unsanitized
def test_crash_while_embedding_symbols_keeps_the_recording(split):
    done = prof("record", split, 0.2, 1, env=inject_fault("gelf_getsym"), status=1)
    assert "with libelf" in done.err and "heavy" in counts("sym")


@needs("tmux")
@pytest.mark.unsanitized
@pytest.mark.parametrize("fault", ["null-pointer", "malloc-loop"])
def test_crash_in_the_tui_restores_the_terminal(split, tmp_path, fault):
    write_recording(split)
    library = inject_fault("dwarf_getsrc_die")["LD_PRELOAD"]
    tmux = Tmux(tmp_path / "socket", width=250)
    try:
        # dash, unlike bash, never restores the terminal's modes itself.
        tmux.start(f"sh -c 'FAULT={fault} LD_PRELOAD={library} prof report; echo status $?; stty -a >modes'", "q quit")
        tmux.press("a", f"while reading {split} with libdw.*\nstatus 1\nready>")
        assert " icanon " in Path("modes").read_text()
        tmux.expect_sane()
    finally:
        tmux.run("kill-server")


@pytest.mark.unsanitized
def test_crash_message_follows_the_exit_of_the_pager(split):
    write_recording(split)
    environment = inject_fault("dwarf_getsrc_die", PAGER="cat >/dev/null; sleep 0.2; echo pager exits >&2")
    controller, terminal = os.openpty()
    command = [PROF, "script", "--header", "-F", "+srcline"]
    done = subprocess.run(command, stdin=terminal, stdout=terminal, stderr=subprocess.PIPE, env=environment, timeout=60)
    os.close(controller)
    os.close(terminal)
    # A 64-bit pager complains about the library that is preloaded into a 32-bit prof.
    messages = b"".join(line for line in done.stderr.splitlines(True) if not line.startswith(b"ERROR: ld.so:"))
    assert done.returncode == 1 and messages.startswith(b"pager exits\nprof: SIGSEGV while reading")


@pytest.mark.unsanitized
def test_binary_truncated_while_mapped_is_reported(split, tmp_path):
    path = shutil.copy(split.path, tmp_path / "app").as_posix()
    write_recording(split, path=path)
    environment = inject_fault("dwarf_getaranges", "truncate", FAULT_PATH=path)
    done = prof("report", "-q", "-s", "srcline", "--jobs", 1, env=environment)
    assert f"warning: {path} was truncated" in done.err and "100.00%" in done.out
