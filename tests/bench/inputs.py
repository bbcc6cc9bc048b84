"""The recordings, each made in the current folder when it is first needed."""

import functools
import os
import signal
import struct
import subprocess
import sys
from pathlib import Path

from measure import output

TESTS = Path(__file__).resolve().parent.parent
EXIT, ROUND, SAMPLE, TIME_FIELD, IDENTIFIER_FIELD = 4, 68, 9, 4, 1 << 16

CXX_SOURCE = """
#include <bits/stdc++.h>
int main() {
    std::map<std::string, std::unordered_map<int, std::set<double>>> sets;
    sets["a"][1].insert(2);
    std::cout << std::regex_match("aab", std::regex("a+b*")) << std::async([] { return 1; }).get();
}
"""

PYTHON_SOURCE = """
import json, re, sys, time
end = time.time() + float(sys.argv[1])
while time.time() < end:
    sorted(json.loads(json.dumps({str(i): [i, i / 3, "x" * i] for i in range(200)})))
    re.findall(r"\\w+", "ab cd " * 200)
"""

# The threads are let through in turn: woken at once, they can fight over the interpreter's lock for minutes.
MANY_THREADS = """
import threading
gate = threading.Lock()
gate.acquire()
def work():
    with gate:
        sum(range(10000))
threads = [threading.Thread(target=work) for _ in range(10000)]
for thread in threads:
    thread.start()
gate.release()
"""

NODE_SOURCE = """
const fib = (n) => (n < 2 ? n : fib(n - 1) + fib(n - 2));
for (const end = Date.now() + 3000; Date.now() < end; ) JSON.parse(JSON.stringify([...Array(999).keys(), fib(20)]));
"""


CXX_UNIT = """
#include <bits/stdc++.h>
static int work = [] {
    std::map<std::string, std::set<double>> sets;
    for (int i = 0; i < 3000; i++)
        sets[std::regex_replace(std::to_string(i * i), std::regex("[0-4]+"), "x")].insert(i);
    return (int)sets.size();
}();
"""

# With its symbols made local, each copy of the unit keeps its own code and debug info.
LARGE_BINARY = """
g++ -O2 -g -fno-gnu-unique -c unit.cc && objcopy --remove-section=.group -G none unit.o
for n in $(seq 100); do cp unit.o unit$n.o; done
echo 'int main() {}' | g++ -xc++ - -xnone unit?*.o -Wl,--compress-debug-sections=zlib -o large && rm unit*.o
"""

WIDE_TRACE = """
import random
from schedtrace import Trace
trace, dice, running = Trace(), random.Random(1), [0] * 256
trace.features[7] = trace.pack("II", 256, 256)
for turn in range(10):
    for cpu in range(256):
        for time in range(10**12 + turn * 10**7, 10**12 + (turn + 1) * 10**7, 10**5):
            time, last = time + dice.randrange(50_000), running[cpu]
            running[cpu] = 1000 + cpu * 16 + (last + dice.randrange(1, 16) - 1000) % 16
            trace.wake(time, running[cpu], last, cpu)
            trace.runtime(time + 1000, last or running[cpu], 90_000, cpu)
            trace.switch(time + 2000, last, "S", running[cpu], cpu)
    trace.round()
trace.write("256 CPUs.data")
"""

BUILD = "echo 'int f() { return 1; }' >unit.c; seq 1000 | xargs -P $(nproc) -I{} gcc -O2 -c unit.c -o /dev/null"
MIXED = f"while :; do g++ -O2 -c app.cc; done & {sys.executable} app.py 60"
BUSY = ["--", sys.executable, "app.py", "3"]

