"""Ordinary users, and each cause of a refusal."""

import json
import os
from pathlib import Path

from support import AS_NOBODY, PROF, counts, needs_root, prof, retried, run, share, stacks, stat, table, wait_until


@retried
def test_an_ordinary_user_gets_user_space(as_nobody, split, background, let_run):
    as_nobody("record", "-g", split, 0.3, 3)
    assert share(stacks("-f"), lambda stack: "main" in stack) > 0.9
    assert "heavy" in as_nobody("top", split, 0.3, 1).out
    rows = stat(split, 0.1, 1, run=as_nobody)
    assert rows[0]["event"] == "task-clock:u" and rows[0]["count"] > 1
    process = background(*AS_NOBODY, split, 60, 1)
    wait_until(lambda: Path(f"/proc/{process.pid}/comm").read_text() == "split\n")
    assert "heavy" in as_nobody("top", "-p", process.pid, "-d", 60, let_run, process.pid).out
    as_nobody("record", "-u", "nobody", let_run, process.pid)
    assert "heavy" in counts("sym", "-f")


def test_the_descriptor_limit_is_raised(as_nobody):
    events = ",".join(["faults"] * 100)
    assert len(stat("-e", events, "true", run=as_nobody, before=["prlimit", "--nofile=20:500"])) == 100
    assert (
        "'ulimit -Hn' above 20"
        in as_nobody("stat", "-e", events, "true", before=["prlimit", "--nofile=20"], status=1).err
    )


def test_each_refusal_names_its_one_cause(as_nobody):
    assert "perf_event_paranoid=0" in as_nobody("stat", "-a", "true", status=1).err
    assert "perf_event_paranoid=1" in as_nobody("stat", "-e", "cs:k", "true", status=1).err
    others = as_nobody("stat", "-p", os.getpid(), "true", status=1).err
    assert "Run as its owner" in others and "paranoid" not in others


@needs_root
def test_seccomp_and_capabilities(known_work, as_nobody):
    blocked = run(known_work, "blocked", PROF, "stat", "true", status=1).err
    assert "seccomp=unconfined" in blocked and "paranoid" not in blocked
    confined = run("setpriv", "--bounding-set=-all", PROF, "record", "-a", "true", status=1).err
    assert "--cap-add PERFMON" in confined and "seccomp" not in confined
    assert "seccomp" in run(known_work, "blocked", PROF, "doctor", status=1).out


def test_doctor(as_nobody, proc_root):
    root = {row["topic"]: row for row in table("doctor")}
    user = {row["topic"]: row for row in json.loads(as_nobody("doctor", "--format", "json").out)}
    assert all(root[topic]["ok"] for topic in ("your own programs", "the whole system", "tracepoints", "kernel names"))
    assert user["your own programs"]["ok"] and "paranoid=0" in user["the whole system"]["detail"]
    assert not user["tracepoints"]["ok"] and "sudo" in user["tracepoints"]["detail"]
    hidden = proc_root({"sys/kernel/kptr_restrict": "2\n", "kallsyms": "0000000000000000 T _text\n"})
    assert "sysctl kernel.kptr_restrict=0" in prof("doctor", env=hidden, status=None).out
