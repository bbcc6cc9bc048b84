import re
import shutil

import pytest

from perfdata import KERNEL, SECOND, Recording
from support import Program, compile, needs, needs_perf, prof, retried, run, table


def sample_in(program, function, *offsets):
    recording = Recording()
    recording.event()
    program.map_into(recording, 1)
    for number, offset in enumerate(offsets):
        recording.sample(SECOND + number, 1, program.addresses[function] + offset, period=number + 1)
    recording.write()


def assemble(tmp_path, body, compiler="gcc"):
    (tmp_path / "f.s").write_text(f".text\n.globl f\n.type f,%function\nf:\n{body}\n.size f,.-f\n")
    run(compiler, "-shared", "-nostdlib", "-Wl,--build-id", "f.s", "-o", "f.so")
    return Program(tmp_path / "f.so")


def instructions(*arguments, **options):
    return [" ".join(row["instruction"].split()) for row in table("annotate", *arguments, **options)]


@needs_perf
def test_percentages_agree_with_perf(split):
    run("perf", "record", "-e", "cpu-clock", "-o", "perf.data", split, 0.4, 1)
    theirs, ours = (
        re.findall(r"(?m)^ +(\d+\.\d\d) +:[ >]+(\w+):", done.out)
        for done in (run("perf", "annotate", "--stdio", "-i", "perf.data", "heavy"), prof("annotate", "heavy"))
    )
    assert ours == theirs and len(ours) > 10


def test_source_calls_and_jumps(calls):
    sample_in(calls, "inner", 0)
    text = prof("annotate", "inner").out
    assert re.search(r"calls\.c:\d+ +leaf\(300000\);\n.*mov.*\n.*call +\w+ <leaf>", text)
    target = re.search(r": \^ jle +(\w+) <inner\+0x\w+>", text)[1]
    assert f"> {target}:" in text and "100.00" in text
    assert "calls.c:" not in prof("annotate", "inner", "--no-source").out.split("\n", 3)[3]


def test_percent_types(tmp_path):
    sample_in(assemble(tmp_path, "nop\nnop\nret"), "f", 0, 1, 1, 2)
    assert [row["percent"] for row in table("annotate")] == [10, 50, 40]
    assert [row["percent"] for row in table("annotate", "--percent-type", "local-hits")] == [25, 50, 25]
    assert [(row["sample"], row["period"]) for row in table("annotate")] == [(1, 1), (2, 5), (1, 4)]


def test_avx512_in_both_styles(tmp_path):
    code = "vmovdqu64 (%rsi),%zmm16\nvpcmpub $4,%ymm17,%ymm16,%k1\nkmovd %k1,%eax\nsete %al\nret"
    sample_in(assemble(tmp_path, code), "f", 0)
    assert [text.split()[0] for text in instructions()] == ["vmovdqu64", "vpcmpub", "kmovd", "sete", "ret"]
    assert instructions()[0] == "vmovdqu64 (%rsi), %zmm16"
    assert instructions("-M", "intel")[0] == "vmovdqu64 zmm16, zmmword ptr [rsi]"


def test_sizes_prefixes_and_indirect_branches(tmp_path):
    code = ["divq (%rax)", "lock incl (%rax)", "neg %rax", "call *0x8(%rax,%rcx,8)", "notrack jmp *%rax", "ret"]
    sample_in(assemble(tmp_path, "\n".join(["bnd jz f", *code])), "f", 0)
    first, *rest = (text.split() for text in instructions())
    assert first[:2] == ["bnd", "jz"] and rest == [text.split() for text in code]
    assert instructions("-M", "intel")[1] == "div qword ptr [rax]"


@needs("aarch64-linux-gnu-gcc")
def test_aarch64(tmp_path):
    sample_in(assemble(tmp_path, "1: subs x0, x0, 1\nb.ne 1b\nret", "aarch64-linux-gnu-gcc"), "f", 4)
    first, jump, last = instructions()
    assert (first, last) == ("subs x0, x0, #1", "ret") and re.fullmatch(r"b\.ne \w+ <f(\+0x0)?>", jump)


def test_the_kernel_from_its_vmlinux(tmp_path):
    start = 0xFFFFFFFF81000000
    (tmp_path / "k.s").write_text(".globl _text\n_text: nop\n.globl f\n.type f,@function\nf: cli\nhlt\n.size f,.-f\n")
    run("gcc", "-nostdlib", "-static", "-Wl,--build-id=none,-e,f", f"-Wl,-Ttext={start:#x}", "k.s", "-o", "vmlinux")
    recording = Recording()
    recording.event()
    recording.kernel_mmap(start + 0x200000, 0x1000, "[kernel.kallsyms]_text", start + 0x200000)
    recording.sample(SECOND, 1, start + 0x200002, mode=KERNEL)
    recording.write()
    rows = table("annotate", "-k", "vmlinux")
    assert [(row["instruction"].strip(), row["sample"]) for row in rows] == [("cli", 0), ("hlt", 1)]


@pytest.mark.parametrize("change", ["removed", "rebuilt"])
def test_another_binarys_code_is_never_shown(split, tmp_path, change):
    shutil.copy(split.path, "app")
    prof("record", "./app", 0.1, 1)
    (tmp_path / "app").unlink()
    if change == "rebuilt":
        compile("app", "split.c", "-O2")
    done = prof("annotate", "heavy", status=1, env={"PERF_BUILDID_DIR": "empty"})
    assert not done.out and "heavy" in done.err


def test_a_function_without_samples(calls):
    sample_in(calls, "inner", 0)
    assert prof("annotate", "outer", status=1).err


@retried
def test_top_annotates_in_text(split):
    assert "Disassembly of light" in prof("top", "-d", 0.2, "--sym-annotate", "light", split, 0.5, 1).out


def test_a_near_name_is_suggested(stacked):
    assert "Did you mean 'leaf'?" in prof("annotate", "lea", status=1).err
