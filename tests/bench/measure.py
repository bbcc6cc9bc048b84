"""Times whole processes, taking turns, and prints each figure beside its goal."""

import math
import os
import re
import signal
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

Command = list[str]
SLOW_SECONDS = 10
PATIENCE_SECONDS = 30  # a peer is stopped then, and its ratio is a lower bound


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float


def output(command: Command) -> str:
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True).stdout.decode("latin-1")


def measure(command: Command, stdout: int = subprocess.DEVNULL, patience: float = PATIENCE_SECONDS) -> Cost:
    # stdin stays open and silent, as `perf top --stdio` needs.
    with tempfile.NamedTemporaryFile("r") as peak:
        reading, writing = os.pipe()
        start = time.perf_counter()
        # A child of this process would report this process's peak memory as its own, so time(1) comes between.
        process = subprocess.Popen(
            ["/usr/bin/time", "-q", "-f", "%M", "-o", peak.name, *command],
            stdin=reading,
            stdout=stdout,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        timer = threading.Timer(patience, os.killpg, (process.pid, signal.SIGKILL))
        timer.start()
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        timer.cancel()
        process.returncode = os.waitstatus_to_exitcode(status)
        os.close(reading)
        os.close(writing)
        if wall >= patience:
            return Cost(wall, wall, math.nan)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        return Cost(wall, usage.ru_utime + usage.ru_stime, int(peak.read()) / 1024)


def first_run(command: Command) -> tuple[str, Cost]:
    with tempfile.TemporaryFile() as file:
        cost = measure(command, file.fileno(), patience=3600)
        file.seek(0)
        return file.read().decode("latin-1"), cost


def median(costs: list[Cost]) -> Cost:
    return Cost(
        statistics.median(cost.wall for cost in costs),
        statistics.median(cost.cpu for cost in costs),
        statistics.median(cost.megabytes for cost in costs),
    )


def race(theirs: Command, ours: Command, seconds: float = 2, first: Cost | None = None) -> tuple[Cost, Cost]:
    """At least three rounds, and more while they are quick. A peer that takes very long runs once."""
    rounds: list[tuple[Cost, Cost]] = []
    deadline = time.monotonic() + seconds
    while len(rounds) < 3 or (time.monotonic() < deadline and len(rounds) < 25):
        first = first if first and first.wall > SLOW_SECONDS else measure(theirs)
        rounds.append((first, measure(ours)))
    return median([pair[0] for pair in rounds]), median([pair[1] for pair in rounds])


def print_titles() -> None:
    print(f"{'':<62}{'wall time, ms':^37}{'CPU, ms':^16}{'peak memory, MB':^24}")
    print(
        f"{'job':<62}{'peer':>8}{'prof':>8}{'ratio':>9}{'goal':>12}" + f"{'peer':>8}{'prof':>8}" * 2 + f"{'ratio':>9}"
    )


def ratio(theirs: float, ours: float, goal: float | None) -> str:
    verdict = "" if goal is None else f"{goal:g}x {'met' if theirs >= goal * ours else 'MISSED'}"
    return f"{theirs / ours:>8.1f}x{verdict:>12}"


def print_row(
    job: str, costs: tuple[Cost, Cost], goal: float, memory_goal: float | None = None, by_cpu: bool = False
) -> None:
    theirs, ours = costs
    times = (theirs.cpu, ours.cpu) if by_cpu else (theirs.wall, ours.wall)
    line = f"{job:<62}{theirs.wall * 1000:>8.1f}{ours.wall * 1000:>8.1f}{ratio(*times, goal)}"
    line += f"{theirs.cpu * 1000:>8.0f}{ours.cpu * 1000:>8.0f}{theirs.megabytes:>8.0f}{ours.megabytes:>8.0f}"
    print((line + ratio(theirs.megabytes, ours.megabytes, memory_goal)).rstrip(), flush=True)


def run_model(command: Command, recording: Callable[[], str], name: str) -> None:
    """The serial share is the time of 64 workers on unlimited CPUs, over the time of one."""

    def figures(*options: str) -> list[float]:
        words = [*command, recording(), *options]
        runs = [subprocess.run(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True) for _ in range(5)]
        rows = [re.findall(rb"model: (\S+) (\S+) (\S+)", run.stderr)[0] for run in runs]
        return [statistics.median(map(float, column)) for column in zip(*rows, strict=True)]

    (work, _, _), (_, on_many, span) = figures("--jobs", "1"), figures("--jobs", "64")
    goal = "" if not re.search("report|script", name) else " (10% met)" if span < work / 10 else " (10% MISSED)"
    print(f"{name}: {span:.0f} of {work:.0f} ms, {span / work:.0%}{goal}; {work / on_many:.1f}x on 64 CPUs", flush=True)
