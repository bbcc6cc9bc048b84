"""Runs the same commands through prof and perf. Documentation/perf.md lists where they differ on purpose."""

import re

import pytest

from perfdata import CALLCHAIN, USUAL, Recording
from support import PROF, needs_perf, needs_root, prof, retried, run, thread_ids, words

pytestmark = [needs_perf, needs_root]


@pytest.fixture(scope="module")
def recordings(scratch, calls, split, schedload):
    user = ["-e", "cpu-clock:u"]
    plans = {
        "flat": ["perf", "record", *user, "--sample-cpu", split, 0.3, 1],
        "other": ["perf", "record", *user, "--sample-cpu", split, 0.2, 1],
        "stacks": ["perf", "record", *user, "-g", calls, 300],
        "group": ["perf", "record", "-e", "{cpu-clock,task-clock}:u", calls, 100],
        "reads": ["perf", "record", "-e", "{cpu-clock,task-clock}:uS", calls, 100],
        "zstd": ["perf", "record", *user, "-z", calls, 100],
        "threads": ["perf", "record", *user, "--threads", calls, 100],
        "trace": ["perf", "record", "-e", "sched:*,kmem:*,syscalls:sys_*_read,timer:*", schedload, 0.05, 1, 1, 1],
        "switch": ["perf", "record", "-e", "sched:sched_switch", "--switch-events", schedload, 0.05, 0, 1, 0],
        "ours": [PROF, "record", "-e", "cpu-clock,task-clock", "-g", calls, 100],
        "our trace": [PROF, "sched", "record", schedload, 0.05, 1, 1, 1],
    }
    made = {}

    def recording(name):
        if name not in made:
            at = plans[name].index("record") + 1
            made[name] = scratch / f"{name}.data"
            run(*plans[name][:at], "-o", made[name], *plans[name][at:])
        return made[name]

    return recording


def both(*arguments):
    return run("perf", *arguments).out, prof(*arguments).out


def without_stubs(text):
    """prof names more PLT stubs than perf does, and names a return address at the start of a function by its call."""
    return re.sub(r"\S*@plt|\[unknown\]|0x[0-9a-f]{16}|\b(_init|_start|_dl_start_user)\b", "?", text)


def tables(text):
    """Lines, with no tips or padding, and without the unnamed rows that perf splits. Ties may come in any order."""
    start = text.find("# Samples")
    lines = without_stubs(text[max(start, 0) :].split("#\n# (")[0]).splitlines()
    lines = (" ".join(re.sub(r"\.{3,}", "...", line).split()) for line in lines)
    return sorted(line for line in lines if line and not line.endswith(("] ?", "] " + "0" * 16)))


@pytest.mark.parametrize(
    "name, options",
    [
        ("flat", ""),
        ("flat", "-n --sort comm,pid,dso,sym,cpu"),
        ("flat", "-t , -n"),
        ("flat", "-F sample,period,sym"),
        ("flat", "-s sym,overhead,sample"),
        ("flat", "--show-cpu-utilization --show-total-period"),
        ("flat", "-s time,socket,dso --time-quantum 50ms"),
        ("flat", "-d split"),
        ("flat", "-c split -S heavy,light --percentage relative"),
        ("flat", "--time 10%/2,10%/10"),
        ("flat", "--time 0%-10%,50%-70%"),
        ("flat", "--percent-limit 20"),
        ("flat", "--hierarchy -n"),
        ("flat", "--hierarchy -t , --percent-limit 5"),
        ("flat", "-q"),
        ("stacks", "-g none"),
        ("stacks", "-g callee,none --max-stack 2"),
        ("stacks", "-g none --no-children -s parent,sym -p outer"),
        ("group", "-n"),
        ("group", "--no-group"),
        ("reads", "--show-total-period"),
        ("zstd", "-n"),
        ("threads", "-n"),
        ("switch", ""),
        ("switch", "-s prev_comm,next_pid,prev_state"),
        ("ours", "-n -g none --no-children -w 0,0,16"),
        ("ours", "-n -g none --no-children --group -s dso,sym"),
    ],
)
def test_tables(recordings, name, options):
    theirs, ours = both("report", "--stdio", "--no-inline", "-i", recordings(name), *options.split())
    assert tables(ours) == tables(theirs) != []


@pytest.mark.parametrize("options", ["-S heavy,medium,light", "-S heavy,light -w 12,3,0,7", "-S heavy,light -t :"])
def test_the_layout_byte_for_byte(recordings, options):
    theirs, ours = both("report", "--stdio", "-i", recordings("flat"), *options.split())
    assert ours[ours.index("# Samples") :] == theirs[theirs.index("# Samples") : theirs.index("#\n# (")]


def write_stacks_with_no_ties(calls):
    """Equal branches may come in any order, which changes the lines drawn beside them."""
    counts = {
        "main inner leaf": 199,
        "main inner": 73,
        "main outer inner leaf": 401,
        "main outer inner": 149,
        "main outer leaf": 113,
        "main recurse recurse recurse leaf": 47,
        "main recurse recurse recurse": 7,
        "main recurse recurse": 5,
        "main recurse": 11,
        "main leaf": 2,
    }
    recording = Recording()
    recording.event(fields=USUAL | CALLCHAIN)
    calls.map_into(recording, 1)
    calls.sample_into(recording, 1, [(1, path) for path, count in counts.items() for _ in range(count)])
    recording.write()


