import gzip
import json
import re
from collections import Counter
from pathlib import Path

import pytest

from perfdata import MS, SECOND, Recording
from schedtrace import Trace
from support import counts, needs, nr_records, prof, run

FOLDED = ["app;main;outer 2", "app;main;outer;inner;leaf 5", "worker;main;recurse;leaf 3"]


def folded(*arguments):
    return prof("export", "--format", "folded", *arguments).out.splitlines()


def pprof(*arguments):
    return run("go", "tool", "pprof", "-symbolize=none", *arguments, "profile.pb.gz", timeout=300).out


def test_folded(stacked):
    assert folded() == FOLDED
    assert folded("--comms", "worker") == folded("--tid", 2) == FOLDED[2:]
    assert folded("-S", "outer") == FOLDED[:1]
    assert folded("-i", "perf.data", "-i", "perf.data")[0] == "app;main;outer 4"
    assert not folded("-o", "out") and Path("out").read_text().splitlines() == FOLDED


@pytest.mark.threaded
def test_folded_totals_are_the_sample_count(split):
    prof("record", "-g", split, 0.3, 2)
    for options in ([], ["--no-inline"]):
        lines = folded(*options)
        assert sum(int(line.split()[-1]) for line in lines) == nr_records("SAMPLE")
        assert any("main;descend;descend;heavy" in line for line in lines)
        assert any(";churn " in line for line in lines) == (not options)


def test_a_name_cannot_break_a_folded_line():
    recording = Recording()
    recording.event()
    recording.comm(1, "a;b\nc")
    recording.sample(SECOND)
    recording.write()
    assert [line.split(";")[0] for line in folded()] == [r"a:b\x0ac"]


def test_a_failure_keeps_the_earlier_output(stacked):
    Path("out").write_text("precious")
    prof("export", "--format", "folded", "-i", "missing", "-o", "out", status=1)
    prof("export", "--format", "folded", "-o", "perf.data", status=None)
    assert Path("out").read_text() == "precious" and folded() == FOLDED


@needs("go")
@pytest.mark.threaded
def test_pprof_agrees_with_report(split):
    prof("record", "-g", split, 0.3, 2)
    prof("export", "--format", "pprof", "-o", "profile.pb.gz")
    text = pprof("-top", "-noinlines", "-sample_index=samples")
    flat = {name: int(count) for count, name in re.findall(r"(?m)^ +(\d+) .*% +(\S+)$", text)}
    expected = counts("sym", "--no-inline")
    assert f"of {nr_records('SAMPLE')} total" in text and "File: split" in text
    assert all(flat[name] == expected[name] for name in ("heavy", "medium", "light"))
    raw = pprof("-raw")
    assert split.build_id.hex() in raw and re.search(r"churn \S*split\.c:1\d", raw) and "comm:[split]" in raw


@needs("go")
def test_pprof_merges_recordings(stacked):
    prof("export", "--format", "pprof", "-i", "perf.data", "-i", "perf.data", "-o", "profile.pb.gz")
    assert re.search(r" 16 +80\.00% .* leaf", pprof("-top", "-sample_index=samples"))
    assert gzip.decompress(Path("profile.pb.gz").read_bytes()).count(b"recurse") == 1


def test_pprof_does_not_add_unlike_events(stacked):
    recording = Recording()
    recording.event("page-faults", config=2)
    recording.sample(SECOND)
    done = prof("export", "--format", "pprof", "perf.data", recording.write("other"), status=1)
    assert "cannot be added" in done.err and not done.out


def test_the_trace_has_tracks_waits_and_arrows():
    trace = Trace()
    trace.names.update({1: 'wa"ker', 2: "sleeper"})
    trace.switch(SECOND, 0, "R", 2)
    trace.switch(SECOND + MS, 2, "S", 1)
    trace.wake(SECOND + 3 * MS, 2, by=1)
    trace.switch(SECOND + 7 * MS, 1, "S", 2)
    trace.switch(SECOND + 8 * MS, 2, "S", 0)
    trace.write()
    events = json.loads(prof("export", "--format", "trace").out)["traceEvents"]
    assert {"CPU 0", 'wa"ker', "sleeper"} <= {event["args"]["name"] for event in events if event["ph"] == "M"}
    time = Counter()
    for event in events:
        time[event["tid"] if event["tid"] < 3 else "cpu", event["name"]] += event.get("dur", 0)
    assert (time[2, "Waiting for a CPU"], time["cpu", "sleeper"], time["cpu", 'wa"ker']) == (4000, 2000, 6000)
    arrow = [(event["ph"], event["tid"], event["ts"]) for event in events if event["name"] == "wakeup"]
    assert arrow == [("s", 1, 1_003_000), ("f", 2, 1_007_000)]
