import csv
import os
import random
import shutil
from pathlib import Path

import pytest

import perfdata
from perfdata import CONTEXT_DEFERRED, CONTEXT_KERNEL, KERNEL, SAMPLE_ID_ALL, USUAL, Recording
from schedtrace import Trace
from support import TOP, body, counts, needs_perf, nr_records, prof, run, table, words

CORPUS = TOP.parent / "shared" / "corpus"
needs_zstd = pytest.mark.skipif(not shutil.which("zstd"), reason="zstd is not installed")


def varied(split, size=3000, **form):
    recording = Recording(**form)
    rich = recording.event("rich", USUAL | perfdata.CALLCHAIN | perfdata.BRANCH_STACK | perfdata.WEIGHT_STRUCT)
    trace = recording.tracepoint("t", "e", [("long n", 8, 1)], '"n=%ld odd=%d", REC->n, REC->n & 1')
    split.map_into(recording, 5)
    recording.fork(6, 5, 1)
    for n in range(size):
        ip = split[("heavy", "light")[n % 2]]
        more = {"chain": [ip, split["main"]], "branches": [(ip, split["main"], n % 2, n)], "weights": (n, 1, 2)}
        recording.sample(2**40 + n, 5 + n % 2, ip, n + 1, rich, n % 3, **more)
        recording.sample(2**40 + n, 5, ip, event=trace, raw=recording.pack("HBBiq", 300, 0, 0, 5, -n))
        if n % 500 == 0:
            recording.round()
    return recording


def everything(path, **options):
    fields = "+brstack,+weight,+ins_lat,+pid"
    return prof("script", "-i", path, "-F", fields, "--show-task-events", "--show-mmap-events", **options).out


@pytest.fixture
def expected(split):
    return everything(varied(split).write("plain"))


@pytest.mark.parametrize("pipe", [False, True])
@pytest.mark.parametrize(
    "form", [{"order": ">"}, {"order": ">", "long_size": 4}, {"attr_size": 64}, {"attr_size": 200}], ids=str
)
def test_other_writers(split, expected, form, pipe):
    assert everything(varied(split, **form).write(pipe=pipe)) == expected and "n=-3 odd=1" in expected


@pytest.mark.threaded
@pytest.mark.parametrize("form", ["as_file", "as_pipe"])
def test_either_form_through_a_pipe(split, expected, form):
    assert everything("-", input=getattr(varied(split), form)()) == expected


@needs_zstd
@pytest.mark.threaded
@pytest.mark.parametrize("type, pipe, order", [(81, False, "<"), (83, False, "<"), (83, True, "<"), (81, True, ">")])
def test_compressed_records(split, expected, type, pipe, order):
    recording = varied(split, order=order)
    recording.compress(type, piece=777)
    assert everything(recording.write(pipe=pipe)) == expected


def test_the_first_magic(split, expected):
    Path("perf.data").write_bytes(b"PERFFILE" + varied(split).as_file()[8:])
    assert everything("perf.data") == expected


def test_a_directory(split, expected):
    recording = varied(split)
    samples, recording.records = recording.records[3:], recording.records[:3]
    recording.features[24] = recording.pack("Q", 1)
    os.mkdir("perf.data")
    recording.write("perf.data/data")
    Path("perf.data/data.0").write_bytes(b"".join(samples[3003:]))
    Path("perf.data/data.1").write_bytes(b"".join(samples[:3003]))
    assert sorted(everything("perf.data").splitlines()) == sorted(expected.splitlines())
    assert "Name the directory" in prof("report", "-i", "perf.data/data", status=1).err


@pytest.mark.parametrize("order", "<>")
def test_unknown_records_and_features_and_aux_data_are_skipped(split, expected, order):
    recording = varied(split, order=order)
    recording.add(55, bytes(64))
    recording.add(200, bytes(8))
    recording.add(71, recording.pack("Q", 700_000) + bytes(32))
    recording.records = [*recording.records[-3:], b"\xff" * 700_000, *recording.records[:-3]]
    recording.features[77] = b"new"
    assert everything(recording.write()) == expected and "AUX data" in prof("report").err


@pytest.mark.parametrize("order", "<>")
def test_a_leader_samples_for_its_group(split, order):
    recording = Recording(order)
    read = {"fields": USUAL | perfdata.READ, "read_format": perfdata.FORMAT_ID | perfdata.FORMAT_GROUP}
    leader, member = recording.event("leader", **read), recording.event("member", **read)
    split.map_into(recording, 1)
    for time, (function, first, second) in enumerate([("heavy", 100, 7), ("light", 130, 7), ("light", 150, 10)]):
        recording.sample(time, 1, split[function], counters=[(leader, first), (member, second)])
    rows = table("report", "-i", recording.write(), "-F", "period,sample,sym")
    assert [tuple(row.values()) for row in rows] == [
        ("leader", 100, 1, "heavy"),
        ("leader", 50, 2, "light"),
        ("member", 7, 1, "heavy"),
        ("member", 3, 1, "light"),
    ]