@pytest.mark.parametrize(
    "options",
    [
        "-g graph,3",
        "-g graph,3,callee",
        "-g graph,3,caller,period -s sym",
        "-g fractal,12",
        "-g graph,3 --no-children",
        "-g graph,3,caller --no-children",
        "-g fractal,12,callee --no-children",
        "-g flat,3",
        "--hierarchy",
        "-g flat,3 --no-children",
        "-g folded,3,caller,count --no-children",
    ],
)
def test_call_graphs(calls, options):
    write_stacks_with_no_ties(calls)
    arguments = ["report", "--stdio", "--no-inline", "--percent-limit", 5, "-i", "perf.data"]
    # perf sometimes takes the "[...]" of a fractal graph for an inlined function.
    theirs, ours = (text.replace("[...] (inlined)", "[...]") for text in both(*arguments, *options.split()))
    assert tables(ours) == tables(theirs) and "outer" in ours


@pytest.mark.parametrize(
    "name, options",
    [
        ("flat", ""),
        ("flat", "--ns -F +pid,+misc,-period"),
        ("flat", "-F comm,tid,ip,sym -S heavy"),
        ("flat", "--show-task-events --show-mmap-events"),
        ("stacks", "--no-inline"),
        ("stacks", "-G"),
        ("stacks", "--no-inline --max-stack 2"),
        ("group", ""),
        ("reads", ""),
        ("zstd", ""),
        ("trace", ""),
        ("switch", "--show-switch-events"),
        ("ours", "--no-inline"),
        ("our trace", ""),
    ],
)
def test_script_byte_for_byte(recordings, name, options):
    theirs, ours = both("script", "-i", recordings(name), *options.split())
    theirs, ours = (re.sub(r"\?(\+0x\w+)?", "", without_stubs(text)).splitlines() for text in (theirs, ours))
    for their_line, our_line in zip(theirs, ours, strict=True):
        # After a function's last call, perf takes the return address to be in the next function, or in none.
        is_past_end = re.fullmatch(r"\t *\w+ (\S+\+0x0)? \(\S+\)", their_line)
        assert our_line.split()[0] == their_line.split()[0] if is_past_end else our_line == their_line
    assert ours


@pytest.mark.parametrize("options", ["", "-c delta", "-c ratio", "-c wdiff:1,2", "-p", "-o 0"])
def test_diff(recordings, options):
    arguments = ["diff", "-S", "heavy,medium,light", *options.split(), recordings("flat"), recordings("other")]
    theirs, ours = both(*arguments)
    assert words(ours.replace("*", " ")) == [row for row in words(theirs) if row[-1] in ("heavy", "medium", "light")]


def test_diff_with_separator_has_the_fields_of_perf_without_percent_signs(recordings):
    theirs, ours = both("diff", "-S", "heavy,medium,light", "-t", ",", recordings("flat"), recordings("other"))
    expected = words(theirs.replace("%", "").replace(",", " , "))
    assert words(ours.replace(",", " , ")) == [row for row in expected if row[-1] in ("heavy", "medium", "light")]


@pytest.mark.parametrize(
    "name, command",
    [
        ("group", "evlist"),
        ("group", "evlist -g"),
        ("group", "evlist -F"),
        ("stacks", "evlist -v"),
        ("ours", "evlist -v"),
        ("switch", "evlist --trace-fields"),
        ("flat", "buildid-list"),
        ("flat", "buildid-list -k"),
        ("group", "report --stats"),
        ("our trace", "report --stats"),
    ],
)
def test_listings(recordings, name, command):
    theirs, ours = both(*command.split(), "-i", recordings(name))
    assert ours == theirs != ""


@pytest.mark.parametrize("name", ["group", "zstd", "ours"])
def test_each_line_of_the_header_is_perfs(recordings, name):
    theirs, ours = both("report", "--header-only", "-i", recordings(name))
    assert set(ours.splitlines()) <= set(theirs.splitlines()) and "# cmdline : " in ours


@pytest.mark.parametrize("writer, reader", [("perf", PROF), (PROF, "perf")])
def test_pipes_in_both_directions(split, writer, reader):
    data = run(writer, "record", "-e", "cpu-clock,sched:sched_process_exit", "-o", "-", split, 0.1, 1).stdout
    text = run(reader, "script", "-i", "-", input=data).out
    assert " heavy+0x" in text and "sched:sched_process_exit: comm=split" in text


@pytest.mark.parametrize("writer", ["perf", PROF], ids=["perf", "prof"])
@retried
def test_perf_sched_and_prof_sched_read_each_others_files(schedload, writer):
    tids = thread_ids(run(writer, "sched", "record", "-o", "perf.data", schedload, 0.2, 2, 0, 0).out)
    theirs, ours = both("sched", "-i", "perf.data", "latency", "-p")
    runtime = re.compile(rf"spin-0:{tids['spin-0']} +\| +[\d.]+ ms")
    assert runtime.findall(ours) == runtime.findall(theirs) != []
    assert ours.splitlines()[:4] == theirs.splitlines()[:4]


def test_perf_inject_takes_our_recording(split):
    prof("record", "-g", split, 0.2, 1)
    run("perf", "inject", "-b", "-i", "perf.data", "-o", "injected")
    assert "heavy" in prof("report", "-i", "injected").out
