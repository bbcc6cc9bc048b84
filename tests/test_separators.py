"""With a field separator, every line has the same number of fields, and diff's numbers are plain."""

import csv
import re

import pytest

from perfdata import SECOND, Recording
from support import body, prof


@pytest.fixture(autouse=True)
def recordings(split):
    for path, heavy_count in (("perf.data.old", 200), ("perf.data", 600)):
        recording = Recording()
        recording.event()
        split.map_into(recording, 1, name="a:b,c")
        for index, function in enumerate(["heavy"] * heavy_count + ["light"] * 200):
            recording.sample(SECOND + index, 1, split[function])
        recording.write(path)


@pytest.mark.parametrize(
    ("method", "expected"), [("delta", "+25.00"), ("delta-abs", "+25.00"), ("ratio", "3.000000"), ("wdiff:1,1", "400")]
)
def test_significant_change_is_a_plain_number(method, expected):
    assert "*" in "".join(body(prof("diff", "-c", method).out))
    output = prof("diff", "-t,", "-c", method, "-s", "sym").out
    assert ["50.00", expected, "[.] heavy"] in [line.rstrip().split(",") for line in body(output)] and "*" not in output


@pytest.mark.parametrize("separator", [",", ":"])
@pytest.mark.parametrize("command", ["report", "report --hierarchy", "diff -p"])
def test_titles_and_rows_have_the_same_field_count(command, separator):
    output = prof(*command.split(), "-t", separator, "-s", "pid,srcline").out
    titles = re.search(r"^# .*Command.*", output, re.M)[0]
    assert {line.count(separator) for line in body(output)} == {titles.count(separator)}


@pytest.mark.parametrize("separator", [",", " ", "/"])
def test_stat_quotes_every_text_field(separator):
    lines = prof("stat", "-x", separator, "-e", "task-clock,faults,cycles", "true").err.splitlines()
    assert [len(row) for row in csv.reader(lines, delimiter=separator)] == [7, 7, 7]
