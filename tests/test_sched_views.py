"""The layouts and options of timehist, map, why and latency's extras, and their live forms."""

import json
import os
import re
import struct

import pytest

import perfdata
from perfdata import MS, SECOND
from schedtrace import Trace
from support import PROF, body, counts, needs_perf, needs_root, prof, retried, run, share, shell, table, thread_ids
from terminal import Terminal

T = 5000 * SECOND


@pytest.fixture(autouse=True)
def trace():
    """On CPU 0, "web" is preempted by "hog" for 6 ms. "db", a thread of "web", is woken there and moved to CPU 1."""
    trace = Trace(fields=perfdata.CGROUP)
    trace.names.update({10: "web", 11: "db", 20: "hog"})
    trace.pids[11], trace.priorities[20] = 10, 100
    trace.features[7] = trace.pack("II", 2, 2)
    trace.features[14] = trace.pack("IIQQ", 1, 3, 0, 0) + trace.string("0-1")
    trace.add_timed(19, struct.pack("Q", 7) + perfdata.padded("/site"))
    trace.fork(11, 10, 0, pid=10)
    trace.switch(T, 0, "R", 0, cpu=1)
    trace.wake(T, 10)
    trace.switch(T + 1 * MS, 0, "R", 10)
    trace.wake(T + 2 * MS, 11, by=10)
    trace.wake(T + 3 * MS, 20, by=10, interrupt=True)
    trace.switch(T + 3 * MS, 10, "R+", 20, cgroup=7)
    trace.migrate(T + 5 * MS, 11, 1)
    trace.switch(T + 6 * MS, 0, "R", 11, cpu=1)
    trace.switch(T + 8 * MS, 11, "D", 0, cpu=1, cgroup=7)
    trace.switch(T + 9 * MS, 20, "X", 10, cgroup=1)
    trace.switch(T + 10 * MS, 10, "S", 0, cgroup=7)
    trace.write()


def sched(line, **options):
    return prof("sched", *line.split(), **options)


def rows(line, *fields):
    return [tuple(row[name] for name in fields) for row in table("sched", *line.split())]


def test_timehist_shows_a_preempted_tasks_delay():
    assert sched("timehist -t 10 --state --show-prio -P").out.splitlines() == [
        "           time    cpu  task name                       prio      wait time  sch delay   run time  pre-mig time  state",  # noqa: E501
        "                        [tid/pid]                                    (msec)     (msec)     (msec)     (msec)       ",  # noqa: E501
        "--------------- ------  ------------------------------  --------  ---------  ---------  ---------  ---------  -----",  # noqa: E501
        "    5000.003000 [0000]  web[10]                         120           0.000      1.000      2.000      0.000      R ",  # noqa: E501
        "    5000.010000 [0000]  web[10]                         120           6.000      6.000      1.000      0.000      S ",  # noqa: E501
    ]  # fmt: skip


@pytest.mark.parametrize(
    "options, tids",
    [
        ("-p 10", [10, 11, 10]),
        ("--comm db,hog", [11, 20]),
        ("--prio 99-101", [20]),
        ("-C 1", [0, 0, 11]),
        ("--time 5000.0085,5000.0095", [20, 10]),
        ("-I", [0, 0, 0, 11, 10]),
        ("-t 11 -w -M", [10, 0, 11]),
    ],
)
def test_timehist_filters(options, tids):
    assert rows(f"timehist {options}", "tid") == [(tid,) for tid in tids]


def test_timehist_summaries():
    text = sched("timehist -s --state").out
    assert re.search(r"web\[10\] +-1 +2 +3.000 +0.000 +0.000 +6.000 +7.000", text)
    assert re.search(r"db\[11/10\] +10 .*Terminated tasks:\n +hog\[20\].*CPU  1 idle for +6.000", text, re.S)
    assert rows("timehist -s --time 5000.004,5000.007", "comm", "run_ns") == [("db", 1 * MS), ("hog", 3 * MS)]
    assert sched("timehist -S").out == sched("timehist").out + sched("timehist -s").out


