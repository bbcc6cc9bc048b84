"""usage: seeds.py FOLDER. Makes the folder that the fuzzers run in, with a folder of seeds for each."""

import os
import struct
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
import perfdata
from machines import INTEL_HYBRID
from perfdata import CALLCHAIN, CONTEXT_USER, MS, SECOND, USUAL, Recording
from schedtrace import Trace
from support import Program, compile

NR_COMMANDS = 16
SAMPLED = perfdata.ADDR | perfdata.BRANCH_STACK | perfdata.WEIGHT_STRUCT | perfdata.CGROUP | perfdata.PHYS_ADDR


def profile(program: Program, order: str, fields: int) -> Recording:
    recording = Recording(order)
    leader = recording.event(fields=USUAL | fields, read_format=perfdata.FORMAT_ID | perfdata.FORMAT_GROUP)
    recording.group(leader, recording.event("faults", USUAL, config=2))
    recording.features[14] = recording.pack("IIQQ", 1, 0, 0, 0) + recording.string("0-1")
    recording.features[22] = recording.pack("7Q", 1, 4096, 1, 0, 2, 2, 3)
    program.map_into(recording, 1, path="/app")
    recording.kernel_mmap(1 << 63, 4096, "[kernel.kallsyms]_text")
    recording.fork(2, 1, MS)
    chain = [program[name] for name in ("heavy", "descend", "main")]
    more = {"chain": [CONTEXT_USER, *chain], "branches": [(*chain[:2], 1, 5)], "counters": [(leader, 9)]}
    for number in range(4):
        recording.sample(SECOND + number, 1 + number % 2, chain[number % 3], **more)
        recording.round()
    recording.lost(3, 2 * SECOND)
    recording.exit(2, 3 * SECOND)
    return recording


def trace(**form: object) -> Trace:
    result = Trace(fields=CALLCHAIN, **form)
    result.spawn(MS, 2, 1)
    result.burst(2 * MS, 2, MS)
    result.wake(4 * MS, 2, 1)
    result.migrate(5 * MS, 2, 1)
    result.burst(6 * MS, 2, MS, cpu=1, state="R+")
    return result


def recordings(program: Program) -> list[bytes]:
    made = [profile(program, "<", CALLCHAIN), profile(program, ">", SAMPLED), profile(program, "<", perfdata.READ)]
    made += [trace(), trace(dynamic_names=True, order=">", long_size=4), profile(program, "<", CALLCHAIN)]
    made[-1].compress()
    forms = [form for each in made for form in (each.as_file(), each.as_pipe())]
    return [form + bytes([command]) for form in forms for command in range(NR_COMMANDS)]


def write_stacks(program: Program) -> None:
    """Samples all over the program, each with a stack full of its addresses."""
    recording = Recording()
    recording.event(fields=USUAL | CALLCHAIN | perfdata.REGS_USER | perfdata.STACK_USER, registers=0xFF01FF)
    recording.features[6] = recording.string("x86_64")
    recording.mmap(1, program.BASE, 0x10000, "/fuzzed")
    places = [address + step for address in sorted(program.addresses.values()) for step in (0, 5, 20)]
    stack = struct.pack(f"{len(places)}Q", *places)
    for number, place in enumerate(places):
        registers = [0x7000 + 8 * number] * 7 + [0x7000, place] + [0x7040] * 8
        recording.sample(SECOND + number, 1, place, registers=registers, stack=stack)
    recording.write("stacks")


def tracing_data() -> list[bytes]:
    fields = [("int a", 4, 1), ("char text[8]", 8, 0), ("__data_loc char[] name", 4, 0), ("void * at", 8, 0)]
    formats = ['"%d %s %s %ps", REC->a, REC->text, __get_str(name), REC->at', '"%08x%%", 100 / REC->a % (REC->a >> 2)']
    formats += ['"%s %s", __print_symbolic(REC->a, { 1, "one" }), __print_hex(REC->text, REC->a)', '"%*.*s %pI4", 1']
    recording = Recording()
    for number, text in enumerate(formats):
        recording.tracepoint("seed", f"t{number}", fields, text)
    return [recording.tracing_data() + bytes(200), trace().tracing_data()]


