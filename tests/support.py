"""Runs prof and perf, and reads their tables."""

import contextlib
import functools
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import pytest

from perfdata import CONTEXT_USER, SECOND

TOP = Path(__file__).resolve().parent.parent
PROF = os.environ.get("PROF", str(TOP / "prof"))
FOR_32_BITS = ["-m32", "-idirafter", "/usr/include/x86_64-linux-gnu"]
NOBODY = 65534
AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="sampling the kernel or the whole system needs root")
needs_perf = pytest.mark.skipif(not shutil.which("perf"), reason="perf is not installed")


def run(*command, status=0, **options):
    options.setdefault("timeout", 120)
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run([str(word) for word in command], capture_output=True, **options)
    done.out, done.err = done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace")
    if "Sanitizer" in done.err or "runtime error" in done.err:
        pytest.fail(done.err)  # unlike an assertion, this is never retried
    assert status is None or done.returncode == status, done.err
    return done


def prof(*arguments, **options):
    return run(PROF, *arguments, **options)


def shell(script, **options):
    return run("bash", "-o", "pipefail", "-c", script, env={**os.environ, "PROF": PROF}, **options)


def table(*arguments, **options):
    return json.loads(prof(*arguments, "--format", "json", **options).out)


def counts(keys, *arguments, column="sample", **options):
    """Maps each row of a report, by the value of its key or keys, to one of its numbers."""
    rows = table("report", "-F", f"{column},{keys}", "-g", "none", "--no-children", *arguments, **options)
    names = [name for name in rows[0] if name not in ("event", column)] if rows else []
    return {tuple(row[n] for n in names) if len(names) > 1 else row[names[0]]: row[column] for row in rows}


def body(text):
    """The lines that are neither comments nor empty."""
    return [line for line in text.splitlines() if line.strip() and not line.startswith("#")]


def words(text):
    return [line.split() for line in body(text)]


def stacks(*arguments, **options):
    """Each sample's user frames by name, the innermost first. An inlined one ends in a star."""
    text = prof("script", "-F", "ip,sym", *arguments, **options).out.replace(" (inlined)", "*")
    blocks = ([line.split(maxsplit=1) for line in block.splitlines() if line] for block in text.split("\n\n"))
    return [[name for address, name in block if len(address) < 16] for block in blocks if block]


def share(items, holds):
    assert items
    return sum(map(bool, map(holds, items))) / len(items)


def needs(*programs):
    missing = [name for name in programs if not shutil.which(name)]
    return pytest.mark.skipif(bool(missing), reason=f"{' and '.join(missing)} must be installed")


def compile(output, source, *flags, compiler="gcc"):
    run(compiler, "-Wl,--build-id", TOP / "tests" / "workloads" / source, *flags, "-o", output)
    return Path(output).resolve()


def compile_preload(output, source, *flags):
    """A library to preload into prof."""
    word_size = FOR_32_BITS if Path(PROF).read_bytes()[4] == 1 else []
    return compile(output, source, "-D_GNU_SOURCE", "-shared", "-fPIC", *word_size, *flags)


def move_debug_info(path, to):
    run("objcopy", "--only-keep-debug", path, to)
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={to}", path)


def nr_records(type, *arguments):
    found = re.search(rf" {type} events: +(\d+)", prof("report", "--stats", *arguments).out)
    return int(found[1]) if found else 0


LATENCY_ROW = re.compile(
    r"  (.+?) *\| *([\d.]+) ms \| *(\d+) \| avg: *([\d.]+) ms \| max: *([\d.]+) ms \| "
    r"max start: *([\d.]+) s \| max end: *([\d.]+) s"
)


def latency(*arguments):
    """Maps each task, in order, to (runtime, switches, average, maximum, its start, its end)."""
    rows = map(LATENCY_ROW.fullmatch, prof("sched", "latency", *arguments).out.splitlines())
    return {row[1]: tuple(map(float, row.groups()[1:])) for row in rows if row}


def record_schedule(*command, options=()):
    """Returns the pid of the command, to tell it from others of its name."""
    return prof("sched", "record", *options, "sh", "-c", 'echo $$; exec "$@"', "sh", *command).out.split()[0]


def stop_prof_during(*command):
    """A workload during which prof gets no CPU time at all."""
    return ["sh", "-c", 'kill -STOP $PPID; "$@"; kill -CONT $PPID', "sh", *command]


def thread_ids(schedload_output):
    """A trace holds the whole system, where other tests run threads of the same names."""
    return {name: int(tid) for name, tid, *_ in words(schedload_output)}


def retried(test):
    """For a test that a stall, or other work on the machine, can spoil. Each attempt starts with the same files."""

    @functools.wraps(test)
    def attempt_six_times(*arguments, **fixtures):
        folder = Path.cwd()
        with tempfile.TemporaryDirectory() as saved:
            run("cp", "-aT", folder, saved)
            for _ in range(5):
                try:
                    return test(*arguments, **fixtures)
                except (AssertionError, LookupError, ValueError) as failure:
                    warnings.warn(f"tried again after {failure!r:.200}", stacklevel=1)
                run("find", folder, "-mindepth", 1, "-delete")
                run("cp", "-aT", saved, folder)
        return test(*arguments, **fixtures)

    return attempt_six_times


class Program:
    """A compiled workload, and where its functions lie once it is mapped at BASE."""

    BASE = 0x5500_0000_0000

    def __init__(self, path):
        self.path = str(path)
        lines = (line.split() for line in run("nm", path).out.splitlines())
        self.addresses = {line[2]: self.BASE + int(line[0], 16) for line in lines if len(line) == 3}
        self.build_id = bytes.fromhex(re.search(r"Build ID: (\w+)", run("readelf", "-n", path).out)[1])

    def __getitem__(self, function):
        return self.addresses[function] + 1

    def __str__(self):
        return self.path

    def map_into(self, recording, pid, name="app", time=0, path=None):
        recording.comm(pid, name, time)
        recording.mmap(pid, self.BASE, 0x10000, path or self.path, time, build_id=self.build_id)

    def sample_into(self, recording, pid, paths):
        """A sample for each (tid, functions), the outermost function first."""
        for number, (tid, path) in enumerate(paths):
            chain = [self[name] + 8 for name in reversed(path.split())]
            recording.sample(SECOND + number, tid, chain[0], 1000, pid=pid, chain=[CONTEXT_USER, *chain])


def stat(*arguments, run=prof, **options):
    """The rows of prof stat, with each count that there is as a number."""
    rows = [json.loads(line) for line in run("stat", "-j", *arguments, **options).err.splitlines() if line[:1] == "{"]
    return [
        {**row, "count": row["counter-value"] if "<" in row["counter-value"] else float(row["counter-value"])}
        for row in rows
    ]


def list_open_paths(pid):
    """Omits a descriptor that the process closes during the listing."""
    paths = []
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            paths.append(os.readlink(descriptor))
    return paths


def wait_until(holds, explain=str):
    deadline = time.monotonic() + 60
    while not (result := holds()):
        assert time.monotonic() < deadline, explain()
        time.sleep(0.01)
    return result
