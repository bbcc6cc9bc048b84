"""Files that were made to do harm, or that make a library fail. `make fuzz` looks for more."""

import os
import resource
import shutil
import struct
from pathlib import Path

import pytest

from perfdata import SECOND, Recording
from support import NOBODY, Program, compile, counts, needs_root, prof, run


def with_format(print_format):
    recording = Recording()
    event = recording.tracepoint("bad", "event", [("int a", 4, 1)], print_format)
    recording.sample(SECOND, raw=struct.pack("HBBii", event.config, 0, 0, 1, 0))
    recording.write()


@pytest.mark.parametrize(
    "print_format",
    [
        '"%s", __print_symbolic(REC->a, { 1 / 0, "x" })',
        '"%d", ' + "(" * 200_000,
        '"%999999999d", -REC->a',
        '"%d", REC->a[',
        '"%s", __get_str(missing)',
        '"unended',
    ],
    ids=lambda text: text[:40],
)
def test_a_bad_print_format_spoils_only_its_own_text(print_format):
    with_format(print_format)
    assert "bad:event" in prof("script", timeout=20, env={"ASAN_OPTIONS": "detect_leaks=0"}).out


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "print_format", ['"%d", 1 / REC->a', '"%d", 1 % REC->a', '"%s", __print_hex(REC->a, 2000000000)']
)
def test_print_format_that_crashes_libtraceevent_is_an_error(print_format):
    with_format(print_format)
    assert "while reading perf.data with libtraceevent" in prof("script", status=1, timeout=20).err


def write_one_sample(program, function, path=None):
    recording = Recording()
    recording.event()
    program.map_into(recording, 1, path=path)
    recording.sample(SECOND, 1, program[function])
    recording.write()


def test_a_name_that_doubles_with_every_few_bytes_stays_mangled():
    parts = "".join(f"S_IS{digit}_S{digit}_E" for digit in "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")
    name = f"_ZN1AIS_IiE{parts}E1fEv"
    write_one_sample(Program(compile("app", "split.c", "-O1", f"-Dheavy={name}")), name)
    assert counts("sym", timeout=20) == {name: 1}


def test_debug_info_that_names_a_fifo(tmp_path):
    run("sh", "-c", "printf 'fifo\\0aaaaaaaaaaaaaaaaaaaa' >link")
    compile("app", "split.c", "-O2", "-g", "-gsplit-dwarf")
    run("objcopy", "--add-section", ".gnu_debugaltlink=link", "app")
    for name in ["fifo", *tmp_path.glob("*.dwo")]:
        (tmp_path / name).unlink(missing_ok=True)
        os.mkfifo(name)
    write_one_sample(Program(tmp_path / "app"), "heavy")
    assert "split.c:" in next(iter(counts("srcline", timeout=20)))


@pytest.mark.unsanitized
@pytest.mark.parametrize(("nr_mappings", "nr_forks"), [(140_000, 0), (20_000, 20_000)])
def test_too_many_mappings_are_refused(nr_mappings, nr_forks):
    recording = Recording()
    recording.event()
    for number in range(nr_mappings):
        recording.mmap(1, 0x1000 * (nr_mappings - number), 0x1000, "/a")
    for number in range(nr_forks):
        recording.fork(2 + number, 1, SECOND)
    recording.write()
    done = prof(
        "report", status=1, timeout=20, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (1 << 30,) * 2)
    )
    assert "over the limit" in done.err


def test_a_pattern_that_doubles_with_every_byte(stacked):
    assert "too complex" in prof("report", "-p", "a" + "+" * 60, status=2).err


def test_an_empty_list_after_another():
    assert "the list is empty" in prof("report", "-S", "a", "-S", "", status=2).err


@needs_root
def test_another_users_cache_is_not_trusted(split):
    entry = Path("cache/.build-id", split.build_id.hex()[:2], split.build_id.hex()[2:])
    entry.mkdir(parents=True)
    shutil.copy(split.path, entry / "elf")
    os.chown("cache", NOBODY, NOBODY)
    write_one_sample(split, "heavy", path="/gone")
    assert "heavy" not in counts("sym", env={"PERF_BUILDID_DIR": "cache"})
    assert "heavy" in counts("sym", "-f", env={"PERF_BUILDID_DIR": "cache"})
