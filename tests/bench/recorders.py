"""What recording costs: the recorder's own CPU time, and the workload's time."""

import json
import os
import re
import signal
import statistics
import subprocess
import sys
from pathlib import Path

from measure import Command, output, print_row, race

TOP_SECONDS = "10"
NR_ROUNDS = 40

FIXED_WORK = """
import json, time
start = time.perf_counter()
for _ in range(1000):
    json.loads(json.dumps({str(i): [i, i / 3, "x" * i] for i in range(200)}))
print(time.perf_counter() - start)
"""


PYTHON_WORK = [sys.executable, "-c", FIXED_WORK]
PING_PONG = ["taskset", "-c", "0", "perf", "bench", "sched", "pipe", "-l", "40000"]


def run_top(prof: str, name: str) -> None:
    """Each watches the whole system, with one CPU busy, until it is interrupted."""
    limit = ["timeout", "--preserve-status", "-s", "INT", TOP_SECONDS]
    arguments = ["top", "--stdio", "-F", "max"]
    with subprocess.Popen(["./split", "3600", "3"]) as load:
        try:
            costs = race([*limit, "perf", *arguments], [*limit, prof, *arguments], seconds=0)
        finally:
            load.kill()
    print_row(name, costs, 3, by_cpu=True)


def count_records(prof: str, path: str) -> dict[str, int]:
    rows = json.loads(output([prof, "report", "--stats", "--format", "json", "-i", path]))
    return {row["type"]: row["count"] for row in rows if row["event"] is None}


def run_recorder_cost(prof: str, name: str, recorder: Command, load: Command) -> None:
    """The load is not the recorder's child, so its time is not counted."""
    theirs, ours = ([tool, *recorder, "-a", "-o", f"{Path(tool).name}.data", "sleep", "3"] for tool in ("perf", prof))
    with subprocess.Popen(load, stdout=subprocess.DEVNULL, start_new_session=True) as process:
        try:
            costs = race(theirs, ours, seconds=0)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
    print_row(name, costs, 2, None, by_cpu=True)
    for tool in ("perf", "prof"):
        records = count_records(prof, f"{tool}.data")
        print(f"    {tool}: {records['SAMPLE']} samples, {records.get('LOST', 0)} losses")


def run_workload_cost(prof: str, name: str, recorder: Command, workload: Command) -> None:
    """Fixed work, timed by the workload itself. The machine drifts, so each round is compared within itself."""
    # --no-bpf-event only spares perf a wait of a second at its end.
    recorders: dict[str, Command] = {
        "alone": [],
        "perf": ["perf", *recorder, "--no-bpf-event", "-o", "perf.data"],
        "prof": [prof, *recorder, "-o", "prof.data"],
    }
    times: dict[str, list[float]] = {tool: [] for tool in recorders}
    for turn in range(NR_ROUNDS):
        for tool, words in list(recorders.items())[:: (-1) ** turn]:
            for path in Path().glob(f"{tool}.data*"):
                path.unlink()
            times[tool].append(float(re.findall(r"\d+\.\d+", output([*words, *workload]))[0]))
    low, middle, high = statistics.quantiles(a / b - 1 for a, b in zip(times["prof"], times["perf"], strict=True))
    verdict = "met" if high <= 0 else "within noise" if low <= 0 else "MISSED"
    print(f"{name}: prof beside perf {middle:+.1%}, quartiles {low:+.1%} to {high:+.1%}: {verdict}")
    for tool in ("perf", "prof"):
        records = count_records(prof, f"{tool}.data")
        cost = statistics.median(a / b - 1 for a, b in zip(times[tool], times["alone"], strict=True))
        print(
            f"    {tool}: {cost:+.1%}, {records.get('LOST', 0)} losses, "
            f"{os.path.getsize(f'{tool}.data') / records['SAMPLE']:.0f} bytes a sample"
        )
