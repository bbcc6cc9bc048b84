"""Seeded random recordings, and what must hold for any of them."""

import random
from collections import Counter
from pathlib import Path

import pytest

from perfdata import CALLCHAIN, CONTEXT_USER, SECOND, USUAL, Recording
from support import PROF, TOP, counts, prof, run, table

FUNCTIONS = ["main", "outer", "inner", "leaf", "recurse"]


def make(seed, calls, nr_samples=3000):
    """CPUs take turns to add what they have gathered, as rings do."""
    chance = random.Random(seed)
    recording, samples = Recording(chance.choice("<>")), []
    recording.event(fields=USUAL | CALLCHAIN)
    for pid in (1, 2, 3):
        calls.map_into(recording, pid, f"task{pid}")
    for time in range(SECOND << 3, (SECOND << 3) + nr_samples):
        stack = chance.choices(FUNCTIONS, k=chance.randint(1, 6))
        samples.append((time, chance.randint(1, 3), chance.randrange(4), chance.randint(1, 1 << 40), stack))
    for start in range(0, nr_samples, 500):
        for time, pid, cpu, period, stack in sorted(samples[start : start + 500], key=lambda sample: sample[2]):
            chain = [calls[name] + 8 for name in stack]
            recording.sample(time, pid, chain[0], period, cpu=cpu, chain=[CONTEXT_USER, *chain])
        if seed % 2:
            recording.round()
    if chance.random() < 0.5:
        recording.compress()
    recording.write(pipe=chance.random() < 0.5)
    return samples


@pytest.mark.parametrize("seed", range(6))
def test_what_is_written_reads_back_and_adds_up(seed, calls):
    samples = make(seed, calls)
    lines = [line.split() for line in prof("script", "--ns", "-G", "-F", "tid,cpu,time,period,ip,sym").out.splitlines()]
    assert [(line[2], line[0], line[3], line[5]) for line in lines] == [
        (f"{time // SECOND}.{time % SECOND:09}:", str(pid), str(period), stack[0])
        for time, pid, _, period, stack in samples
    ]
    own, within = Counter(), Counter()
    for _, pid, cpu, period, stack in samples:
        own[f"task{pid}", cpu, stack[0]] += period
        within.update(dict.fromkeys(stack, period))
    assert counts("comm,cpu,sym", column="period") == own
    children = {row["symbol"]: row["overhead_children"] for row in table("report", "-s", "sym")}
    assert children == pytest.approx({name: 100 * period / own.total() for name, period in within.items()})


@pytest.mark.threaded
@pytest.mark.parametrize(
    "command",
    ["report", "script", "annotate", "export --format folded", "export --format pprof -o -", "flamegraph -o -"],
)
def test_any_number_of_threads_gives_the_same_bytes(command, calls):
    make(1, calls, 20_000)
    assert len({prof(*command.split(), "--jobs", jobs).stdout for jobs in (1, 2, 7)}) == 1


def test_a_ring_that_wraps_anywhere_loses_nothing():
    sources = ["tests/unit/ring.c", "util/capture/ring.c", "util/base/memory.c"]
    run("gcc", "-D_GNU_SOURCE", "-I", TOP, *(TOP / name for name in sources), "-o", "ring")
    assert run("./ring").out == "512 offsets\n"


@pytest.mark.unsanitized
@pytest.mark.parametrize("form", ["file", "pipe", "directory"])
def test_a_file_with_no_rounds_is_not_held_in_memory(calls, form):
    def run_on(nr_turns):
        recording = Recording()
        recording.event(fields=USUAL | CALLCHAIN)
        calls.map_into(recording, 1)
        recording.sample(SECOND, 1, calls["leaf"], chain=[calls["main"]] * 1000)
        head, _, tail = recording.records.pop().partition(recording.pack("Q", SECOND))
        for turn in range(nr_turns):
            recording.records += [head + recording.pack("Q", SECOND + 4 * turn + time) + tail for time in (1, 3, 0, 2)]
        path = Path(f"{nr_turns}.data")
        if form == "directory":
            path.mkdir()
            samples, recording.records = recording.records[-4 * nr_turns :], recording.records[: -4 * nr_turns]
            for cpu in range(4):
                (path / f"data.{cpu}").write_bytes(b"".join(samples[cpu::4]))
        recording.write(path / "data" if form == "directory" else path, pipe=form == "pipe")
        done = run("/usr/bin/time", "-f", "%M", PROF, "script", "-i", path, "--ns", "-F", "time", "-G", "--jobs", 2)
        assert done.out.split() == [f"1.{time:09}:" for time in range(4 * nr_turns)]
        return int(done.err.split()[-1])

    assert run_on(6000) < 1.3 * run_on(1500)


@pytest.mark.threaded
def test_records_that_look_like_others_do_not_mislead_the_reader():
    """Each block of a file is listed from a guess at its first record."""
    recording, dice = Recording(), random.Random(1)
    event = recording.tracepoint("t", "e", [("int a", 4, 1)], '"-"')
    recording.sample(1, 666, event=event, raw=bytes(12))
    decoy = recording.records.pop()
    for number in range(1000):
        recording.sample(SECOND + number, 7, event=event, raw=bytes(12) + decoy * dice.choice([0, 3, 20, 700]))
    recording.write()
    assert counts("tid") == {7: 1000}
