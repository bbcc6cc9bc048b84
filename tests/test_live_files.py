"""Binaries that are rebuilt, overwritten or linked during a capture: their symbols, and what prof holds of them."""

import csv
import os
import re
import shutil
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest

import perfdata
from support import (
    PROF,
    TOP,
    compile,
    counts,
    list_open_paths,
    needs_perf,
    needs_root,
    prof,
    run,
    stacks,
    wait_until,
)

SPLIT_SOURCE = TOP / "tests/workloads/split.c"
BUILD_ID_STYLES = ["sha1", "none"]


def compile_version(name, build_id="sha1", *flags):
    """Every version has the same size and layout. Its hottest function is NAME_heavy."""
    return compile(name, "split.c", "-O1", "-g", f"-Dheavy={name}_heavy", f"-Wl,--build-id={build_id}", *flags)


def get_versions_by_pid():
    """Maps each process, in the order of its first sample, to the versions that its samples are attributed to."""
    versions = defaultdict(set)
    for pid, name in re.findall(r"^ *(\d+) +\w+ (\w+)_heavy$", prof("script", "-G", "-F", "pid,ip,sym").out, re.M):
        versions[pid].add(name)
    return versions


def list_held_paths(pid):
    """The files that a process has open or mapped."""
    return re.findall(r" (/.*)", Path(f"/proc/{pid}/maps").read_text()) + list_open_paths(pid)


