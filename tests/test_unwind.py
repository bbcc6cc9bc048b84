"""Whole stacks: from our own recordings, from raw copies, and from perf's."""

import json
import os
import re
import struct
from pathlib import Path

import pytest

import perfdata
from support import (
    PROF,
    TOP,
    compile,
    counts,
    move_debug_info,
    needs,
    needs_perf,
    nr_records,
    prof,
    retried,
    run,
    share,
    stacks,
    table,
)

pytestmark = pytest.mark.skipif(os.uname().machine != "x86_64", reason="the workloads are for x86-64")
USER = ("-e", "cpu-clock:u")
LEAVES = ("heavy", "medium", "light")


@pytest.fixture(scope="module")
def optimized(scratch):
    return compile(scratch / "optimized", "split.c", "-O2", "-g")


@pytest.fixture(scope="module")
def frames(scratch):
    return compile(scratch / "frames", "frames.c", "-O2", "-fno-builtin")


def record(*command, mode="dwarf"):
    done = prof("record", *USER, "--call-graph", mode, *command)
    return stacks("--no-inline"), done.err


def is_whole(stack, depth):
    return stack[1 : depth + 2] == ["descend"] * depth + ["main"] and stack[-1] == "_start"


def in_leaves(found):
    return [stack for stack in found if stack[0] in LEAVES]


@pytest.mark.threaded
@pytest.mark.parametrize("options", ["-g", "--call-graph dwarf", "-g -z", "--raw-stacks", "--call-graph dwarf,64k"])
@retried
def test_depth_100_without_frame_pointers(optimized, options):
    prof("record", *options.split(), optimized, 0.3, 100)
    found = stacks("--no-inline")
    assert share(found, lambda stack: "main" in stack) > 0.97
    assert all(is_whole(stack, 100) for stack in in_leaves(found))


@retried
def test_no_stack_memory_reaches_the_file(optimized):
    prof("record", "-g", optimized, 0.3, 3)
    assert not table("evlist")[0]["sample_type"] & (perfdata.STACK_USER | perfdata.REGS_USER)
    assert os.path.getsize("perf.data") / nr_records("SAMPLE") < 8400 / 15


@needs_perf
@pytest.mark.parametrize("options", ["-g", "-g -z", "-g --compression-level=9", "--raw-stacks"])
@retried
def test_perf_reads_our_stacks(optimized, options):
    prof("record", *USER, *options.split(), optimized, 0.2, 20)
    text = run("perf", "script", "--no-inline", "-F", "ip,sym").out
    assert text.count(" main\n") == sum("main" in stack for stack in stacks("--no-inline")) > 100


@retried
def test_compression_shrinks_the_file_and_takes_no_next_word(optimized):
    prof("record", "-g", "-o", "plain.data", optimized, 0.3, 20)
    prof("record", "-g", "-z", optimized, 0.3, 20)
    assert os.path.getsize("perf.data") * 4 < os.path.getsize("plain.data")
    piped = prof("record", "-g", "-z3", "-o", "-", optimized, 0.1, 20).stdout
    assert all(is_whole(stack, 20) for stack in in_leaves(stacks("--no-inline", "-i", "-", input=piped)))


@needs_perf
@pytest.mark.parametrize("depth", [3, 100])
def test_stacks_from_perf_are_perfs_or_longer(optimized, depth):
    run("perf", "record", "-o", "perf.data", *USER, "--call-graph", "dwarf", optimized, 0.2, depth)
    arguments = ("script", "--no-inline", "-F", "tid,ip")
    theirs, ours = (done.out.split("\n\n") for done in (run("perf", *arguments), prof(*arguments)))
    assert len(theirs) == len(ours) > 20
    for their_stack, our_stack in zip(theirs, ours, strict=False):
        expected = [word for word in their_stack.split() if word != "f" * 16]
        assert our_stack.split()[: len(expected)] == expected


@pytest.mark.threaded
def test_any_number_of_threads_gives_the_same_bytes(optimized):
    prof("record", "--raw-stacks", "--call-graph", "dwarf,8192", optimized, 0.4, 5)
    for command in ("script -F +srcline", "report", "report -s srcline,sym -g srcline"):
        assert len({prof(*command.split(), "--jobs", jobs).out for jobs in (1, 2, 7)}) == 1