def test_map():
    assert sched("map").out.splitlines()[1:5] == [
        "  *A0  .     5000.001000 secs A0 => web:10",
        "  *B0  .     5000.003000 secs B0 => hog:20",
        "   B0 *C0    5000.006000 secs C0 => db:11",
        "   B0 *.     5000.008000 secs ",
    ]
    assert sched("map --compact").out.splitlines()[1] == "   .  *A0    5000.001000 secs A0 => web:10 (CPU 0)"
    assert [line.split()[0] for line in body(sched("map --cpus 1").out)] == ["*.", "*C0", "*."]
    followed = sched("map --task-name ho --fuzzy-name").out
    assert [line[:10] for line in body(followed)] == ["  *A0  .  ", "  *-   .  "]
    assert sched("map --task-name hog,nothing").out == followed and not sched("map --task-name ho").out


def test_map_colours_only_a_terminal():
    arguments = ("sched", "map", "--color-pids", "20", "--color-cpus", "1")
    assert "\x1b" not in prof(*arguments).out
    with Terminal(PROF, "--no-pager", *arguments) as terminal:
        terminal.expect(r"\x1b\[34mB0 \x1b\[m\x1b\[41m\*")


def test_why_tells_the_story():
    assert sched("why --comm db").out.splitlines() == [
        "1 task waited 4.000 ms for a CPU, in 1 delay. Another CPU was idle for 3.000 ms (75.0%) of that.",
        "",
        "     Delay caused   Share  Held the CPU",
        "         2.000 ms   50.0%  hog:20",
        "         1.000 ms   25.0%  <idle>",
        "         1.000 ms   25.0%  web:10",
        "",
        "#1  db:11 waited 4.000 ms from 5000.002000 for CPU 1, woken by web:10",
        "         2.000 ms   50.0%  hog:20",
        "         1.000 ms   25.0%  <idle>",
        "         1.000 ms   25.0%  web:10",
        "    Another CPU, such as CPU 1, was idle for 3.000 ms of it.",
    ]
    assert "2.000 ms   50.0%  2 others" in sched("why -t 11 -E 1").out
    assert "web:10 waited 6.000 ms from 5000.003000 for CPU 0, after it was preempted" in sched("why -p 10").out
    assert "leave nothing" in sched("why -t 99").err


@pytest.mark.parametrize(
    "grouping, field, expected",
    [
        ("process", "pid", [(10, 2, 11 * MS), (20, 1, 0)]),
        ("cgroup", "cgroup", [("/site", 2, 11 * MS), ("unknown", 1, 0)]),
        ("cpu", "cpu", [(0, 2, 7 * MS), (1, 1, 4 * MS)]),
        ("node", "node", [(3, 3, 11 * MS)]),
    ],
)
def test_latency_groups(grouping, field, expected):
    assert rows(f"latency --group-by {grouping} -s total", field, "tasks", "total_delay_ns") == expected


