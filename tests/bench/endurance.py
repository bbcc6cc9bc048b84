"""Memory over a long storm of processes, and time and memory on ten times the input."""

import re
import subprocess
import time
from pathlib import Path

from inputs import recording, repeat
from measure import Command, race

STORM_SECONDS = 60
FORK_STORM = "import os\nwhile True: os.waitpid(os.fork() or os.execv('/bin/true', ['true']), 0)"
LINK_STORM = """
import itertools, os, shutil
binary = shutil.copy("/bin/true", f"storm-{os.getpid()}")
for number in itertools.count():
    name = f"./{binary}-{number}"
    os.link(binary, name)
    os.waitpid(os.posix_spawn(name, [name], {}), 0)
    os.remove(name)
"""


def read_field(path: str, name: str) -> int:
    found = re.search(rf"^{name}\W+(\d+)", Path(path).read_text(), re.M)
    return int(found[1]) if found else 0


def run_storm(name: str, program: str, commands: dict[str, Command]) -> None:
    """Each command starts a storm of its own, as its workload."""
    storm = ["timeout", str(STORM_SECONDS + 1), "python3", "-IS", "-c", program]
    before = read_field("/proc/stat", "processes")
    tools = {
        label: subprocess.Popen([*command, *storm], stdout=subprocess.DEVNULL) for label, command in commands.items()
    }
    sizes: dict[str, list[int]] = {label: [] for label in tools}
    for _ in range(6):
        time.sleep(STORM_SECONDS / 6)
        for label, tool in tools.items():
            sizes[label].append(read_field(f"/proc/{tool.pid}/status", "RssAnon") >> 10)
    print(f"{name}: {read_field('/proc/stat', 'processes') - before} processes in {STORM_SECONDS} s")
    for label, tool in tools.items():
        tool.wait()
        print(f"    {label}: {', '.join(map(str, sizes[label]))} MB")


def run_tenfold(name: str, command: Command, source: str) -> None:
    for keeps_rounds in (True, False):
        small, large = (
            [*command, "-i", repeat(recording(source), f"{count}.data", count, keeps_rounds)] for count in (1, 10)
        )
        once, tenfold = race(small, large, seconds=1)
        ratio = tenfold.wall / once.wall
        print(
            f"{name}{'' if keeps_rounds else ', no rounds'}: {once.wall * 1000:.0f} to {tenfold.wall * 1000:.0f} ms, "
            f"{ratio:.1f}x (11x {'met' if ratio <= 11 else 'MISSED'}); "
            f"{once.megabytes:.0f} to {tenfold.megabytes:.0f} MB"
        )
