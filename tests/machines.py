"""Other machines: a sysfs tree for each, and the log of what prof asked of tests/workloads/fake-kernel.c."""

import os
import shutil
import struct
from pathlib import Path
from types import SimpleNamespace

from support import prof

X86_FORMATS = {"event": "config:0-7", "umask": "config:8-15", "inv": "config:23", "cmask": "config:24-31"}
FLAGS = [
    "disabled",
    "inherit",
    "pinned",
    "exclusive",
    "exclude_user",
    "exclude_kernel",
    "exclude_hv",
    "exclude_idle",
    "mmap",
    "comm",
    "freq",
    "inherit_stat",
    "enable_on_exec",
    "task",
    "watermark",
    "precise_low",
    "precise_high",
    "mmap_data",
    "sample_id_all",
    "exclude_host",
    "exclude_guest",
]


def pmu(name, type, formats=(), events=(), **files):
    files = {"type": type, **files, **{f"format/{key}": text for key, text in dict(formats).items()}}
    files |= {f"events/{key}": text for key, text in dict(events).items()}
    return {f"bus/event_source/devices/{name}/{path}": text for path, text in files.items()}


def cpus(count, nodes=1, threads=1, online=None):
    """Each node is a socket, and has two blocks of memory."""
    each = count // nodes
    files = {"devices/system/cpu/online": online or f"0-{count - 1}", "devices/system/memory/block_size_bytes": 8000000}
    for node in range(nodes):
        folder = f"devices/system/node/node{node}"
        files[f"{folder}/cpulist"] = f"{node * each}-{(node + 1) * each - 1}"
        files[f"{folder}/meminfo"] = f"Node {node} MemTotal: 262144 kB\nNode {node} MemFree: 1024 kB"
        files |= {f"{folder}/memory{2 * node + block}": "" for block in range(2)}
    for cpu in range(count):
        files[f"devices/system/cpu/cpu{cpu}/topology/physical_package_id"] = cpu // each
        files[f"devices/system/cpu/cpu{cpu}/topology/core_id"] = cpu % each // threads
    return files


MEMORY_CONTROLLER = {"cas_read": "event=0x04,umask=0x03", "cas_read.scale": "0.5", "cas_read.unit": "MiB"}
INTEL_FORMATS = X86_FORMATS | {"ldlat": "config1:0-15"}
INTEL_CORE_EVENTS = {
    "mem-loads": "event=0xcd,umask=0x1,ldlat=3",
    "slots": "event=0x00,umask=0x4",
    "topdown-retiring": "event=0x00,umask=0x80",
    "topdown-bad-spec": "event=0x00,umask=0x81",
    "topdown-heavy-ops": "event=0x00,umask=0x84",
}
INTEL_ATOM_EVENTS = {
    "mem-loads": "event=0xd0,umask=0x5,ldlat=3",
    "topdown-retiring": "event=0xc2,umask=0x0",
    "topdown-bad-spec": "event=0x73,umask=0x0",
}
ARM_FORMATS = {"event": "config:0-15", "long": "config1:0"}


def create_hybrid(driver: str, cpu_count: int, *pmus: tuple[str, int, dict[str, str], dict[str, str]]) -> dict:
    """Each of `pmus` is (name, type, formats, events), and has an equal share of the CPUs."""
    share = cpu_count // len(pmus)
    ranges = [f"{index * share}-{(index + 1) * share - 1}" for index in range(len(pmus))]
    files = cpus(cpu_count) | {"FAKE_DRIVER": driver}
    for arguments, cpu_range in zip(pmus, ranges, strict=True):
        files |= pmu(*arguments, cpus=cpu_range)
    return files | {"FAKE_CORES": " ".join(f"{each[1]}:{text}" for each, text in zip(pmus, ranges, strict=True))}


