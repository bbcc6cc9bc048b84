"""A file of the wrong kind is an error that names its kind."""

import bz2
import gzip
import lzma
from pathlib import Path

import pytest

from perfdata import Recording
from support import needs_perf, prof, run

RECORD_STAT_CONFIG = 75
FEATURE_STAT = 19
SAMPLE_READERS = [
    *("report -i", "report --off-cpu -i", "script -i", "annotate -i", "diff perf.data", "flamegraph -o - -i"),
    *(f"export --format {name} -i" for name in ("folded", "pprof", "trace")),
    *(f"sched {name} -i" for name in ("latency", "why", "map", "timehist", "script", "replay")),
]
HEADER_READERS = ["evlist -i", "buildid-list -i", "report --header-only -i", "report --stats -i"]
FOREIGN_FILES = {
    "gzip data": gzip.compress(b"PERFILE2"),
    "xz data": lzma.compress(b"PERFILE2"),
    "bzip2 data": bz2.compress(b"PERFILE2"),
    "zstd data": b"\x28\xb5\x2f\xfd" + bytes(20),
    "an ELF file": b"\x7fELF" + bytes(20),
    "a trace-cmd file": b"\x17\x08\x44tracing6" + bytes(20),
    "a jitdump file": b"DTiJ" + bytes(20),
    "text": b"main;heavy 100\nmain;light 1\n",
    "empty": b"",
}


def write_counts(path, pipe):
    """As `perf stat record` writes them: the file form has the feature, and the pipe form only the record."""
    recording = Recording()
    recording.event()
    if not pipe:
        recording.features[FEATURE_STAT] = b""
    recording.add(RECORD_STAT_CONFIG, bytes(8))
    recording.write(path, pipe=pipe)


@pytest.mark.parametrize("pipe", [False, True])
@pytest.mark.parametrize("command", SAMPLE_READERS)
def test_counts_are_refused_where_samples_are_needed(stacked, command, pipe):
    write_counts("counts", pipe)
    done = prof(*command.split(), "counts", status=1)
    assert "counts: it holds the counts of 'perf stat record'" in done.err and not done.out


@pytest.mark.parametrize("command", HEADER_READERS)
def test_header_of_counts_is_readable(command):
    write_counts("counts", pipe=False)
    assert not prof(*command.split(), "counts").err


@needs_perf
@pytest.mark.parametrize("output", ["counts", "-"])
def test_counts_that_perf_wrote(output):
    done = run("perf", "stat", "record", "-o", output, "true")
    if output == "-":
        Path("counts").write_bytes(done.stdout)
    assert "perf stat record" in prof("report", "-i", "counts", status=1).err


@pytest.mark.parametrize("kind", FOREIGN_FILES)
def test_foreign_format_is_named(kind):
    Path("input").write_bytes(FOREIGN_FILES[kind])
    assert f"input: it is {kind}" in prof("report", "-i", "input", status=1).err


@pytest.mark.parametrize("command", SAMPLE_READERS + HEADER_READERS)
def test_every_reader_names_the_format(stacked, command):
    Path("input").write_bytes(FOREIGN_FILES["gzip data"])
    assert "input: it is gzip data" in prof(*command.split(), "input", status=1).err


@pytest.mark.parametrize(
    ("option", "kind", "expected"),
    [
        ("--vmlinux", "gzip data", "an ELF file"),
        ("--vmlinux", "text", "an ELF file"),
        ("--kallsyms", "an ELF file", "text"),
    ],
)
def test_kernel_symbol_file_of_the_wrong_kind(stacked, option, kind, expected):
    Path("input").write_bytes(FOREIGN_FILES[kind])
    assert f"{option}: input is {kind}, not {expected}" in prof("report", option, "input", status=1).err