def test_latency_columns_times_and_rows():
    lines = sched("latency -F preempt,p99 -s preempt -E 1").out.splitlines()
    assert lines[2] == "  Task                  | Preempt delay | p99 delay   |"
    assert lines[4] == "  web:10                |      6.000 ms |    6.000 ms |" and "TOTAL" in lines[6]
    assert "Migrations" in sched("latency -s migrations").out
    assert rows("latency --time 5000.0085, -s total", "comm", "total_delay_ns", "runtime_ns") == [
        ("web", 6 * MS, 1 * MS),
        ("hog", 0, MS // 2),
    ]


@pytest.mark.parametrize(
    "options, status",
    [("5ms", 1), ("6", 0), ("p99=5000us", 1), ("avg=4ms,migrations=1", 0), ("migrations=0", 1), ("5ms --comm db", 0)]
    + [("5ms --comm absent", 1), ("p98=1ms", 2), ("p99=soon", 2), ("max_end=1", 2)],
)
def test_latency_gates(options, status):
    assert ("TOTAL" in sched(f"latency --fail-above {options}", status=status).out) == (status != 2)


@pytest.mark.parametrize("command", ["why", "timehist", "timehist -s", "map", "latency --histogram", "latency -F all"])
def test_csv_has_the_rows_of_json(command):
    lines, objects = sched(f"{command} --format csv").out.splitlines(), table("sched", *command.split())
    assert lines[0].split(",") == list(objects[0]) and len(lines) == len(objects) + 1


@pytest.mark.parametrize("command", ["why", "timehist", "map"])
def test_names_stay_text_and_other_recordings_are_refused(command):
    trace = Trace()
    trace.names[1] = "\x1b[2J\n"
    trace.wake(T, 1)
    trace.burst(T + MS, 1, MS)
    assert "\\x1b[2J\\x0a" in prof("sched", command, "-i", trace.write()).out
    plain = perfdata.Recording()
    plain.event()
    assert "prof sched record" in prof("sched", command, "-i", plain.write(), status=1).err


def test_script_is_script():
    assert sched("-i perf.data script").out == prof("script").out != ""


@needs_root
@needs_perf
@pytest.mark.parametrize("command", ["timehist", "timehist -V -w -M -n", "map", "map --compact"])
@retried
def test_the_layouts_are_perfs(schedload, command):
    def shapes(text):
        lines = (line for line in text.splitlines()[3:] if re.search(r"secs $|^.{20,30} p[io]ng-0\[", line))
        return {re.sub(r"\w+(-0)?|[*.] ?", lambda word: " " * len(word[0]), line[:100]) for line in lines}

    prof("sched", "record", schedload, 0.05, 0, 0, 1)
    theirs, ours = run("perf", "sched", *command.split()).out, sched(command).out
    assert command.startswith("map") or ours.splitlines()[:3] == theirs.splitlines()[:3]
    assert shapes(ours) >= shapes(theirs) and len(ours.splitlines()) == len(theirs.splitlines())


@needs_root
class TestLive:
    def pinned(self, *command):
        return ("taskset", "-c", str(max(os.sched_getaffinity(0))), *map(str, command))

    @pytest.mark.timed
    @retried
    def test_two_spinners_on_one_cpu_blame_each_other(self, schedload):
        tids = thread_ids(prof("sched", "record", *self.pinned(schedload, 0.4, 2, 0, 0)).out)
        first = table("sched", "why", "-t", tids["spin-0"])[0]
        assert first["culprit_comm"] == "spin-1" and first["caused_ns"] > 0.8 * first["delay_ns"] > 100 * MS

    @pytest.mark.threaded
    @pytest.mark.parametrize("view", [["latency"], ["why", "--comm", "spin-0"]], ids=["latency", "why"])
    @retried
    def test_a_view_of_a_command_leaves_no_file(self, schedload, view):
        os.remove("perf.data")
        done = prof("sched", *view, "--", "sh", "-c", f"{schedload} 0.1 1 0 0; exit 3", status=3)
        assert "spin-0:" in done.out and not os.listdir()

    @retried
    def test_through_a_pipe(self, schedload):
        assert "spin-0:" in shell(f"$PROF sched record -o - {schedload} 0.1 1 0 0 | $PROF sched latency -i -").out

    @pytest.mark.threaded
    @retried
    def test_top_shows_each_interval(self, schedload, background):
        pid = background(schedload, 60, 1, 0, 0).pid
        text = sched(f"top -d 0.2 --iterations 3 --pid {pid} --comm spin-0 --format json").out
        tables = [json.loads(line) for line in text.splitlines()]
        assert [rows[0]["refresh"] for rows in tables] == [1, 2, 3]
        assert all(0 < rows[0]["runtime_ns"] < 350 * MS for rows in tables[1:])

    def test_cgroups_have_their_paths(self):
        assert all(
            row["cgroup"][0] == "/"
            for row in json.loads(sched("latency --group-by cgroup --format json sleep 0.05").out)
            if row["cgroup"] != "unknown"
        )

    @pytest.mark.threaded
    @retried
    def test_off_cpu_time_goes_to_whole_stacks(self, schedload):
        tid = thread_ids(prof("sched", "record", "-g", schedload, 0.3, 0, 1, 0).out)["nap-0"]
        its_naps = ("--off-cpu", "--tid", tid)
        found = {row["symbol"]: row for row in table("report", *its_naps, "--percentage", "relative")}
        assert found["usleep"]["overhead_children"] > 50 and found["usleep"]["state"] == "S"
        nr_naps = counts("comm", *its_naps)["nap-0"]
        assert counts("comm", *its_naps, column="period")["nap-0"] / nr_naps == pytest.approx(3 * MS, abs=2 * MS)
        assert "nanosleep <- " in sched(f"timehist -t {tid}").out
        assert share(table("sched", "timehist", "-t", tid), lambda row: row["run_ns"]) > 0.5
