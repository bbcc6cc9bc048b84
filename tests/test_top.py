import json
import os
import re
import subprocess
import sys

import pytest

from support import PROF, needs_root, prof, retried, shell, wait_until
from terminal import Terminal

pytestmark = [needs_root, pytest.mark.threaded]


def refreshes(*arguments):
    return [json.loads(line) for line in prof("top", "--format", "json", "-n", *arguments).out.splitlines()]


@pytest.fixture
def spinner(split, background):
    return background(split, 60, 1).pid


@retried
def test_a_command_is_profiled_until_it_ends(split):
    rows = refreshes("-d", 30, "--", split, 1, 3)[-1]
    assert [row["symbol"] for row in rows[:3]] == ["heavy", "medium", "light"]
    assert [row["overhead"] for row in rows[:3]] == pytest.approx([50, 33.3, 16.7], abs=4)


def test_the_commands_status_is_passed_on():
    assert "PerfTop" in prof("top", "sh", "-c", "exit 5", status=5).out


@pytest.mark.parametrize("stdin", ["</dev/null", "<&-", "< <(yes q)"])
@retried
def test_into_a_pipe_it_is_plain_text_whatever_stdin_is(spinner, stdin):
    out = shell(f"$PROF top --stdio -d 0.2 --iterations 3 -E 2 -p {spinner} {stdin}").out
    assert "\033" not in out and out.count("PerfTop:") == 3
    assert len(re.findall(r"^ +\d+\.\d\d%  split +\[\.\] \w+$", out, re.M)) == 6


@pytest.mark.timed
@retried
def test_the_header_gives_both_rates_and_the_losses(spinner):
    header = prof("top", "-F", 1000, "-d", 0.5, "--iterations", 1, "-p", spinner).out
    assert "[1000Hz " in header and "lost: 0/0" in header and f"target_pid: {spinner}" in header
    assert int(re.search(r"reached: (\d+)Hz", header)[1]) == pytest.approx(1000, rel=0.15)


def test_the_whole_system_is_the_default_target(spinner):
    names = {row["comm"] for row in refreshes("-d", 1, "--iterations", 1, "-E", 1000, "-s", "comm", "--jobs", 2)[0]}
    assert "split" in names


@retried
def test_sums_decay_by_an_eighth_or_are_zeroed(split):
    def heavy(*options):
        tables = refreshes("-d", 0.15, "--show-total-period", *options, "sh", "-c", f"{split} 0.2 1; sleep 0.9")
        return [[(row["sample"], row["period"]) for row in rows if row["symbol"] == "heavy"] for rows in tables]

    (before,), (after,) = heavy()[-2:]
    assert after == (before[0] * 7 // 8, before[1] * 7 // 8) and after[0]
    zeroed = heavy("-z")
    assert any(zeroed) and not zeroed[-1]


@retried
def test_an_entry_that_reaches_zero_is_dropped():
    script = "dd if=/dev/zero of=/dev/null bs=1 count=3 status=none; sleep 1"
    tables = refreshes("-d", 0.1, "-e", "syscalls:sys_enter_write", "-s", "comm", "sh", "-c", script)
    assert [rows[0]["sample"] for rows in tables if rows][-2:] == [2, 1] and not tables[-1]


@pytest.mark.parametrize("option, shows_kernel", [("-K", False), ("-U", True)])
def test_the_kernel_or_user_space_can_be_hidden(option, shows_kernel):
    dd = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=500000", "status=none"]
    rows = refreshes(option, "-s", "dso", *dd)[-1]
    assert rows and {row["dso"] == "[kernel]" for row in rows} == {shows_kernel}


def test_threads_and_cpus_can_be_chosen(spinner, let_run):
    cpu = max(os.sched_getaffinity(0))
    os.sched_setaffinity(spinner, {cpu})
    once = ["-d", 60, let_run, spinner]
    assert {row["tid"] for row in refreshes("-t", spinner, "-s", "tid", *once)[0]} == {spinner}
    assert {row["cpu"] for row in refreshes("-C", cpu, "-s", "cpu", *once)[0]} == {cpu}


@retried
def test_call_graphs_survive_a_refresh(calls):
    last = prof("top", "-g", "-d", 0.1, "sh", "-c", f"{calls} 100; sleep 0.3").out.split("PerfTop")[-1]
    assert re.search(r"--\d+\.\d\d%--outer\n", last)


def test_a_closed_pipe_ends_it_and_its_command(split):
    done = shell(f"$PROF top -d 0.1 {split} 60 1 | head -2", timeout=30)
    assert "PerfTop" in done.out and not done.err


def test_on_a_terminal_keys_redraw_and_q_quits(spinner):
    with Terminal(PROF, "top", "--stdio", "-d", 0.2, "-p", spinner) as terminal:
        terminal.expect("heavy")
        assert not terminal.echoes() and "\033[H\033[2J" in terminal.seen
        terminal.type("q")
        assert terminal.wait() == 0 and terminal.echoes()


@retried
def test_a_key_does_not_decay(background):
    script = "import time\nend = time.time() + 0.3\nwhile time.time() < end: pass\ntime.sleep(60)"
    process = background(sys.executable, "-c", "input()\n" + script, stdin=subprocess.PIPE)
    with Terminal(PROF, "top", "--stdio", "-d", 2, "-n", "-s", "tid", "-p", process.pid) as terminal:
        wait_until(lambda: not terminal.echoes())
        process.stdin.write(b"\n")
        process.stdin.flush()
        first = terminal.expect(r"%\S* +(\d+) ")[1]
        terminal.type(" ")
        assert terminal.expect(r"%\S* +(\d+) ")[1] == first