def read_anonymous_megabytes(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return sum(int(size) for size in re.findall(r"^Rss(?:Anon|Shmem):\s+(\d+)", status, re.M)) / 1024


@pytest.fixture(scope="session")
def link_storm(scratch):
    return compile(scratch / "link-storm", "link-storm.c", "-O1")


@needs_root
@pytest.mark.threaded
@pytest.mark.parametrize("command", ["record", "record -g", "top --format csv -E 999", "top --format csv -E 999 -g"])
def test_relinking_neither_fills_nor_pins_a_file_system(command):
    round_count = 10
    Path("padding.c").write_text("char padding[8 << 20] = { 1 };\n")
    run("gcc", "-c", "padding.c")
    for number in range(round_count):
        run("gcc", "-c", "-O1", "-g", f"-Dheavy=version{number}_heavy", SPLIT_SOURCE, "-o", f"{number}.o")
    os.mkdir("small")
    script = f"""
        mount -t tmpfs -o size=32M none small
        for number in $(seq 0 {round_count - 1}); do
            gcc $number.o padding.o -o small/app
            small/app 0.2 1
        done
        umount small
    """
    # The last refresh shows every version, however long the loop takes.
    delay = ["-d", 3600] if command.startswith("top") else []
    output = prof(*command.split(), *delay, "unshare", "-m", "sh", "-ec", script).out
    output = output or prof("report").out
    assert set(re.findall(r"version(\d+)_heavy", output)) == {str(number) for number in range(round_count)}
    if command.endswith("-g"):
        assert "churn" in output


@pytest.mark.parametrize(
    "flags",
    [[], ["-gsplit-dwarf"], ["-fno-asynchronous-unwind-tables"], ["large-dwarf.s"]],
    ids=["plain", "split_dwarf", "debug_frame", "large_dwarf"],
)
def test_top_holds_no_file_of_an_exited_process(background, flags):
    os.mkdir("build")
    if "large-dwarf.s" in flags:
        Path("large-dwarf.s").write_text('.section .debug_str\n.fill 80 << 20, 1, 0\n.section .note.GNU-stack,""\n')
    compile("build/app", "split.c", "-O1", "-g", *flags)
    with open("out", "w") as output:
        script = "build/app 0.5 1; touch exited; exec cat"
        top = background(
            PROF, "top", "-g", "-d", 0.1, "--stdio", "sh", "-c", script, stdout=output, stdin=subprocess.PIPE
        )
    wait_until(lambda: Path("exited").exists() and "churn" in Path("out").read_text())
    wait_until(lambda: not [path for path in list_held_paths(top.pid) if f"{Path.cwd()}/build" in path])
    assert top.poll() is None


@needs_root
@pytest.mark.skipif(os.uname().machine != "x86_64", reason="the workload generates x86-64 code")
@pytest.mark.parametrize("kind", ["map", "dump"])
def test_record_holds_no_jit_file_of_an_exited_process(background, kind):
    jit = compile("jit", "jit.c", "-O1")
    os.mkdir("work")
    inner = f"exec 3<{jit}; mount -t tmpfs none /tmp; cd /tmp; cat <&3 >jit; chmod +x jit; ./jit {kind}"
    script = f"unshare -m sh -ec '{inner}'; touch exited; exec cat"
    recorder = background(PROF, "record", "sh", "-c", script, stdin=subprocess.PIPE)
    wait_until(Path("exited").exists)
    wait_until(lambda: not [path for path in list_held_paths(recorder.pid) if re.match(r"/(tmp)?(/?jit.*)?$", path)])
    recorder.stdin.close()
    assert recorder.wait() == 0
    assert "second" in counts("sym")


@pytest.mark.threaded
@pytest.mark.parametrize("build_id", BUILD_ID_STYLES)
@pytest.mark.parametrize("copy", ["cp", "cp -p"])
@pytest.mark.parametrize("options", [[], ["-g"], ["-k", "realtime"], ["--switch-output=1G"]], ids=" ".join)
def test_each_run_of_an_overwritten_binary_has_its_own_symbols(build_id, copy, options):
    versions = ["one", "two", "one", "six"]
    for name in set(versions):
        compile_version(name, build_id)
    prof("record", *options, "sh", "-ec", "; ".join(f"{copy} {name} app; ./app 0.3 1" for name in versions))
    for path in Path().glob("perf.data.2*"):
        path.rename("perf.data")
    assert list(get_versions_by_pid().values()) == [{name} for name in versions]


@pytest.mark.parametrize("build_id", BUILD_ID_STYLES)
def test_top_separates_the_versions_of_an_overwritten_binary(build_id):
    compile_version("one", build_id)
    compile_version("two", build_id)
    script = "cp one app; ./app 0.3 1; cp two app; ./app 0.3 1"
    rows = csv.DictReader(prof("top", "-d", 3600, "--format", "csv", "sh", "-ec", script).out.splitlines())
    overheads = {row["symbol"]: float(row["overhead"]) for row in rows}
    assert overheads["one_heavy"] > 10 and overheads["two_heavy"] > 10


@pytest.mark.parametrize("copy", ["cp", "cp -p"])
def test_a_binary_that_is_overwritten_before_it_is_examined_gets_no_wrong_symbols(copy):
    compile_version("one", "none")
    compile_version("two", "none")
    script = f"kill -STOP $PPID; {copy} one app; ./app 0.1 1; {copy} two app; kill -CONT $PPID; ./app 0.3 1"
    prof("record", "sh", "-ec", script)
    assert list(get_versions_by_pid().values()) == [{"two"}]
    assert "another file has replaced" in prof("report").err


def test_an_overwritten_library_has_its_own_symbols_in_each_process():
    for name in ("one", "two"):
        compile_version(name, "none", "-shared", "-fPIC", "-Dmain=run_library")
    Path("main.c").write_text("int run_library(int, char **);\nint main(int c, char **v) { return run_library(c, v); }")
    shutil.copy("one", "library.so")
    run("gcc", "main.c", "./library.so", "-o", "app")
    prof("record", "sh", "-ec", "./app 0.3 1; cp two library.so; ./app 0.3 1")
    assert list(get_versions_by_pid().values()) == [{"one"}, {"two"}]


def test_a_process_that_was_running_keeps_its_symbols_when_it_exits_and_is_overwritten(background, let_run):
    compile_version("one", "none")
    compile_version("two", "none")
    process = background(shutil.copy("one", "./app"), 60, 1)
    script = f"{let_run} {process.pid}; kill {process.pid}; until cp two app 2>/dev/null; do sleep 0.01; done"
    idle_process = background("sleep", 60)
    prof("record", "-p", f"{process.pid},{idle_process.pid}", "sh", "-ec", script)
    assert list(get_versions_by_pid().values()) == [{"one"}]


@needs_perf
def test_perf_reads_a_recording_with_stamped_mappings():
    compile_version("one", "none")
    prof("record", "./one", 0.1, 1)
    assert "one_heavy" in run("perf", "report", "--stdio").out


def test_a_binary_without_section_headers_is_unwound_after_its_removal():
    image = bytearray(compile_version("app", "sha1", "-O2").read_bytes())
    image[0x28:0x30], image[0x3C:0x40] = bytes(8), bytes(4)  # e_shoff, e_shnum and e_shstrndx
    Path("app").write_bytes(image)
    prof("record", "-g", "sh", "-c", "./app 0.3 2; rm app")
    assert max(map(len, stacks("--comms", "app"))) >= 6


def test_the_paths_of_one_binary_keep_their_names_and_share_its_symbols(split):
    path_count = 2000
    recording = perfdata.Recording()
    recording.event(fields=perfdata.USUAL | perfdata.CALLCHAIN)
    shutil.copy(split.path, "app")
    for pid in range(1, path_count + 1):
        os.link("app", f"link{pid}")
        split.map_into(recording, pid, path=os.path.abspath(f"link{pid}"))
        recording.sample(pid, pid, split["heavy"], chain=[split["heavy"]])
    recording.write()
    os.remove("link7")
    assert counts("dso,sym") == {(f"link{pid}", "heavy"): 1 for pid in range(1, path_count + 1)}


def test_a_stripped_copy_does_not_hide_the_symbols_of_the_original(split):
    recording = perfdata.Recording()
    recording.event()
    run("strip", "-o", "stripped", split)
    for pid, path in enumerate([os.path.abspath("stripped"), split.path], 1):
        split.map_into(recording, pid, path=path)
        recording.sample(pid, pid, split["heavy"])
    assert counts("dso,sym", "-i", recording.write())["split", "heavy"] == 1


def test_top_merges_the_paths_of_one_binary_past_a_limit(split, link_storm):
    shutil.copy(split.path, "app")
    arguments = ["-d", 3600, "-E", 999, "--format", "csv", link_storm, "link", 40, "app", 0.03, 1]
    rows = csv.DictReader(prof("top", *arguments).out.splitlines())
    dsos = {row["dso"] for row in rows if row["symbol"] == "heavy"}
    assert dsos == {f"run-{number}" for number in range(16)} | {"run-0 (other paths)"}


def compile_with_many_symbols():
    """Each copy of its symbol table takes 2 MB."""
    Path("symbols.s").write_text("".join(f"function{number}: nop\n" for number in range(20_000)))
    compile("app", "split.c", "-O1", "-g", "symbols.s", "-Wl,-z,noexecstack")


@pytest.mark.unsanitized
@pytest.mark.parametrize("command", ["top -g -d 0.5", "top -d 0.5", "record --overwrite", "record --overwrite -g"])
def test_one_binary_under_many_names_is_loaded_once(link_storm, command):
    compile_with_many_symbols()
    arguments = [*command.split(), "-m", 128, link_storm, "link", 500, "app", 0.001, 1]
    done = run("/usr/bin/time", "-f", "%M", PROF, *arguments)
    assert int(done.err.split()[-1]) < 150 << 10
    assert "heavy" in (done.out if command.startswith("top") else prof("report").out)


@pytest.mark.unsanitized
def test_top_unloads_the_binaries_of_exited_processes(background, link_storm):
    compile_with_many_symbols()
    # Time advances for prof only with samples, so the shell stays busy.
    script = f"{link_storm} copy 50 app 0.01 1 </dev/null; while sleep 0.01; do :; done"
    with open("out", "w") as output:
        process = background(PROF, "top", "-d", 0.2, "-E", 9999, "timeout", 100, "sh", "-c", script, stdout=output)
    wait_until(lambda: "run-49" in Path("out").read_text())
    # Loaded, the 50 binaries take 120 MB. Afterwards prof has 12 MB, and up to 30 MB that malloc keeps in its arenas.
    wait_until(lambda: read_anonymous_megabytes(process.pid) < 70)
    offset = Path("out").stat().st_size
    wait_until(lambda: re.search(r"run-49 +\[\.\] heavy", Path("out").read_text()[offset:]))
    process.terminate()


@pytest.mark.threaded
def test_top_attributes_samples_correctly_after_object_ids_are_reused(link_storm):
    compile_version("one")
    compile_version("two", "sha1", "-O2")
    os.mkdir("later")
    # A process is forgotten 5 s after its exit.
    script = f"{link_storm} copy 4 one 0.05 1; for i in $(seq 70); do sleep 0.1; done; for i in 1 2 3 4; do "
    script += "cp two later/two-$i; later/two-$i 0.2 1; done"
    output = prof("top", "-g", "-z", "-d", 0.2, "-E", 9999, "--format", "csv", "sh", "-ec", script).out
    pairs = {(row["dso"], row["symbol"]) for row in csv.DictReader(output.splitlines())}
    assert {pair for pair in pairs if pair[1].endswith("_heavy")} == {
        *((f"run-{number}", "one_heavy") for number in range(4)),
        *((f"two-{number}", "two_heavy") for number in range(1, 5)),
    }


@pytest.mark.threaded
def test_top_names_threads_correctly_after_their_names_are_compacted():
    program = """
import os, time
def run_as(name, seconds):
    with open("/proc/self/comm", "w") as comm:
        comm.write(name)
    end_time = time.process_time() + seconds
    while time.process_time() < end_time:
        pass
for number in range(3000):
    run_as(f"name{number}", 0.0005)
if not os.fork():
    run_as("child", 1)
    os._exit(0)
run_as("parent", 1)
os.wait()
"""
    arguments = ["-g", "-d", 0.5, "-E", 99999, "-s", "comm", "--format", "csv", "/usr/bin/python3", "-c", program]
    rows = list(csv.DictReader(prof("top", *arguments).out.splitlines()))
    comms = {row["comm"] for row in rows}
    assert len(comms) > 1500
    assert all(re.fullmatch(r"name\d+|child|parent|python3|\w+-exec", comm) for comm in comms)
    last_rows = [row for row in rows if row["refresh"] == rows[-1]["refresh"]]
    assert {"child", "parent"} <= {row["comm"] for row in last_rows[:3]}