INTEL_PMUS = [("cpu_core", 4, INTEL_FORMATS, INTEL_CORE_EVENTS), ("cpu_atom", 10, INTEL_FORMATS, INTEL_ATOM_EVENTS)]
ARM_PMUS = [("armv8_cortex_a53", 8, ARM_FORMATS, {}), ("armv8_cortex_a72", 9, ARM_FORMATS, {})]
INTEL_HYBRID = (
    create_hybrid("intel", 8, *INTEL_PMUS)
    | pmu("uncore_imc_0", 20, X86_FORMATS, MEMORY_CONTROLLER, cpumask=0)
    | pmu("uncore_imc_1", 21, X86_FORMATS, MEMORY_CONTROLLER, cpumask=0)
)
INTEL = (
    cpus(2)
    | {"FAKE_DRIVER": "intel", "FAKE_CORES": "4:0-1"}
    | pmu("cpu", 4, INTEL_FORMATS, INTEL_CORE_EVENTS)
    | pmu("msr", 13, {"event": "config:0-63"}, {"tsc": "event=0x00"})
)
BIG_LITTLE = create_hybrid("arm", 8, *ARM_PMUS)
APPLE = create_hybrid("apple", 8, ("apple_icestorm_pmu", 8, {}, {}), ("apple_firestorm_pmu", 9, {}, {}))
NO_PMU = cpus(2)
AMD = (
    cpus(8, threads=2, online="0-4,6-7")
    | pmu("cpu", 4, X86_FORMATS | {"event": "config:0-7,32-35"}, {"stalled-cycles-frontend": "event=0xa9"})
    | pmu("amd_l3", 12, X86_FORMATS, {"slice": "event=4,umask=?"}, cpumask="0,4")
    | pmu("ibs_op", 11, {"cnt_ctl": "config:19"})
    | {"FAKE_DRIVER": "amd", "FAKE_CORES": "4:0-7"}
)
ARM_SERVER = (
    cpus(512, nodes=4)
    | pmu("armv8_pmuv3_0", 8, ARM_FORMATS, {"br_retired": "event=0x21"}, cpus="0-511")
    | {"FAKE_DRIVER": "arm", "FAKE_CORES": "8:0-511"}
)


class Machine:
    def __init__(self, files, fake_kernel, **settings):
        """In `files`, a key that starts with FAKE_ is a setting of fake-kernel.c."""
        settings = {name: text for name, text in files.items() if name.startswith("FAKE_")} | settings
        shutil.rmtree("sys", ignore_errors=True)
        for name, text in files.items():
            if name in settings:
                continue
            path = Path("sys", name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{text}\n")
        self.environment = {**os.environ, "PROF_SYSFS": os.path.abspath("sys"), "FAKE_LOG": os.path.abspath("log")}
        self.environment |= {"LD_PRELOAD": str(fake_kernel), "ASAN_OPTIONS": "verify_asan_link_order=0"}
        self.environment |= {name: str(value) for name, value in settings.items()}

    def prof(self, *arguments, **options):
        Path("log").write_text("")
        return prof(*arguments, env=self.environment, **options)

    def logged(self, kind):
        return [line.split()[1:] for line in Path("log").read_text().splitlines() if line.startswith(kind)]

    def opened(self, *arguments):
        self.prof(*arguments)
        return self.list_opened()

    def list_opened(self):
        """Each descriptor of the last command, but for those of the dummy event, probes and abandoned attempts."""
        counters = []
        last_by_fd = {int(entry[0]): entry for entry in self.logged("open")}
        for _, (*numbers, attr) in sorted(last_by_fd.items()):
            names = [
                "type",
                "size",
                "config",
                "period",
                "fields",
                "read_format",
                "flags",
                "wakeup",
                "bp_type",
                "config1",
                "config2",
                "branches",
            ]
            counter = dict(zip(names, struct.unpack_from("IIQQQQQIIQQQ", bytes.fromhex(attr)), strict=True))
            counter |= dict(zip(("fd", "tid", "cpu", "group"), map(int, numbers), strict=True))
            counter |= {name: counter["flags"] >> bit & 1 for bit, name in enumerate(FLAGS)}
            counters.append(SimpleNamespace(**counter, precise=counter["flags"] >> 15 & 3))
        return [counter for counter in counters if counter.tid and (counter.type, counter.config) != (1, 9)]

    def bindings(self):
        masks = {name: int.from_bytes(bytes.fromhex(mask), "little") for name, mask in self.logged("bind")}
        return {name: [cpu for cpu in range(mask.bit_length()) if mask >> cpu & 1] for name, mask in masks.items()}