@retried
def test_a_stack_deeper_than_the_copy_is_marked_and_counted(optimized):
    found, said = record(optimized, 0.2, 300)
    assert all(stack[-1] == "[cut]" and len(stack) > 100 for stack in in_leaves(found))
    for message in (said, prof("report").err):
        assert re.search(r"(9\d|100)\.\d\d% of the stacks .* are cut .*dwarf,65528", message)
    assert [row["overhead_children"] for row in table("report", "-s", "sym") if row["symbol"] == "[cut]"][0] > 90


@retried
def test_frame_pointers_go_on_where_the_copy_ends():
    program = compile("split", "split.c", "-O2", "-fno-omit-frame-pointer")
    found, said = record(program, 0.2, 100, mode="dwarf,1024")
    assert all(stack[1:102] == ["descend"] * 100 + ["main"] for stack in in_leaves(found))
    assert not re.search("warning: .* are cut", said)
    found, _ = record(program, 0.2, 200, mode="dwarf,1024")
    assert all(stack[-1] == "[cut]" for stack in in_leaves(found))


@retried
def test_one_frame_of_128_kb(frames):
    assert share(record(frames, "large")[0], lambda stack: stack == ["spin", "large", "[cut]"]) > 0.95
    program = compile("frames", "frames.c", "-O2", "-fno-omit-frame-pointer")
    assert share(record(program, "large")[0], lambda stack: stack[:3] == ["spin", "large", "main"]) > 0.95


@pytest.mark.parametrize("apart", [False, True])
@pytest.mark.parametrize("form", ["-pie", "-no-pie", "-shared"])
@pytest.mark.parametrize(
    "linker", [pytest.param(name, marks=needs(f"ld.{name}")) for name in ["bfd", "gold", "lld", "mold"]]
)
def test_every_linker_gives_the_same_stacks(linker, form, apart):
    code = program = compile("code", "split.c", "-O2", "-g", "-fPIC", form, f"-fuse-ld={linker}")
    if form == "-shared":
        program = Path("app").resolve()
        run("gcc", code, f"-fuse-ld={linker}", "-o", program)
    if apart:
        move_debug_info(code, "code.debug")
    prof("record", *USER, "-g", "-N", program, 0.05, 3)
    found = {tuple(stack[:6] + stack[-1:]) for stack in stacks() if stack[0] == "churn*"}
    assert found and found <= {("churn*", leaf, "descend", "descend", "descend", "main", "_start") for leaf in LEAVES}


@pytest.mark.parametrize(
    "flags",
    [
        "-Wl,--no-eh-frame-hdr",
        "-g -fno-asynchronous-unwind-tables",
        "-g -gz -fno-asynchronous-unwind-tables",
        "-fno-asynchronous-unwind-tables -fno-omit-frame-pointer -O0",
        "-static",
    ],
)
def test_other_sources_of_rules(flags):
    program = compile("split", "split.c", "-O2", *flags.split())
    if "-gz" in flags:
        move_debug_info(program, "split.debug")
    assert share(in_leaves(record(program, 0.1, 4)[0]), lambda stack: is_whole(stack, 4)) > 0.99


def test_code_with_no_rules_is_marked():
    found, said = record(compile("split", "split.c", "-O2", "-fno-asynchronous-unwind-tables"), 0.1, 4)
    assert all(stack[-1] == "[cut]" for stack in in_leaves(found)) and "no unwind rules" in said


def test_an_aligned_frame_with_alloca(frames):
    found, _ = record(frames, "aligned")
    found = [stack for stack in found if "aligned" in stack[:2]]
    assert found and all(stack[stack.index("aligned") + 1] == "main" and stack[-1] == "_start" for stack in found)


@retried
def test_nested_signal_handlers(frames):
    order = ["spin", "inner_handler", "outer_handler", "interrupted", "main", "_start"]
    assert share(record(frames, "signal")[0], lambda stack: [name for name in stack if name in order] == order) > 0.95


@retried
def test_the_vdso(frames):
    found, _ = record(frames, "vdso")
    rows = counts("dso,sym")
    assert sum(count for (dso, name), count in rows.items() if dso == "[vdso]" and "clock_gettime" in name) > 100
    assert share(found, lambda stack: "read_clock" in stack and "main" in stack) > 0.95


