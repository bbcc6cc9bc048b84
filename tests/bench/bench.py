"""usage: bench.py PROF MODEL PATTERN [FOLDER]. Runs prof beside its peers on each job whose name matches PATTERN.

MODEL is prof built on model-pool.c. FOLDER keeps the recordings for another run.
"""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import essences as same
from endurance import FORK_STORM, LINK_STORM, run_storm, run_tenfold
from inputs import prepare, recording
from measure import Command, first_run, output, print_row, print_titles, race, run_model
from recorders import PING_PONG, PYTHON_WORK, TOP_SECONDS, run_recorder_cost, run_top, run_workload_cost

LEAST_GAIN = 2  # for any command on any input
FLAT = "report --stdio --no-children -g none"
SHAPES = ["build", "node", "threads", "zstd", "pipe", "C++"]

ON_TERMINAL = """
import os, sys
pid, terminal = os.forkpty()
if not pid:
    os.execvpe(sys.argv[1], sys.argv[1:], {**os.environ, "TERM": "xterm"})
os.write(terminal, b"q\\n")
try:
    while os.write(1, os.read(terminal, 65536)):
        pass
except OSError:
    sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""


@dataclass(frozen=True)
class Job:
    command: str
    recording: str
    essence: Callable[[str], object]
    goal: float = LEAST_GAIN
    memory_goal: float | None = None
    peer: str = ""  # if it is not perf with the same words
    check_options: str = ""  # to compare the outputs on a part, where the peer takes too long on the whole

    def name(self) -> str:
        beside = f", beside {' '.join(self.peer.split()[:2])}" if self.peer else ""
        return f"{re.sub(r' --stdio| -F [a-z,]+| -o -|--format ', '', self.command)} ({self.recording}){beside}"


def on(command: str, recordings: str, essence: Callable[[str], object], peer: str = "") -> Iterator[Job]:
    return (Job(command, name, essence, peer=peer) for name in recordings.split(", "))


JOBS = [
    Job(FLAT, "fp", same.hottest_rows, 5),
    Job("report --stdio", "fp", same.hottest_rows, 20, 10),
    Job(f"{FLAT} --sort srcline", "fp", same.hottest_lines, 50, check_options="--time 50%-50.2%"),
    Job("script --no-inline", "fp", same.sample_lines, 5),
    Job("report --stdio --no-inline", "dwarf", same.UnwoundRows, 15),
    Job("script", "dwarf", same.FrameAddresses, 20),
    Job("export --format folded --no-inline", "dwarf", same.nr_stacks, peer="samply import -s -o /dev/stdout"),
    Job("flamegraph -o -", "dwarf", same.nr_stacks, 20, peer="perf script"),
    Job("annotate --stdio HOTTEST", "fp", same.hot_instructions, 5),
    Job("sched latency", "sched", same.total_runtime, 6, 5),
    Job("sched timehist", "sched", same.switch_times, 5),
    Job("sched map", "sched", same.switch_times, 4),
    Job("script", "sched", same.sample_lines, 8),
    Job("report --stdio", "true", same.nr_samples, 5),
    *on("report --stdio", "small, small -g", same.hottest_rows),
    *on("report --stdio --no-inline", "fp", same.hottest_rows),
    *on(f"{FLAT} --sort srcline", "small", same.nr_samples),
    *on("report --format json --no-children", "small, fp", same.total_period, f"perf {FLAT}"),
    *on("report --format csv --no-children", "small, fp", same.total_period, f"perf {FLAT}"),
    *on("report --stats", "small, fp", same.nr_samples),
    *on("report --header-only", "small, fp", same.host_facts),
    *on("script", "small, small sched", same.sample_lines),
    *on("annotate --stdio HOTTEST", "small", same.hot_instructions),
    *on("diff", "small, fp", same.changes),
    *on("evlist", "small, fp", str.split),
    *on("buildid-list -H", "small, fp", same.build_ids),
    *on("flamegraph -o -", "small -g, fp", same.nr_stacks, "perf script --no-inline"),
    *on("export --format folded", "small -g, fp", same.nr_stacks, "perf script --no-inline"),
    *on("export --format pprof", "small -g, fp", same.nr_stacks, "perf script --no-inline"),
    *on("export --format trace", "small sched, sched", same.nr_switches, "perf sched timehist"),
    *on("sched latency", "small sched, 256 CPUs", same.total_runtime),
    *on("sched timehist", "small sched, 256 CPUs", same.switch_times),
    *on("sched map", "small sched, 256 CPUs", same.switch_times),
    *on(FLAT, ", ".join([*SHAPES, "5 GB"]), same.nr_samples),
    *on("report --stdio --no-inline", ", ".join(SHAPES), same.nr_samples),
    *on("script -F tid,time,ip,sym --no-inline", ", ".join(SHAPES), same.switch_times),
    Job("script -F tid,time,ip,sym", "C++", same.switch_times, check_options="--time 50%-50.2%"),
]


def complete(prof: str, line: str, name: str) -> Command:
    """Adds the recording to a command."""
    path = recording(name)
    if "HOTTEST" in line:
        counts = same.frame_counts(output([prof, "export", "--format", "folded", "--no-inline", "-i", path]))
        line = line.replace("HOTTEST", next(symbol for symbol, _ in counts.most_common() if symbol[0] != "["))
    if " diff" in line:
        return [*line.split(), recording(f"{name} again"), path]
    return [*line.split(), path] if line.startswith("samply") else [*line.split(), "-i", path]


def run_job(prof: str, job: Job, name: str) -> bool:
    lines = (job.peer or f"perf {job.command}", f"prof {job.command}")
    theirs, ours = (complete(prof, line, job.recording) for line in lines)
    ours[0] = prof
    if not shutil.which(theirs[0]):
        print(f"{name}: {theirs[0]} is not installed; conda-forge has it")
        return True
    text, cost = first_run(theirs + job.check_options.split())
    expected = job.essence(text)
    if not expected or job.essence(output(ours + job.check_options.split())) != expected:
        print(f"{name}: the outputs differ, so there is no ratio")
        return False
    print_row(name, race(theirs, ours, first=None if job.check_options else cost), job.goal, job.memory_goal)
    return True


def run_tui(prof: str, name: str) -> bool:
    """The interface is on a terminal on which a q is waiting, so it ends after its first screen."""
    report = [prof, "report", "-i", recording("fp")]
    on_terminal = [sys.executable, "-IS", "-c", ON_TERMINAL]
    text, tui = [*on_terminal, "sh", "-c", '"$@" >/dev/null', "sh", *report], [*on_terminal, *report, "--tui"]
    print_row(name, race(text, tui), 1)
    return "Children" in output(tui)


def run_why(prof: str, source: str, name: str) -> None:
    latency, why = ([prof, "sched", command, "-i", recording(source)] for command in ("latency", "why"))
    print_row(name, race(latency, why), 0.5)


def run_plain(prof: str, line: str, goal: float, name: str) -> None:
    print_row(name, race(["perf", *line.split()], [prof, *line.split()]), goal)


def list_tasks(prof: str, model: str) -> dict[str, Callable[[str], bool | None]]:
    """Each is given its name, and returns False if the outputs disagree."""
    tasks: dict[str, Callable[[str], bool | None]] = {job.name(): partial(run_job, prof, job) for job in JOBS}
    tasks["first screen of report (fp), beside its text"] = partial(run_tui, prof)
    for source in ("small sched", "sched", "256 CPUs"):
        tasks[f"sched why ({source}), beside prof's latency"] = partial(run_why, prof, source)
    for line, goal in {"record true": 10, "stat true": 2, "stat -a -d -r 20 true": 2, "list sw": 2, "list": 2}.items():
        tasks[line] = partial(run_plain, prof, line, goal)
    tasks[f"own CPU: top -F max, {TOP_SECONDS} s"] = partial(run_top, prof)
    for line, load in {"record -F max": "./split 3600 3", "sched record": "perf bench sched pipe -l 999999999"}.items():
        tasks[f"own CPU: {line}, 3 s"] = partial(run_recorder_cost, prof, recorder=line.split(), load=load.split())
    for line in ("record", "record -F max", "record --call-graph fp", "record --call-graph dwarf", "sched record"):
        workload = PING_PONG if line == "sched record" else PYTHON_WORK
        tasks[f"workload: {line}"] = partial(run_workload_cost, prof, recorder=line.split(), workload=workload)
    for line, sources in {
        FLAT: "fp, 10 fp",
        "report": "fp, 10 fp, dwarf",
        "script": "fp, 10 fp, dwarf, sched",
        "flamegraph -o -": "fp",
        "export --format pprof": "fp",
        "sched latency": "sched",
        "sched timehist": "sched",
        "sched map": "sched",
    }.items():
        for source in sources.split(", "):
            task = partial(run_model, [model, *line.split(), "-i"], partial(recording, source))
            tasks[f"serial share: {Job(line, source, str).name()}"] = task
    storms = {line: [prof, *line.split()] for line in ("top -F max -g", "sched top")}
    tasks["endurance: a fork storm"] = partial(run_storm, program=FORK_STORM, commands=storms)
    storms = {line: [prof, *line.split()] for line in ("top -g", "top", "record --overwrite -o storm.data")}
    tasks["endurance: a new hard link for each process"] = partial(run_storm, program=LINK_STORM, commands=storms)
    for line, source in (("report", "fp"), ("sched latency", "sched")):
        tasks[f"endurance: ten times, {line}"] = partial(run_tenfold, command=[prof, *line.split()], source=source)
    return tasks


def main(prof: str, model: str, pattern: str, folder: str = "") -> int:
    if os.geteuid():
        sys.exit("make bench records the whole system, so it needs root")
    with tempfile.TemporaryDirectory() as scratch:
        os.makedirs(folder or scratch, mode=0o700, exist_ok=True)
        os.chdir(folder or scratch)
        os.environ["HOME"] = os.getcwd()
        if not os.path.exists("split"):
            prepare()
        print(f"{output(['perf', '--version']).strip()}, {len(os.sched_getaffinity(0))} CPUs")
        print_titles()
        results = [run(name) for name, run in list_tasks(prof, model).items() if re.search(pattern, name)]
    return int(False in results)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
