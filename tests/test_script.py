import pytest

import perfdata
from perfdata import SECOND, USUAL, Recording
from support import prof

T = 5000 * SECOND + 123456789


@pytest.fixture(autouse=True)
def recording(split):
    recording = Recording()
    recording.event(fields=USUAL | perfdata.CALLCHAIN)
    split.map_into(recording, 10)
    recording.sample(T, 11, split["heavy"], 250, cpu=3, pid=10, chain=[split["heavy"], 0x77])
    recording.sample(T + SECOND, 10, split["light"], 250, chain=[split["light"]])
    recording.lost(4, T + 1)
    recording.write()
    return recording


def test_the_default_lines(split):
    assert prof("script").out.split("\n\n")[0].splitlines() == [
        ":11    11 [003]  5000.123456:        250 cpu-clock: ",
        f"\t{split['heavy'] - split.BASE:16x} churn+0x1 (inlined)",
        f"\t{split['heavy'] - split.BASE:16x} heavy+0x1 ({split})",
        "\t              77 [unknown] ([unknown])",
    ]
    assert prof("script", "-G", "--ns").out.splitlines()[1] == (
        f"             app    10 [000]  5001.123456789:        250 cpu-clock:  {split['light']:16x} light+0x1 ({split})"
    )


@pytest.mark.parametrize(
    "options, expected",
    [
        ("-F pid,tid", "   10/11    \n   10/10    \n"),
        ("-F tid,cpu -F -cpu -F +misc", "   11 U     \n   10 U     \n"),
        ("-F trace:comm -F sw:period", "       250 \n       250 \n"),
        ("-F sw:", ""),
        ("-F tid --tid 11", "   11 \n"),
        ("-F tid -S light", "   10 \n"),
        ("-F tid -c app", "   10 \n"),
        ("-F tid -C 3", "   11 \n"),
        ("-F tid --time ,5001", "   11 \n"),
        ("-F tid --dsos other", ""),
        ("-F tid --show-lost-events", "   11 \n    0 PERF_RECORD_LOST lost 4\n   10 \n"),
    ],
)
def test_fields_and_filters(options, expected):
    assert prof("script", *options.split()).out == expected


def test_a_field_that_was_not_recorded_is_refused():
    assert "do not have the field 'addr'" in prof("script", "-F", "+addr", status=1).err


@pytest.mark.parametrize(
    "print_format, expected",
    [
        ('"%d %u %x %05d %4u", REC->n, REC->n, REC->n, REC->n, REC->small', "-2 4294967294 fffffffe -0002  200"),
        ('"%s|%-5s|%#x", REC->name, REC->name, REC->small', "a\\x1b|a\\x1b   |0xc8"),
        ('"%s", __print_symbolic(REC->small, { 200, "a, b" })', "a, b"),
        ('"100%% of %d", REC->small + 1', "100% of 201"),
    ],
)
def test_print_formats(print_format, expected):
    recording = Recording()
    recording.tracepoint("t", "e", [("int n", 4, 1), ("char name[3]", 3, 0), ("u8 small", 1, 0)], print_format)
    recording.sample(T, raw=recording.pack("HBBii3sB", 300, 0, 0, 1, -2, b"a\033", 200))
    assert prof("script", "-F", "trace", "-i", recording.write()).out == expected + "\n"
