import random

import pytest

from perfdata import Recording
from support import body, prof, table


@pytest.fixture
def write(split):
    def write(path, name="cpu-clock", config=0, **samples):
        recording = Recording()
        recording.event(name, config=config)
        split.map_into(recording, 1)
        for function, count in samples.items():
            for _ in range(count):
                recording.sample(1, 1, split[function], 10)
        return recording.write(path)

    return write


@pytest.fixture
def pair(write):
    write("perf.data.old", heavy=500, medium=300, light=199, main=1)
    write("perf.data", heavy=1400, medium=196, light=403, descend=1)


def test_changes_beyond_noise_are_marked_in_perfs_layout(pair):
    assert body(prof("diff", "-s", "sym").out) == [
        "    30.00%    -20.20%* [.] medium",
        "    50.00%    +20.00%* [.] heavy",
        "    19.90%     +0.25%  [.] light",
        "               +0.05%  [.] descend",
        "     0.10%             [.] main",
    ]


@pytest.mark.parametrize(
    "method, field, expected",
    [
        ("delta", "delta", {"heavy": 20, "medium": -20.2, "main": -0.1}),
        ("ratio", "ratio", {"heavy": 2.8, "medium": 196 / 300, "main": None}),
        ("wdiff:2,1", "wdiff", {"heavy": 4000, "medium": -4040, "main": None}),
    ],
)
def test_methods(pair, method, field, expected):
    rows = {row["symbol"]: row[field] for row in table("diff", "-c", method)}
    assert {name: rows[name] for name in expected} == pytest.approx(expected) and next(iter(rows)) == "heavy"


def test_several_recordings(pair, write):
    third = write("third", heavy=1, light=999)
    text = prof("diff", "perf.data.old", "perf.data", third, "-o", 2, "-b").out
    assert (
        "# Baseline/0  Delta Abs/1  Delta Abs/2" in text and body(text)[0].endswith("light") and "descend" not in text
    )


def test_the_gate(pair):
    assert "[.] heavy" in prof("diff", "--fail-above", "19", status=1).err
    assert body(prof("diff", "--fail-above", "21%").out)


def test_noise_does_not_fail_the_gate(write):
    generator, failures = random.Random(5), 0
    for _ in range(20):
        for path in ("perf.data.old", "perf.data"):
            drawn = generator.choices(["heavy", "medium", "light"], [3, 2, 1], k=200)
            write(path, **{name: drawn.count(name) for name in set(drawn)})
        failures += prof("diff", "--fail-above", 0, status=None).returncode
    assert failures <= 1


def test_recordings_that_cannot_be_compared_fail(write):
    write("perf.data.old", heavy=1)
    assert "no event in common" in prof("diff", write("faults", "page-faults", 2, heavy=1), status=1).err
    assert "no samples" in prof("diff", write("empty"), status=1).err
