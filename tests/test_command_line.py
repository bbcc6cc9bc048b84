import os
import re
import shutil

import pytest

from perfdata import Recording
from support import NOBODY, PROF, TOP, needs_root, prof, run, shell, words

COMMANDS = ["top", "record", "report", "script", "diff", "evlist", "buildid-list"]
COMMANDS += ["sched", "sched record", "sched latency", "sched replay"]
READERS = ["report", "script", "evlist", "buildid-list", "sched latency", "sched replay"]


@pytest.fixture
def recording():
    recording = Recording()
    recording.event()
    for tid in range(1, 20001):
        recording.sample(tid, tid)
    recording.write()
    return recording


def test_version():
    assert re.fullmatch(r"prof version \d+\.\d+\.\d+\n", prof("--version").out)
    assert prof("version").out == prof("--version").out


def test_help_lists_every_command():
    text = prof("help").out
    assert all(f"\n    {command} " in text for command in COMMANDS if " " not in command)
    assert prof("-h").out == text


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help(command):
    done = prof(*command.split(), "-h")
    assert f"Usage: prof {command} " in done.out and not done.err
    assert prof("help", *command.split(), env={"PATH": "/no-man"}).out == done.out


@pytest.mark.parametrize("typed, meant", [("recrod", "record"), ("tpo", "top"), ("sched latnecy", "latency")])
def test_a_mistyped_command_gets_a_suggestion(typed, meant):
    assert f"Did you mean '{meant}'?" in prof(*typed.split(), status=2).err


@pytest.mark.parametrize(
    "spelling",
    [
        "-nq -s tid",
        "-qnstid",
        "--show-nr --quiet --sort=tid",
        "-q -n --so tid --",
        "-n --no-show-nr-samples -nq -s tid",
    ],
)
def test_options_parse_as_in_perf(recording, spelling):
    assert words(prof("report", *spelling.split()).out)[0] == ["0.01%", "1", "1::1"]


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("", "name a command"),
        ("sched", "name a command"),
        ("report --mem-mode", "unknown option --mem-mode"),
        ("report -D", "unknown option -D"),
        ("report --s", "ambiguous"),
        ("report -i", "needs a value"),
        ("report --stdio=1", "takes no value"),
        ("report -stdio", "two dashes"),
        ("report perf.data", "use -i"),
        ("report --jobs 0", "from 1 to"),
        ("report -s nonsense", "The keys are: overhead"),
        ("script -F nonsense", "The fields are: comm"),
        ("sched latency -s nonsense", "The keys are: runtime"),
        ("sched latency -C 3-1", "not a list of CPUs"),
        ("sched replay -r x", "not a whole number"),
    ],
)
def test_usage_errors(recording, arguments, message):
    done = prof(*arguments.split(), status=2)
    assert message in done.err and not done.out


@pytest.mark.parametrize("command", READERS)
@pytest.mark.parametrize(
    "contents, message",
    [
        (None, "No such file"),
        (b"", "it is empty"),
        (b"#!/bin/sh\n" * 40, "not a perf.data"),
        (b"PERFILE2h", "cut short"),
    ],
)
def test_bad_files_get_one_message(tmp_path, command, contents, message):
    if contents is not None:
        (tmp_path / "perf.data").write_bytes(contents)
    done = prof(*command.split(), status=1)
    assert message in done.err and "perf.data" in done.err and done.err.count("\n") == 1 and not done.out


@needs_root
def test_another_users_file_needs_force(recording):
    os.chown("perf.data", NOBODY, NOBODY)
    assert "-f" in prof("report", status=1).err
    assert prof("report", "-f").out


@pytest.mark.parametrize("command", ["report -s tid", "script"])
def test_a_closed_pipe_ends_quietly(recording, command):
    done = shell(f"$PROF {command} | head -1")
    assert done.out.count("\n") == 1 and not done.err


def test_a_full_disk_is_a_failure(recording):
    assert "No space left" in shell("$PROF report > /dev/full", status=1).err


@pytest.mark.unsanitized
@needs_root
def test_prof_runs_no_other_program(split):
    environment = {"PATH": "/nonexistent"}
    prof("record", "-q", split, 0.1, 1, env=environment)
    assert "heavy" in prof("report", env=environment).out


@pytest.mark.skipif(not shutil.which("readelf"), reason="needs binutils")
def test_the_libraries_are_linked():
    needed = run("readelf", "-d", PROF).out
    assert all(f"[lib{name}.so" in needed for name in ("elf", "dw", "traceevent", "numa"))


def test_includes_run_one_way():
    layers = [
        "base",
        "sys",
        "event",
        "object",
        "data",
        "capture",
        "machine",
        "unwind",
        "pipeline",
        "hist",
        "record sched stat",
    ]
    level = {name: number for number, names in enumerate(layers) for name in names.split()}
    for path in TOP.glob("util/*/*.[ch]"):
        for top, folder in re.findall(r'#include "(\w+)/([\w-]+)', path.read_text()):
            assert top == "util" and (level[folder] < level[path.parent.name] or folder == path.parent.name), path
    assert not [path for path in TOP.glob("ui/**/*.[ch]") if '#include "builtin' in path.read_text()]
