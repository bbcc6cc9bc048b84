"""The terminal interface, by keys and captured screens."""

import re
import shutil
import sys
import tempfile

import pytest

from perfdata import SECOND, Recording
from support import PROF, needs, needs_root, run
from tmux import Tmux

pytestmark = needs("tmux")


@pytest.fixture
def tmux():
    with tempfile.TemporaryDirectory() as folder:
        terminal = Tmux(f"{folder}/socket")
        yield terminal
        terminal.run("kill-server")


def rows(screen):
    return [line.strip("+- ").split() for line in screen.splitlines() if re.match(r"[-+ ] +\d+\.\d\d%", line)]


def test_it_shows_the_rows_of_the_text_report(tmux, stacked):
    screen = tmux.start("prof report", "q quit")
    assert "Samples: 10 of 'cpu-clock'" in screen
    assert rows(screen) == rows(run(PROF, "report").out)
    tmux.press("h", "Switch between callers and callees")
    tmux.press("q", "Children")
    tmux.press("q")
    tmux.expect_sane()


def test_call_graphs_open_close_and_turn_round(tmux, stacked):
    tmux.start("prof report --no-children -s sym", "with callers")
    tmux.press("Enter", r"50\.00% inner[\s\S]*30\.00% recurse")
    tmux.press("C", absent="inner")
    tmux.press("E", r"inner\n +outer\n +main")
    tmux.press("c", r"with callees[\s\S]*main\n.*50\.00% outer")


def test_zoom_filter_and_sort(tmux, stacked):
    tmux.start("prof report --no-children", "worker")
    tmux.press("t", "Thread: app", absent="worker")
    tmux.press("t", "worker")
    tmux.press("d", "DSO: calls")
    assert len(rows(tmux.press("Escape", "worker", absent="DSO:"))) == 3
    assert len(rows(tmux.press("/ o u t Enter", "Filter: out", absent="leaf|out_"))) == 1
    tmux.press("Escape", "leaf")
    tmux.press(">", r"app .*\n.*app .*\n.*worker")


def test_paging_and_choosing_the_event(tmux):
    recording = Recording()
    first, second = recording.event(), recording.event("faults", config=2)
    for tid in range(1, 101):
        recording.comm(tid, f"task{tid}")
        recording.sample(SECOND + tid, tid, period=1000 - tid, event=first)
    recording.sample(2 * SECOND, 7, event=second)
    recording.write()
    tmux.start("prof report -s comm", "task21$")
    tmux.press("PageDown", "task42$", absent="task21$")
    tmux.press("End", "task100")
    assert "task100" in tmux.selected()
    assert rows(tmux.press("Tab", "'faults'")) == [["100.00%", "task7"]]


def test_annotation_starts_at_the_hottest_line(tmux, split):
    run(PROF, "record", split, 0.3, 1)
    hottest = re.search(r"Hottest: \S+ at (\w+)", run(PROF, "annotate", "heavy").out)[1]
    tmux.start("prof report", "heavy")
    tmux.press("a", r"heavy in split[\s\S]*x \^= x")
    assert f"{hottest}:" in tmux.selected()
    tmux.press("s", absent=r"x \^= x")
    tmux.press("q", "Overhead")
    tmux.press("q", "ready>")
    tmux.start("prof annotate medium", "medium in split")


def test_the_flame_graph_zooms(tmux, stacked):
    tmux.start("prof report", "q quit")
    tmux.press("g", r"outer +.?recurse")
    tmux.press("Down Right Enter", "recurse", absent="outer")
    tmux.press("Escape", "outer")


def test_wide_and_hostile_names_keep_the_columns(tmux):
    recording = Recording()
    recording.event()
    for tid, name in enumerate(["日本語", "abcdef", "\033[2J"], 1):
        recording.comm(tid, name)
        recording.sample(SECOND + tid, tid)
    recording.write()
    screen = tmux.start("prof report -s comm,dso", "q quit")
    assert "日本語   [unknown]" in screen and "abcdef   [unknown]" in screen and r"\x1b[2J  [unknown]" in screen


def test_resize_and_no_color(tmux, stacked):
    tmux.start("NO_COLOR=1 prof report", "q quit")
    assert not re.search(r"\033\[(\d+;)*[34][0-7]m", tmux.screen("-e"))
    for width, height in ((20, 3), (1, 1), (80, 24)):
        tmux.run("resize-window", "-x", width, "-y", height)
    assert "leaf" in tmux.expect(r"\A(.*\n){23}Enter open.*q quit")


def test_suspending_gives_the_terminal_back(tmux, stacked):
    tmux.start("prof report", "q quit")
    tmux.press("C-z", "Stopped")
    tmux.expect_sane()
    tmux.start("fg", "q quit")
    tmux.press("g", "q back")


@pytest.mark.unsanitized
@pytest.mark.parametrize("signal", ["SEGV", "ABRT", "TERM", "INT"])
def test_a_crash_or_a_signal_leaves_it_sane(tmux, stacked, signal):
    # dash, unlike bash, does not mend the terminal's modes after a command that was killed.
    tmux.start("sh -c 'ulimit -c 0; sh -c \"echo \\$\\$ >pid; exec prof report\"; stty -a >modes'", "q quit")
    run("sh", "-c", f"kill -{signal} $(cat pid)")
    tmux.expect("ready>")
    assert " icanon " in run("cat", "modes").out
    tmux.expect_sane()


@pytest.mark.threaded
def test_top_keeps_the_selection_and_freezes(tmux, split):
    tmux.start(f"prof top -d 0.1 -- {split} 60 1", r"heavy\n.*medium\n.*light")
    tmux.press("Down")
    tmux.wait_until(lambda: "medium" in tmux.selected())
    frozen = tmux.press("f", r"\[frozen\]")
    run("sleep", 0.4)
    assert tmux.screen() == frozen
    tmux.press("f z", r"\[zeroing\]", absent="frozen")
    assert "medium" in tmux.selected()
    tmux.press("a", "medium in split")
    tmux.press("q q")
    tmux.expect_sane()


def test_the_selection_follows_its_row_when_the_order_changes(tmux, background, split):
    shutil.copy(split.path, "first")
    shutil.copy(split.path, "second")
    script = "./first 60 1 & while [ ! -e go ]; do sleep 0.1; done; kill $!; exec ./second 60 1"
    tmux.start(f"prof top -d 0.1 -s comm -- sh -c '{script}'", r"Command\n.*first")
    tmux.press("Down Up")
    run("touch", "go")
    tmux.expect(r"Command\n.*second")
    tmux.press("f", "frozen")
    assert "first" in tmux.selected()
    tmux.press("q", "ready>")


def test_top_annotates_live_and_keeps_a_commands_output(tmux, split):
    tmux.start(f"prof top -d 0.1 --sym-annotate light -- sh -c 'echo he\"\"llo; {split} 1 1'", "light in split")
    assert "hello" not in tmux.expect(r"\[ended\]")
    tmux.press("q q", "^hello")


@needs_root
def test_sched_top(tmux, background):
    background(
        sys.executable, "-c", "open('/proc/self/comm', 'w').write('napper')\nimport time\nwhile 1: time.sleep(.001)"
    )
    tmux.start("prof sched top -d 0.1", "Scheduling delays")
    tmux.press("/ n a p p Enter", r"napper:\d+ +\| +[\d.]+ ms")
    tmux.press(">", "interval, by")
    tmux.press("q")
    tmux.expect_sane()


def test_it_is_only_for_a_terminal(stacked):
    assert "needs a terminal" in run(PROF, "report", "--tui", status=1).err
