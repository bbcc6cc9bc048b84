"""Which recording a command reads when it is given no path, for each kind of standard input."""

import gzip
import os
import shlex
import socket
import subprocess
from pathlib import Path

import pytest

from perfdata import SECOND, Recording
from support import PROF, needs, prof, run, shell

READERS = [
    "report",
    "script",
    "annotate",
    "evlist",
    "buildid-list",
    "diff",
    "flamegraph -o -",
    "export --format folded",
    "export --format trace",
    *(f"sched {name}" for name in ("latency", "why", "timehist", "map", "script", "replay")),
]
SHELLS = [pytest.param(name, marks=needs(name)) for name in ("bash", "dash", "zsh")]
DEFAULT_NOTICE = "reading perf.data"


@pytest.fixture(autouse=True)
def recordings():
    """The only event of each file is named after the file."""
    for name in ("perf.data", "perf.data.old", "new.data", "new.pipe"):
        recording = Recording()
        recording.event(name)
        recording.sample(SECOND)
        recording.write(name, pipe=name == "new.pipe")
    Path("new.gz").write_bytes(gzip.compress(Path("new.data").read_bytes()))
    Path("lines").write_text("first\nsecond\n")


def run_script(shell_name, script, **options):
    return run(shell_name, "-c", script.replace("$PROF", shlex.quote(PROF)), **options)


@pytest.mark.parametrize("command", READERS)
@pytest.mark.parametrize(("writer", "cause"), [("zcat missing.gz", "is empty"), ("cat new.gz", "is gzip data")])
def test_every_reader_rejects_a_pipe_without_a_recording(command, writer, cause):
    done = run_script("bash", f"{writer} | $PROF {command}", status=1)
    assert f"the standard input: it {cause}" in done.err and not done.out


@pytest.mark.parametrize("command", READERS)
def test_every_reader_reads_a_redirected_file(command):
    Path("perf.data").write_text("not a recording")
    explicit = shell(f"$PROF {command} {'-' if command == 'diff' else '-i -'} <new.data", status=None)
    implicit = shell(f"$PROF {command} <new.data", status=explicit.returncode)
    assert (implicit.out, implicit.err) == (explicit.out, explicit.err) and "it is text" not in implicit.err


@pytest.mark.parametrize("shell_name", SHELLS)
@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("false | $PROF evlist", "is empty"),
        ("{ sleep 0.2; false; } | $PROF evlist", "is empty"),
        ("false | timeout 99 $PROF evlist | cat", "is empty"),
        ("echo garbage | $PROF evlist", "is text"),
        ("head -c 100 /dev/zero | $PROF evlist", "is binary data"),
        ("head -c 5 new.data | $PROF evlist", "is cut short"),
        ("cat lines | while read line; do false | $PROF evlist; done", "is empty"),
        ("$PROF evlist <new.gz", "is gzip data"),
        ("$PROF evlist -i - </dev/null", "is empty"),
        ("$PROF evlist -i - <&-", "is closed"),
    ],
)
def test_bad_input_of_the_command_itself_is_an_error(shell_name, script, cause):
    done = run_script(shell_name, script, status=None)
    assert f"the standard input: it {cause}" in done.err and not done.out


@pytest.mark.parametrize("shell_name", SHELLS)
@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("$PROF evlist <new.data", ["new.data"]),
        ("$PROF evlist <new.pipe", ["new.pipe"]),
        ("zcat new.gz | $PROF evlist", ["new.data"]),
        ("{ head -c 3 new.pipe; sleep 0.1; tail -c +4 new.pipe; } | $PROF evlist", ["new.pipe"]),
        ("{ $PROF evlist; $PROF evlist; } <new.data", ["new.data", "new.data"]),
        ("cat lines new.data >both; { read line; read line; $PROF evlist; } <both", ["new.data"]),
        ("$PROF evlist </dev/null", ["perf.data"]),
        ("$PROF evlist <&-", ["perf.data"]),
        ("cat new.pipe | $PROF evlist -i perf.data", ["perf.data"]),
    ],
)
def test_unambiguous_input_is_read_silently(shell_name, script, expected):
    done = run_script(shell_name, script)
    assert done.out.split() == expected and not done.err


@pytest.mark.parametrize("shell_name", SHELLS)
@pytest.mark.parametrize("form", ["cat lines | LOOP", "LOOP <lines"])
@pytest.mark.parametrize("wrapper", ["", "timeout 99"])
def test_input_of_a_read_loop_is_not_consumed(shell_name, form, wrapper):
    done = run_script(shell_name, form.replace("LOOP", f"while read line; do {wrapper} $PROF evlist; echo $line; done"))
    assert done.out.split() == ["perf.data", "first", "perf.data", "second"] and done.err.count(DEFAULT_NOTICE) == 2


@pytest.mark.parametrize(
    ("data", "expected"), [(b"", "perf.data"), (b"next host\n", "perf.data"), (None, "new.data")], ids=str
)
def test_pipe_of_a_session_leader(data, expected):
    """As under sshd: the command has its own session, and the parent closes the pipe at the end of the input."""
    done = prof("evlist", input=Path("new.data").read_bytes() if data is None else data, start_new_session=True)
    assert done.out.split() == [expected] and (DEFAULT_NOTICE in done.err) == (expected == "perf.data")


@pytest.mark.parametrize("wrapper", ["", "timeout 99 timeout 98"])
def test_slow_pipeline_is_waited_for(wrapper):
    writer = "until test -s stderr; do sleep 0.05; done; cat new.pipe"
    assert shell(f"{{ {writer}; }} | {wrapper} $PROF evlist 2>stderr").out == "new.pipe\n"


@pytest.mark.parametrize("caller", [[], ["sh", "-c", '"$@"; exit', "sh"]], ids=["writer", "script"])
def test_idle_inherited_pipe_times_out(caller):
    read_fd, write_fd = os.pipe()
    with open(read_fd, "rb", 0) as reader, open(write_fd, "wb", 0):
        done = run(*caller, PROF, "evlist", stdin=reader)
    assert done.out == "perf.data\n" and DEFAULT_NOTICE in done.err


def test_socket_is_read_only_on_request():
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.sendall(Path("new.pipe").read_bytes())
        ours.shutdown(socket.SHUT_WR)
        done = prof("evlist", stdin=theirs)
        assert done.out == "perf.data\n" and DEFAULT_NOTICE in done.err
        assert prof("evlist", "-i", "-", stdin=theirs).out == "new.pipe\n"


def test_terminal_means_the_default_file():
    controller_fd, terminal_fd = os.openpty()
    with open(controller_fd, "rb", 0), open(terminal_fd, "rb", 0) as terminal:
        done = prof("evlist", stdin=terminal)
        assert done.out == "perf.data\n" and not done.err
        assert "terminal" in prof("evlist", "-i", "-", stdin=terminal, status=2).err


def test_closed_input_is_not_confused_with_the_output_file():
    shell("$PROF export --format folded -o out <&-", stdin=subprocess.DEVNULL)
    assert Path("out").read_text()