@pytest.mark.parametrize("order", "<>")
def test_deferred_call_chains_join_their_samples(split, order):
    recording = Recording(order)
    recording.event(fields=USUAL | perfdata.CALLCHAIN, flags=(SAMPLE_ID_ALL, perfdata.DEFER_CALLCHAIN))
    split.map_into(recording, 1)

    def sample(time, cookie):
        recording.sample(time, 1, 9, mode=KERNEL, chain=[CONTEXT_KERNEL, 9, CONTEXT_DEFERRED, cookie])

    sample(1, 11)
    sample(2, 11)
    for time in range(10, 60000, 2000):
        for step in range(2000):
            recording.sample(time + step, 2)
        recording.round()
    recording.deferred_chain(11, [split["heavy"], split["main"]], 70000, 1)
    recording.deferred_chain(12, [split["light"]], 70002, 1)
    sample(70001, 12)
    sample(70003, 13)
    text = prof("script", "-i", recording.write(), "-F", "tid,ip,sym", "--no-inline").out
    assert text.split()[0] == "1" and nr_records("SAMPLE") == 60004
    assert [block.split()[2::2] for block in text.split("\n\n") if block.split()[:1] == ["1"]] == [
        ["[unknown]", "heavy", "main"],
        ["[unknown]", "heavy", "main"],
        ["[unknown]", "light"],
        ["[unknown]"],
    ]


def test_a_cut_file_gives_its_whole_records_and_fails(split):
    data = varied(split).as_file()
    Path("perf.data").write_bytes(data[: len(data) // 2])
    done = prof("report", "-s", "sym", status=1)
    assert "heavy" in done.out and "cut short" in done.err


def test_a_file_that_was_never_finished_is_read(split):
    recording = varied(split)
    data = bytearray(recording.as_file()[:200_001])
    data[48:56] = bytes(8)
    Path("perf.data").write_bytes(data)
    done = prof("report", "-s", "sym")
    assert "heavy" in done.out and "was not finished" in done.err


def test_a_record_with_no_size_is_damage(split):
    recording = varied(split, 10)
    recording.records.append(bytes(64))
    assert "damaged at offset" in prof("report", "-i", recording.write(), status=1).err


def test_a_summary_that_follows_a_piped_recording_is_passed_over(split):
    data = varied(split, 10).as_pipe() + b"[ perf record: Woken up 1 times to write data ]\n"
    assert sum(counts("sym", "-i", "-", input=data).values()) == 10


@pytest.mark.parametrize("command", ["report --header", "script", "sched latency"])
def test_damaged_bytes_never_crash(split, command):
    trace = Trace(dynamic_names=True)
    trace.wake(1, 1)
    trace.burst(2, 1, 1)
    generator, clean = random.Random(3), trace.as_file() if "sched" in command else varied(split, 3).as_file()
    # The formats are libtraceevent's to parse.
    ours = clean.index(b"\x17\x08\x44tracing")
    for _ in range(100):
        data = bytearray(clean)
        for _ in range(3):
            data[generator.randrange(8, ours)] = generator.choice([0, 1, 0x7F, 0xFF, generator.randrange(256)])
        Path("perf.data").write_bytes(data)
        assert prof(*command.split(), status=None, timeout=20).returncode in (0, 1)


def corpus():
    if not CORPUS.exists():
        return [pytest.param(None, marks=pytest.mark.skip(reason="there is no corpus beside the project"))]
    with open(CORPUS / "MANIFEST.tsv") as manifest:
        return [pytest.param(row, id=row["file"]) for row in csv.DictReader(manifest, delimiter="\t")]


@needs_perf
@pytest.mark.parametrize("entry", corpus())
def test_public_recordings(entry):
    path = CORPUS / entry["file"]
    options = [
        "report",
        "--stdio",
        "-f",
        "-n",
        "--no-children",
        "-g",
        "none",
        "-w",
        "0,0,20",
        "-s",
        "comm,dso",
        "-i",
        path,
    ]
    ours = prof(*options).out
    assert nr_records("SAMPLE", "-f", "-i", path) == int(entry["samples"]) and body(ours)
    if entry["perf_6.1_agrees"] == "yes":
        assert sorted(words(ours)) == sorted(words(run("perf", *options).out))
