"""Inlined frames and source lines, from each form that debug information takes."""

import gzip
import os
import re
from pathlib import Path

import pytest

import perfdata
from support import Program, body, compile, counts, move_debug_info, needs, needs_perf, prof, run, stacks, table

SOURCE = """\
volatile int sink;
static inline __attribute__((always_inline)) void innermost(void) {
    __asm__ volatile("spot: nop");
}
static inline __attribute__((always_inline)) void middle(void) {
    sink++;
    innermost();
}
__attribute__((noipa)) void real(void) {
    middle();
    sink++;
}
static inline __attribute__((always_inline)) void wrapper(void) {
    real();
}
int main(void) {
    wrapper();
    __asm__ volatile("back: nop");
}
"""
STACK = ["innermost*", "middle*", "real", "wrapper*", "main"]
LINES = ["app.c:3", "app.c:7", "app.c:10", "app.c:14", "app.c:17"]


def build(source=SOURCE, flags="-g", name="app.c", output="app"):
    Path(name).write_text(source)
    run(
        "g++" if name.endswith(".cc") else "gcc",
        "-O2",
        "-pie",
        "-fPIE",
        "-Wl,--build-id",
        *flags.split(),
        name,
        "-o",
        output,
    )
    program = Program(Path(output).resolve())
    run("objcopy", "-N", "spot", "-N", "back", output)
    recording = perfdata.Recording()
    recording.event(fields=perfdata.USUAL | perfdata.CALLCHAIN)
    program.map_into(recording, 1)
    chain = [program.addresses[label] for label in ("spot", "back") if label in program.addresses]
    recording.sample(1, ip=chain[0], chain=chain)
    recording.write()
    return program


def lines():
    return re.findall(r"^  (\S+)", prof("script", "-F", "ip,srcline").out, re.M)


@pytest.mark.parametrize(
    "flags",
    ["-g", "-gdwarf-4", "-g -gz=zlib", "-g -gz=zlib-gnu", "-g -gsplit-dwarf", "-gdwarf-4 -gsplit-dwarf", "-g -flto"],
)
def test_forms_of_dwarf(flags):
    build(flags=flags)
    assert stacks() == [STACK] and lines() == LINES


@pytest.mark.parametrize("change", ["--compress-debug-sections=zstd", "--remove-section=.debug_aranges"])
def test_rewritten_dwarf(change):
    run("objcopy", change, build())
    assert stacks() == [STACK] and lines() == LINES


@needs("dwz")
def test_dwz_with_a_shared_file():
    build(output="other", flags="-g -DOTHER -Wl,-z,now")
    program = build()
    os.mkdir("shared")
    run("dwz", "-m", "shared/common.debug", "-M", "shared/common.debug", program, "other")
    run("objcopy", "--compress-debug-sections", "shared/common.debug")
    move_debug_info(program, "app.debug")
    assert b".gnu_debugaltlink" in Path("app.debug").read_bytes()
    assert stacks() == [STACK] and lines() == LINES


def test_a_report_has_rows_and_frames_for_inlined_functions():
    build()
    rows = {row["symbol"]: (row["overhead_children"], row["overhead"]) for row in table("report")}
    assert rows == {name.replace("*", " (inlined)"): (100, 100 if name == "real" else 0) for name in STACK}
    folded = prof("report", "-q", "--no-children", "-g", "folded,count,srcline", "-s", "sym").out
    expected = (
        f"{name.strip('*')} {line}{' (inlined)' * ('*' in name)}" for name, line in zip(STACK, LINES, strict=True)
    )
    assert body(folded)[1] == "1 " + ";".join(expected)
    assert [row["symbol"] for row in table("report", "--no-inline")] == ["real", "main"]
    assert stacks("--no-inline") == [["real", "main"]]


def test_line_and_file_keys():
    build()
    assert counts("srcline,srcfile,sym") == {("app.c:3", "app.c", "real"): 1}
    assert counts("srcfile", "--full-source-path") == {str(Path("app.c").resolve()): 1}
    assert {row["srcline"] for row in table("report", "-s", "srcline")} == set(LINES)
    assert prof("script", "-G", "-F", "ip,sym,srcfile").out.split()[1:] == ["real", "app.c"]
    assert "real;wrapper (inlined);main" in prof("report", "-s", "srcline", "-g", "folded,callee").out


