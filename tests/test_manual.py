"""The pages, against the program: its options, and what their examples do."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from support import PROF, TOP, compile, needs, needs_root, prof, run, wait_until

PAGES = [TOP / "README.md", *sorted(TOP.glob("Documentation/*.md"))]
pytestmark = pytest.mark.unsanitized


def offers(*words):
    return dict(line.partition("\t")[::2] for line in prof("complete", "--", *words).out.splitlines())


def commands():
    outer = [[name] for name in offers("") if name not in ("help", "version", "complete")]
    return [[], *outer, *(["sched", name] for name in offers("sched", ""))]


@needs("man", "lowdown")
def test_each_option_is_described_in_its_commands_page():
    for command in commands():
        done = run(TOP / "prof", "help", *command or ["prof"], env={**os.environ, "MANWIDTH": "999"})
        assert re.findall(r"(?m)^[A-Z]+$", done.out)[:3] == ["NAME", "SYNOPSIS", "EXAMPLES"] and not done.err
        for option, description in offers(*command, "-").items():
            entry = rf"(?m)^ +(-\w, )?{option}\b.*\s+{re.escape(description)}"
            assert description and re.search(entry, done.out), (command, option)


@needs("man", "lowdown")
def test_each_topic_opens():
    topics = offers("help", "").keys() - offers("").keys()
    assert topics == set(re.findall(r"(?m)^\| \[([\w-]+)\]", (TOP / "Documentation/prof.md").read_text()))
    assert all(f"prof-{topic} - " in run(TOP / "prof", "help", topic).out for topic in topics)


def test_the_pages_name_only_options_that_exist():
    known = {option for command in commands() for start in ("--", "--no") for option in offers(*command, start)}
    for page in TOP.glob("Documentation/prof-*.md"):
        assert set(re.findall(r"`(--[a-z][\w-]+)", page.read_text())) <= known, page


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            text = (page.parent / (target or page.name)).read_text(errors="replace")
            assert not anchor or f"#-{anchor}\n" in text.lower().replace(" ", "-"), (page, anchor)


def examples(page):
    return re.findall(r"(?m)^    (prof .*?)(?: +# .*)?$", page.read_text())


@pytest.fixture(scope="session")
def stage(scratch):
    """What the examples take for granted, with programs that end quickly."""
    folder = scratch / "stage"
    (folder / "bin").mkdir(parents=True)
    compile(folder / "work", "split.c", "-O1", "-g", "-Dheavy=parse_line")
    compile(folder / "load", "schedload.c", "-O1", "-pthread")
    scripts = {
        "bin/prof": f'exec {PROF} "$@"',
        "bin/sleep": "exec /bin/sleep 0.1",
        "bin/make": f"exec {folder}/load 0.02 2 1 1",
        "app": f"exec {folder}/bin/app 0.1 3",
    }
    for name, line in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{line}\n")
        (folder / name).chmod(0o755)
    (folder / "work").rename(folder / "bin/app")
    prof("record", "-g", "-o", folder / "perf.data", folder / "app")
    return folder


def run_example(line, environment):
    """One that has nothing to end it is interrupted once it has begun."""
    is_endless = re.match(r"prof (sched )?(top|record|stat) ", line + " ") and not re.search(r"app|make|sleep", line)
    script = f"exec {line}" if is_endless else line
    with subprocess.Popen(
        ["bash", "-eo", "pipefail", "-c", script],
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    ) as process:
        if is_endless:
            wait_until(lambda: process.poll() is not None or blocks_interrupts(process.pid))
            process.send_signal(signal.SIGINT)
        messages = process.communicate(timeout=120)[1].decode()
    assert process.returncode == 0, (line, messages)


def blocks_interrupts(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return "\tprof\n" in status and int(re.search(r"SigBlk:\t(\w+)", status)[1], 16) >> signal.SIGINT - 1 & 1


@needs_root
@needs("node", "man", "lowdown")
@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_the_examples_run(page, stage, background):
    for name in ("perf.data", "perf.data.old", "before.data", "after.data"):
        run("cp", stage / "perf.data", name)
    run("cp", stage / "app", ".")
    run("cp", stage / "bin/app", "vmlinux")
    run("touch", "app.js")
    Path("saved-kallsyms").write_text("ffffffff81000000 T _text\n")
    busy = background(stage / "bin/app", 600, 3)
    stand_ins = {
        "1234": str(busy.pid),
        "/mnt/image": "/",
        "system.slice/app.service": "/",
        "-i ./app": f"-i {stage}/bin/app",
        "./load-test": "./app",
        "nginx": "load",
        "--fail-above p99=": "--fail-above p99=9999",
        "prof help": f"{TOP}/prof help",
    }
    for line in examples(page):
        if "prof diff" in line:
            run("cp", "before.data", "after.data")
        for name, stand_in in stand_ins.items():
            line = line.replace(name, stand_in)
        run_example(line, {**os.environ, "PATH": f"{stage}/bin:{os.environ['PATH']}"})
