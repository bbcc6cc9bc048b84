"""Names of code that is compiled at run time, from perf maps and jitdumps."""

import os
import random
import re
import struct
from collections import Counter
from pathlib import Path

import pytest

import perfdata
from support import NOBODY, compile, counts, needs, needs_perf, needs_root, prof, retried, run, share, stacks

CODE = 0x7F0000000000
needs_x86 = pytest.mark.skipif(os.uname().machine != "x86_64", reason="the workload's code is for x86-64")


@pytest.fixture(scope="module")
def jit(scratch):
    return compile(scratch / "jit", "jit.c", "-O2")


def with_anonymous_code():
    recording = perfdata.Recording()
    recording.event()
    recording.mmap(7, CODE, 1 << 30, "//anon")
    os.mkdir("tmp")
    return recording


def is_evenly_split(rows):
    return 0.35 < rows["first"] / (rows["first"] + rows["second"]) < 0.65


@needs_x86
@pytest.mark.threaded
@pytest.mark.parametrize("kind", ["map", "dump"])
@retried
def test_names_outlast_the_compilers_file(jit, kind):
    os.remove(prof("record", "-g", jit, kind).out.strip())
    assert is_evenly_split(counts("sym"))
    assert share(stacks("--no-inline"), lambda stack: stack[1:3] == ["enter", "main"]) > 0.9


@needs_x86
@needs_perf
@pytest.mark.parametrize("kind, options", [("map", ""), ("dump", "-k 1"), ("dump", "")])
@retried
def test_perfs_recordings_need_no_inject_step(jit, kind, options):
    path = run("perf", "record", "-o", "perf.data", *options.split(), jit, kind).out.strip()
    rows = counts("sym")
    os.remove(path)
    assert is_evenly_split(rows) and "no perf map or jitdump" in prof("report").err


@needs_x86
@pytest.mark.threaded
@retried
def test_top_follows_a_growing_file(jit):
    done = prof("top", "-d", 0.1, "-z", "--format", "csv", jit, "dump")
    assert ",first" in done.out and ",second" in done.out


@needs_x86
@needs_root
@retried
def test_a_perf_map_in_a_container(jit):
    script = f"exec 3<{jit}; mount -t tmpfs none /tmp && cat <&3 >/tmp/jit && chmod +x /tmp/jit && /tmp/jit map"
    prof("record", "unshare", "-mpf", "sh", "-c", script)
    assert is_evenly_split(counts("sym"))


@needs("node")
@pytest.mark.parametrize("tier", ["--no-opt", "--no-concurrent-recompilation"])
@pytest.mark.parametrize("flag", ["--perf-basic-prof", "--perf-prof"])
@retried
def test_node(flag, tier):
    """Left alone, V8 optimizes on another thread and at no set time. Until then, its builtins do most of the work."""
    source = "function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2) }\n"
    Path("app.js").write_text(
        source + "while (process.cpuUsage().user < 500_000) fib(25); fib(35); console.log(process.pid)"
    )
    pid = int(prof("record", "-g", "node", flag, tier, "app.js").out)
    Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
    compiled = {name: count for (dso, name), count in counts("dso,sym").items() if dso.startswith("[JIT]")}
    assert sum(count for name, count in compiled.items() if "fib" in name) > 0.9 * sum(compiled.values())
    assert share([stack for stack in stacks() if "fib" in stack[0]], lambda stack: stack[-1] == "_start") > 0.95


def test_a_jitdump_of_200000_functions_with_reused_addresses():
    recording, dice, expected = with_anonymous_code(), random.Random(1), Counter()
    parts = [struct.pack("6IQQ", 0x4A695444, 1, 40, 62, 0, 7, 10, 0)]
    recording.mmap(7, 0x1000, 0x1000, "/jit-7.dump", time=10)
    for number in range(200_000):
        time, start, size = 100 + number * 10, CODE + dice.randrange(1 << 20), dice.choice([16, 300, 5000])
        name = f"f{number}".encode() + b"\0"
        parts.append(struct.pack("IIQ8x4Q", 0, 56 + len(name), time, start, start, size, number) + name)
        if number % 1000 == 1:
            old, start = start, start + (1 << 21)
            parts.append(struct.pack("IIQ8x5Q", 1, 64, time + 1, start, old, start, size, number))
        if number % 20 == 1:
            recording.sample(time + 5, 7, start + dice.randrange(size))
            expected[f"f{number}"] += 1
    Path("jit-7.dump").write_bytes(b"".join(parts) + b"\0\0\0")
    assert counts("sym", "-i", recording.write(), "--symfs", ".") == expected


def test_an_untidy_perf_map():
    recording = with_anonymous_code()
    lines = [f"{CODE:x} 10 old", "nonsense", f"0x{CODE:x} 0x10 new name\r", "", f"{CODE + 32:x} 10 \x1b[2Jlast"]
    Path("tmp/perf-7.map").write_text("\n".join(lines))
    for offset in (0, 16, 32):
        recording.sample(1, 7, CODE + offset)
    assert counts("sym", "-i", recording.write(), "--symfs", ".") == {
        "new name": 1,
        f"{CODE + 16:#x}": 1,
        "\x1b[2Jlast": 1,
    }
    assert re.search(r"\\x1b\[2Jlast", prof("script", "--symfs", ".").out)


@needs_root
def test_another_users_map_needs_force():
    recording = with_anonymous_code()
    Path("tmp/perf-7.map").write_text(f"{CODE:x} 10 theirs\n")
    os.chown("tmp/perf-7.map", NOBODY, NOBODY)
    recording.sample(1, 7, CODE)
    done = prof("report", "-i", recording.write(), "--symfs", ".")
    assert "theirs" not in done.out and "another user" in done.err
    assert "theirs" in prof("report", "--symfs", ".", "-f").out