def test_without_debug_information_a_line_is_an_offset():
    program = build(flags="")
    assert counts("srcline,srcfile") == {(f"real+{program.addresses['spot'] - program.addresses['real']}", ""): 1}
    assert lines()[0] == f"app[{program.addresses['spot'] - program.BASE:x}]"


def test_cxx_templates_and_lambdas():
    source = """
    namespace shapes {
    template <class T> struct box {
        static inline __attribute__((always_inline)) void fill() { asm volatile("spot: nop"); }
    };
    template <class F> __attribute__((noipa)) void call(F f) { f(); }
    }
    int main() { shapes::call([]() __attribute__((noipa)) { shapes::box<int>::fill(); asm(""); }); }
    """
    build(source, name="app.cc")
    assert stacks() == [["shapes::box<int>::fill*", "main::{lambda()#1}::operator()"]]


@pytest.mark.parametrize(
    "inlined, real",
    [
        ("_ZN4demo5inner17h0123456789abcdefE", "_ZN4demo5outer17hfedcba9876543210E.llvm.12345"),
        ("_RNvCs1234_4demo5inner", "_RNvCs1234_4demo5outer"),
    ],
)
def test_rust_names(inlined, real):
    build(f"""
    inline __attribute__((always_inline)) void inner(void) __asm__("{inlined}");
    inline void inner(void) {{ __asm__ volatile("spot: nop"); }}
    void outer(void) __asm__("{real}");
    __attribute__((noipa)) void outer(void) {{ inner(); }}
    int main(void) {{ outer(); }}
    """)
    assert stacks() == [["demo::inner*", "demo::outer"]]


@needs_perf
def test_lines_and_inlines_are_perfs():
    program = compile("split", "split.c", "-O2", "-g")
    run("perf", "record", "-o", "perf.data", "-e", "cpu-clock:u", "--call-graph", "dwarf", program, 0.2, 2)
    for command in ("script -S heavy -F ip,sym,symoff,dso,srcline --max-stack 4", "script -S heavy --max-stack 4"):
        assert prof(*command.split()).out == run("perf", *command.split()).out != ""
    command = ["report", "--stdio", "-q", "-n", "-S", "heavy,light", "--no-children", "-g", "none", "-s", "srcline,sym"]
    theirs, ours = (
        {tuple(line.split()) for line in body(done.out)} for done in (run("perf", *command), prof(*command))
    )
    assert ours == theirs != set()


@pytest.mark.threaded
def test_objects_are_read_while_later_ones_are_mapped():
    program, nr_copies, nr_each = build(flags="-g -gz=zlib"), 40, 4000
    kernel, module = 0xFFFFFFFF81000000, 0xFFFFFFFFC0100000
    Path("kallsyms").write_text(f"{kernel:x} T _text\n{kernel + 16:x} T schedule\n{module:x} t spin_up\t[disk]\n")
    recording = perfdata.Recording()
    recording.event(fields=perfdata.USUAL | perfdata.CALLCHAIN)
    recording.kernel_mmap(kernel, 0x1000, "[kernel.kallsyms]_text", kernel)
    recording.kernel_mmap(module, 0x1000, "/lib/modules/disk.ko")
    recording.sample(1, ip=kernel + 17, mode=perfdata.KERNEL)
    chain = [program.addresses["spot"], program.addresses["back"]]
    for pid in range(1, nr_copies + 1):
        os.link("app", f"app{pid}")
        program.map_into(recording, pid, time=pid * perfdata.SECOND, path=f"{program}{pid}")
        for step in range(1, nr_each + 1):
            recording.sample(pid * perfdata.SECOND + step, pid, chain[0], chain=chain)
        recording.round()
    recording.sample((nr_copies + 1) * perfdata.SECOND, ip=module + 1, mode=perfdata.KERNEL)
    recording.write()

    for jobs in (1, 2, 16):
        options = ("--jobs", jobs, "--kallsyms", "kallsyms")
        assert sorted(prof("export", "--format", "folded", *options).out.splitlines()) == [
            f"app;{';'.join(reversed(STACK)).replace('*', '')} {nr_copies * nr_each}",
            "app;schedule 1",
            "app;spin_up 1",
        ]
        hot = [(row["line"], row["sample"]) for row in table("annotate", "real", *options) if row["sample"]]
        assert hot == [(3, nr_each)] * nr_copies
        exported = prof("export", "--format", "pprof", "--dsos", "app1", *options).stdout
        assert b"innermost" in gzip.decompress(exported)
