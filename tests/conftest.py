import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from perfdata import CALLCHAIN, USUAL, Recording
from support import AS_NOBODY, NOBODY, PROF, TOP, Program, compile, compile_preload, run


@pytest.fixture(scope="session")
def scratch():
    """A folder that any user may read, with a copy of prof. It is also the home in which perf keeps its cache."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        os.environ["HOME"] = name
        for variable in ("PERF_BUILDID_DIR", "DEBUGINFOD_URLS", "PAGER", "PERF_PAGER", "NO_COLOR"):
            os.environ.pop(variable, None)
        shutil.copy(PROF, Path(name, "prof"))
        yield Path(name)


@pytest.fixture(autouse=True)
def empty_directory(scratch, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def precedence(request):
    """A timed test comes before any other load on the machine, if it may ask for that."""
    usual = os.getpriority(os.PRIO_PROCESS, 0)
    with contextlib.suppress(PermissionError):
        os.setpriority(os.PRIO_PROCESS, 0, -20 if request.node.get_closest_marker("timed") else usual)
    yield
    os.setpriority(os.PRIO_PROCESS, 0, usual)


def build(scratch, name, *flags):
    return Program(compile(scratch / name, f"{name}.c", "-g", *flags))


@pytest.fixture(scope="session")
def split(scratch):
    return build(scratch, "split", "-O1", "-fno-omit-frame-pointer")


@pytest.fixture(scope="session")
def schedload(scratch):
    return build(scratch, "schedload", "-O2", "-pthread")


@pytest.fixture(scope="session")
def calls(scratch):
    return build(scratch, "calls", "-O0")


@pytest.fixture(scope="session")
def let_run(scratch):
    return shutil.copy(TOP / "tests/let-run.sh", scratch)


@pytest.fixture
def background():
    """Starts commands that are killed after the test."""
    with contextlib.ExitStack() as stack:

        def start(*command, **options):
            options.setdefault("stdout", subprocess.DEVNULL)
            process = stack.enter_context(subprocess.Popen([str(word) for word in command], **options))
            stack.callback(process.kill)
            return process

        yield start


@pytest.fixture
def proc_root(tmp_path):
    """Makes an environment whose /proc is the real one, except for the given files."""

    def make(files):
        root = tmp_path / "proc"
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        for name in os.listdir("/proc"):
            if not os.path.lexists(root / name):
                (root / name).symlink_to(f"/proc/{name}")
        return {**os.environ, "PROF_PROCFS": str(root)}

    return make


@pytest.fixture
def stacked(calls):
    """Ten samples with known stacks in two threads, as perf.data."""
    recording = Recording()
    recording.event(fields=USUAL | CALLCHAIN)
    calls.map_into(recording, 1)
    recording.fork(2, 1, 1, pid=1)
    recording.comm(2, "worker", 2, pid=1)
    paths = [(1, "main outer inner leaf")] * 5 + [(1, "main outer")] * 2 + [(2, "main recurse leaf")] * 3
    calls.sample_into(recording, 1, paths)
    recording.write()
    return recording


@pytest.fixture(scope="session")
def known_work(scratch):
    return build(scratch, "known-work", "-O1", "-pthread", "-no-pie")


@pytest.fixture(scope="session")
def fake_kernel(scratch):
    return compile_preload(scratch / "fake-kernel.so", "fake-kernel.c")


@pytest.fixture
def as_nobody(scratch):
    """Runs prof as an ordinary user, in a folder that is that user's."""
    if os.geteuid() or Path("/proc/sys/kernel/perf_event_paranoid").read_text() != "2\n":
        pytest.skip("it needs root, and perf_event_paranoid 2")
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, NOBODY, NOBODY)
        os.chdir(folder)
        yield lambda *arguments, before=(), **options: run(*AS_NOBODY, *before, scratch / "prof", *arguments, **options)