RECORDINGS = {
    "true": ["record", "--", "true"],
    "build": ["record", "-g", "--", "sh", "-c", BUILD],
    "node": ["record", "-F", "20000", "-g", "--", "node", "--perf-basic-prof", "-e", NODE_SOURCE],
    "threads": ["record", "-F", "20000", "--", sys.executable, "-c", MANY_THREADS],
    "zstd": ["record", "-z", "-F", "max", "-g", *BUSY],
    "pipe": ["record", "-F", "max", "-g", *BUSY],
    "fp": ["record", "-F", "max", "-g", "--max-size", "41M", "--", "timeout", "60", "sh", "-c", MIXED],
    "dwarf": ["record", "--call-graph", "dwarf", "--", sys.executable, "app.py", "8"],
    "sched": ["sched", "record", "--", "perf", "bench", "sched", "pipe", "-l", "200000"],
    "C++": ["record", "--call-graph", "dwarf", "--", "./large"],
    "small": ["record", "--", "./split", "1", "3"],
    "small -g": ["record", "-g", "--", "./split", "1", "3"],
    "small sched": ["sched", "record", "--", "./schedload", "1", "2", "2", "1"],
}


def prepare() -> None:
    for name, source in {"app.cc": CXX_SOURCE, "unit.cc": CXX_UNIT, "app.py": PYTHON_SOURCE}.items():
        Path(name).write_text(source)
    for program in ("split", "schedload"):
        output(["gcc", "-O2", "-pthread", str(TESTS / "workloads" / f"{program}.c"), "-o", program])


def record_with_perf(name: str, path: str) -> None:
    words = RECORDINGS[name.removesuffix(" again")]
    at = words.index("record") + 1
    if name == "C++":
        output(["sh", "-ec", LARGE_BINARY])
    if name == "pipe":
        with open(path, "wb") as file:
            subprocess.run(["perf", "record", "-q", "-o", "-", *words[at:]], stdout=file, check=True)
    else:
        # At --max-size, perf ends by the signal that it sends to its command.
        done = subprocess.run(["perf", *words[:at], "-o", path, *words[at:]], capture_output=True, check=False)
        if done.returncode not in (0, -signal.SIGTERM):
            sys.exit(done.stderr.decode())


@functools.cache
def recording(name: str) -> str:
    path = f"{name}.data"
    if os.path.exists(path):
        return path
    if name == "256 CPUs":
        output(["env", f"PYTHONPATH={TESTS}", sys.executable, "-B", "-c", WIDE_TRACE])
    elif name in ("10 fp", "5 GB"):
        count = 10 if name == "10 fp" else (5 << 30) // os.path.getsize(recording("fp")) + 1
        repeat(recording("fp"), path, count, keeps_rounds=True)
    else:
        record_with_perf(name, path)
    os.sync()
    return path


def repeat(source: str, path: str, count: int, keeps_rounds: bool) -> str:
    """Writes a recording's samples `count` times, each later than the last, and all else but exits once."""
    data = Path(source).read_bytes()
    attrs, _, start, size = struct.unpack_from("4Q", data, 24)
    fields = struct.unpack_from("Q", data, attrs + 24)[0]
    time_at = 8 + 8 * (fields & (IDENTIFIER_FIELD | TIME_FIELD - 1)).bit_count()
    first, later, at = bytearray(), bytearray(), start
    times: list[int] = []
    while at < start + size:
        kind, _, length = struct.unpack_from("IHH", data, at)
        if kind == SAMPLE:
            times.append(len(later) + time_at)
        if kind != EXIT and (kind != ROUND or keeps_rounds):
            first += data[at : at + length]
            later += data[at : at + length] if kind in (SAMPLE, ROUND) else b""
        at += length
    originals = [struct.unpack_from("Q", later, offset)[0] for offset in times]
    span, total = max(originals) - min(originals) + 1, len(first) + (count - 1) * len(later)
    table_size = 16 * int.from_bytes(data[72:104], "little").bit_count()
    with open(path, "wb") as file:
        file.write(data[:48] + struct.pack("Q", total) + data[56:start] + first)
        for turn in range(1, count):
            for offset, original in zip(times, originals, strict=True):
                struct.pack_into("Q", later, offset, original + turn * span)
            file.write(later)
        for offset, length in struct.iter_unpack("QQ", data[at : at + table_size]):
            file.write(struct.pack("QQ", offset + total - size, length))
        file.write(data[at + table_size :])
    return path
