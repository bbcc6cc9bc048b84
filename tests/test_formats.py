import csv
import io
import json

import pytest

from schedtrace import Trace
from support import prof, table

TABLES = ["report -s comm", "report --stats", "report --header-only", "evlist", "buildid-list -H", "sched latency"]
TABLES += ["diff perf.data perf.data -s comm"]
HOSTILE = b'=1,"\033[2J\n\xff\xc2\x9b\xc3\xa9'


@pytest.fixture(autouse=True)
def recording():
    trace = Trace()
    trace.names[1] = "@\033]0;x\007"
    trace.events[0].name = HOSTILE
    trace.features[3] = trace.string(HOSTILE)
    trace.comm(1, HOSTILE)
    trace.mmap(1, 0, 100, b"/" + HOSTILE, build_id=b"\1" * 20)
    trace.burst(1, 1, 1)
    trace.sample(5, 1, 7, event=trace.event())
    trace.write()


@pytest.mark.parametrize("command", TABLES)
def test_json_and_csv_hold_the_same_table(command):
    rows = table(*command.split())
    text = prof(*command.split(), "--format", "csv").stdout.decode()
    lines = list(csv.reader(io.StringIO(text)))
    assert rows and all(list(row) == lines[0] for row in rows) and len(lines) == len(rows) + 1
    assert not any(cell[:1] in ("=", "@", "+") for line in lines for cell in line)


@pytest.mark.parametrize("command", [*TABLES, "script --show-task-events --show-mmap-events", "sched replay -r 1"])
def test_control_characters_never_get_out(command):
    done = prof(*command.split())
    text = (done.stdout + done.stderr).decode()
    assert "\\x1b" in text and not set(text) & {"\033", "\007", "\x9b"}


def test_json_keeps_what_it_can_of_a_name():
    assert {row["comm"] for row in table("report", "-s", "comm")} == {'=1,"\033[2J\n\ufffd\x9b\xe9', "swapper"}


def test_an_empty_table_is_still_a_table():
    nothing = ["report", "-n", "-s", "comm", "-c", "nothing", "--format"]
    assert (
        json.loads(prof(*nothing, "json").out) == []
        and prof(*nothing, "csv").out == "event,overhead,sample,period,comm\n"
    )