def stored_names() -> list[bytes]:
    def part(data: bytes) -> bytes:
        return struct.pack("Q", len(data)) + data

    calls = part(b"\0\0\0\0outer\0\1\0\0\0inner\0") + part(struct.pack("=QIQI", 0x1000, 1, 0x1010, 2))
    file = (
        struct.pack("=IQQQB", 1, 0, 0, 0, 0) + b"/absent\0\1\0\0\0" + part(struct.pack("QQ", 0x1000, 64) + b"_Z1fv\0")
    )
    jit = (
        struct.pack("=IQQQB", 6, 7, 0, 0, 0)
        + b"/tmp/perf-7.map\0\0\0\0\0"
        + part(struct.pack("3Q", 0x1000, 9, 1) + b"f\0")
    )
    return [b"PROFNAME\1\0\0\0" + part(file + calls) + part(jit + part(b"") + part(b""))]


def jitdump(order: str) -> bytes:
    load = struct.pack(f"{order}IIQIIQQQQ", 0, 62, 5, 7, 7, 0x1000, 0x1000, 4, 1) + b"f\0code"
    move = struct.pack(f"{order}IIQIIQQQQQ", 1, 64, 9, 7, 7, 0x2000, 0x1000, 0x2000, 4, 1)
    return struct.pack(f"{order}6IQQ", 0x4A695444, 1, 40, 62, 0, 7, 1, 0) + load + move


EVENTS = [
    "cycles:upp,g{instructions,L1-dcache-load-misses/period=7,name='a,b'/k}:SW",
    "cpu_core/event=0x3c,umask=1,ldlat=3/P,imc/cas_read/,mem-loads,r1a8,cpu_atom/cycles,branch_type=any_call/",
    "sched:sched_s*/call-graph=dwarf,stack-size=64,freq=9,no-inherit/,mem:0x10/8:rw:u,duration_time,skl::a:b=1",
]
OPTIONS = [
    "report -n -s comm,dso,sym -F overhead,period -g fractal,0.5,3,caller,function,percent -w 5,0 --percent-limit=1",
    "report --time 10%/2 -C 0,2-5 --pid 1 -S heavy --format csv --hierarchy --max-stack 2 -t , --time-quantum 1ms",
    "script -F comm,tid,-cpu,sw:ip,sym --ns --time 1.0,2.5 --jobs 2",
    "diff -c wdiff:1,2 -s sym perf.data perf.data",
    "annotate -M intel --percent-type global-hits heavy --symfs root",
]


def main(folder: str) -> None:
    files = {f"sys/{name}": text for name, text in INTEL_HYBRID.items()}
    files |= {"sys/kernel/tracing/events/sched/sched_switch/id": 1, "proc/sys/kernel/perf_event_max_sample_rate": 9999}
    for name, text in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(f"{text}\n")
    os.chdir(folder)
    Path("root").mkdir(exist_ok=True)
    small = ["-g", "-O2", "-Wl,-z,noseparate-code"]
    program = Program(compile("root/app", "split.c", *small))
    variants = (["-gdwarf-4"], ["-gz"], ["-fno-asynchronous-unwind-tables"], [])
    profile(program, "<", CALLCHAIN).write()
    write_stacks(program)
    seeds = {
        "recording": recordings(program),
        "elf": [
            compile("elf", "split.c", *small, *flags).read_bytes() + b"\0" * n for flags in variants for n in (0, 1)
        ],
        "tracing": tracing_data(),
        "names": stored_names(),
        "perf-map": [b"1000 10 first one\n0x1008 0x400 second\r\n"],
        "jitdump": [jitdump("<"), jitdump(">")],
        "events": [text.encode() for text in EVENTS],
        "options": [text.replace(" ", "\n").encode() for text in OPTIONS],
    }
    for target, inputs in seeds.items():
        Path("seeds", target).mkdir(parents=True, exist_ok=True)
        for number, data in enumerate(inputs):
            Path("seeds", target, str(number)).write_bytes(data)


if __name__ == "__main__":
    main(sys.argv[1])