@pytest.mark.parametrize(
    "flags",
    ["-Wl,-z,lazy", "-Wl,-z,now", "-fcf-protection -Wl,-z,ibtplt"]
    + [pytest.param(f"-fuse-ld={name}", marks=needs(f"ld.{name}")) for name in ("lld", "mold")],
)
@retried
def test_a_hot_call_through_the_plt(flags):
    program = compile("frames", "frames.c", "-O2", "-fno-builtin", *flags.split())
    found = [stack for stack in record(program, "plt")[0] if stack[0] == "abs@plt"]
    assert found and all(stack[1:3] == ["call_library", "main"] for stack in found)


@retried
def test_a_thread_and_a_call_that_never_returns(frames):
    found, said = record(frames, "thread")
    assert share(found, lambda stack: stack[:2] == ["spin", "in_thread"] and len(stack) == 4) > 0.95
    assert not re.search("warning: .* are cut", said)
    found, _ = record(frames, "noreturn")
    assert share(found, lambda stack: stack[:4] == ["spin", "never_returns", "last_call", "main"]) > 0.95


@pytest.mark.threaded
@retried
def test_top_shows_whole_stacks(optimized):
    rows = json.loads(prof("top", "-g", "-d", 60, "-E", 100, "--format", "json", optimized, 0.4, 100).out)
    children = {row["symbol"]: row["overhead_children"] for row in rows}
    assert children["main"] > 95 and children["churn (inlined)"] > 90


@pytest.mark.parametrize("options", ["-F 40000", "-m 64"])
def test_the_copy_shrinks_to_suit_the_rate_and_the_ring(optimized, options):
    said = prof("record", "-g", *options.split(), optimized, 0.1, 2).err
    assert int(re.search(r"copies (\d+) bytes of stack", said)[1]) < 16384
    assert all(is_whole(stack, 2) for stack in in_leaves(stacks("--no-inline")))


@pytest.mark.parametrize("mode", ["dwarf,0", "dwarf,70000", "dwarf,8q", "fp,x", "dwarves"])
def test_bad_modes(mode):
    assert "--call-graph" in run(PROF, "record", "--call-graph", mode, "true", status=2).err


def sample_itself(machine, mask, source, flags, arguments, compiler="gcc", emulator=()):
    sampler = TOP / "tests" / "workloads" / "self-sampler.c"
    program = compile("app", source, sampler, "-O2", "-D_GNU_SOURCE", *flags, compiler=compiler)
    done, recording, at = run(*emulator, program, *arguments), perfdata.Recording(), 0
    fields = perfdata.USUAL | perfdata.CALLCHAIN | perfdata.REGS_USER | perfdata.STACK_USER
    recording.event(fields=fields, registers=mask)
    recording.features[6] = recording.string(machine)
    for *numbers, path in re.findall(r"(\w+)-(\w+) r-xp (\w+) \S+ \d+ +(\S+)", done.err):
        start, end, offset = (int(number, 16) for number in numbers)
        recording.mmap(1, start, end - start, path, offset=offset)
    while at < len(done.stdout):
        *registers, size = struct.unpack_from(f"{mask.bit_count() + 1}Q", done.stdout, at)
        at += 8 * len(registers) + 8 + size
        recording.sample(at, registers=registers, stack=done.stdout[at - size : at])
    return stacks("-i", recording.write(), "--no-inline")


@pytest.mark.parametrize("flags", ["", "-fno-omit-frame-pointer", pytest.param("-fuse-ld=lld", marks=needs("ld.lld"))])
def test_every_instruction_of_lazy_binding_and_of_an_aligned_frame(flags):
    found = sample_itself("x86_64", 0xFF01FF, "frames.c", ["-Wl,-z,lazy", *flags.split()], ["aligned"])
    found = found[[stack[0] for stack in found].index("main") :]
    assert [stack for stack in found if "main" not in stack or stack[-1] != "_start"] == []
    assert {"aligned", "use", "strcmp@plt"} <= {stack[0] for stack in found}


@needs("aarch64-linux-gnu-gcc", "qemu-aarch64")
@pytest.mark.parametrize("flag", ["-fomit-frame-pointer", "-mbranch-protection=standard"])
def test_aarch64(flag):
    tools = {"compiler": "aarch64-linux-gnu-gcc", "emulator": ("qemu-aarch64", "-cpu", "max")}
    found = in_leaves(sample_itself("aarch64", 2**33 - 1, "split.c", ["-static", flag], [0.2, 10], **tools))
    assert len(found) > 10 and all(is_whole(stack, 10) for stack in found)
