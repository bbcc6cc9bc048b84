import pytest

import perfdata
from perfdata import CONTEXT_USER, USUAL, Recording
from support import body, counts, prof, table

STACKS = {
    "main outer inner leaf": 40,
    "main inner leaf": 25,
    "main outer inner": 20,
    "main recurse recurse leaf": 10,
    "main recurse": 5,
}


@pytest.fixture(autouse=True)
def recording(calls):
    recording = Recording()
    recording.event(fields=USUAL | perfdata.CALLCHAIN)
    calls.map_into(recording, 1)
    for stack, count in STACKS.items():
        chain = [calls[function] for function in reversed(stack.split())]
        for _ in range(count):
            recording.sample(1, 1, chain[0], 10, chain=[CONTEXT_USER, *chain])
    recording.write()


def children(*options):
    return {row["symbol"]: (row["overhead_children"], row["overhead"]) for row in table("report", *options)}


def graph(symbol, *options):
    return [line.rstrip() for line in body(prof("report", "-S", symbol, *options).out)[1:]]


def test_recursion_counts_once_in_children():
    assert children() == {"main": (100, 0), "inner": (85, 20), "leaf": (75, 75), "outer": (60, 0), "recurse": (15, 5)}
    assert table("report", "-s", "dso")[0]["overhead_children"] == 100


def test_max_stack_keeps_the_inner_frames():
    assert children("--max-stack", 2)["main"] == (5, 0)


def test_callers_first():
    assert graph("main") == [
        "            |",
        "            ---main",
        "               |",
        "               |--60.00%--outer",
        "               |          inner",
        "               |          |",
        "               |           --40.00%--leaf",
        "               |",
        "               |--25.00%--inner",
        "               |          leaf",
        "               |",
        "                --15.00%--recurse",
        "                          |",
        "                           --10.00%--recurse",
        "                                     leaf",
    ]


def test_a_fractal_graph_is_relative_and_owns_up_to_what_it_leaves_out():
    assert graph("leaf", "--no-children", "-g", "fractal,20") == [
        "            |",
        "            ---leaf",
        "               |",
        "               |--86.67%--inner",
        "               |          |",
        "               |          |--61.54%--outer",
        "               |          |          main",
        "               |          |",
        "               |           --38.46%--main",
        "                --13.33%--[...]",
    ]


@pytest.mark.parametrize(
    "style, expected",
    [
        ("folded,20,caller,count", ["40 main;outer;inner;leaf", "25 main;inner;leaf"]),
        ("folded,0,1,period", ["400 leaf;inner;outer;main"]),
        ("flat,30", [" " * 11 + "40.00%", *(" " * 16 + name for name in ("leaf", "inner", "outer", "main"))]),
        ("none", []),
    ],
)
def test_styles(style, expected):
    assert graph("leaf", "--no-children", "-g", style) == expected


def test_the_parent_key():
    assert counts("parent", "-p", "^(outer|recurse)$") == {"outer": 60, "[other]": 25, "recurse": 15}
    assert counts("sym", "-p", "outer", "-x") == {"leaf": 40, "inner": 20}


def test_a_graph_needs_call_chains():
    plain = Recording()
    plain.event()
    plain.sample(1)
    assert "Record with -g" in prof("report", "-g", "-i", plain.write(), status=1).err


def test_a_corrupt_chain_has_no_frames(calls):
    wild = Recording()
    wild.event(fields=USUAL | perfdata.CALLCHAIN)
    calls.map_into(wild, 1)
    wild.sample(1, 1, calls["leaf"], chain=[CONTEXT_USER, calls["leaf"], calls["main"], 2**64 - 1])
    assert children("-i", wild.write()) == {"leaf": (100, 100)}
