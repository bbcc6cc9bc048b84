"""Kernel and module addresses under other kernels' /proc files, and the advice when they or the code are missing."""

import itertools
import json
import os
import re
import shutil
import struct
from pathlib import Path

import pytest

from perfdata import KERNEL, Recording, padded
from support import counts, needs_root, prof, table

TEXT = 0xFFFFFFFF81000000
MODULE_BASE = 0xFFFFFFFFC0100000
KALLSYMS = f"{TEXT:x} T _text\n{TEXT + 0x100:x} T schedule\n{TEXT + 0x102:x} T _etext\n"
HIDDEN_KALLSYMS = re.sub(r"(?m)^\w+", "0" * 16, KALLSYMS)


def start_recording(anchor=TEXT, size=0x1000, release=None):
    recording = Recording()
    recording.event()
    recording.features[4] = recording.string(release or os.uname().release)
    recording.kernel_mmap(anchor, size, "[kernel.kallsyms]_text", anchor)
    return recording


def get_kernel_mappings():
    """Maps the path of each kernel mapping in perf.data to its (start, size)."""
    text = prof("script", "--show-mmap-events").out
    mappings = re.findall(r"-1/0: \[(\w+)\((\w+)\) @ \w+\]: x (\S+)", text)
    return {path: (int(start, 16), int(size, 16)) for start, size, path in mappings}


@pytest.fixture
def make_environment(proc_root):
    return lambda **files: {**proc_root({"kallsyms": KALLSYMS, "modules": "", **files}), "PERF_BUILDID_DIR": "empty"}


@needs_root
@pytest.mark.parametrize("event", ["cpu-clock", "sched:sched_switch"])
@pytest.mark.parametrize(
    "first_lines, anchor",
    [
        ([(0, "handle_irq"), (0, "_stext")], "_stext"),
        ([(0, "_stext"), (0, "startup"), (0, "_text")], "_text"),
        ([(0, "_text"), (0x40, "_stext")], "_text"),
    ],
)
def test_kernel_mapping_is_anchored_at_text_or_stext(make_environment, first_lines, anchor, event):
    lines = [*first_lines, (0x100, "schedule"), (0x200, "_etext")]
    environment = make_environment(kallsyms="".join(f"{TEXT + offset:x} T {name}\n" for offset, name in lines))
    prof("record", "-e", event, "true", env=environment)
    assert get_kernel_mappings()[f"[kernel.kallsyms]{anchor}"][0] == TEXT
    assert {row["topic"]: row["ok"] for row in table("doctor", env=environment, status=None)}["kernel names"]


class TestOverlappingModules:
    """From Linux 6.4, the size in /proc/modules covers regions that are not at the listed address."""

    OFFSETS = {"first": 0, "second": 0x3000, "third": 0x8000}
    SIZES = {"first": 0x20000, "second": 0x4000, "third": 0x2000}

    @pytest.fixture
    def environment(self, make_environment):
        starts = {name: MODULE_BASE + offset for name, offset in reversed(self.OFFSETS.items())}
        return make_environment(
            kallsyms=KALLSYMS + "".join(f"{start:x} t {name}_work\t[{name}]\n" for name, start in starts.items()),
            modules="".join(f"{name} {self.SIZES[name]} 0 - Live {start:#x}\n" for name, start in starts.items()),
        )

    @needs_root
    def test_record_writes_disjoint_ranges(self, environment):
        prof("record", "true", env=environment)
        mappings = get_kernel_mappings()
        assert [mappings[f"[{name}]"][1] for name in self.OFFSETS] == [0x3000, 0x4000, 0x2000]

    @pytest.mark.parametrize("order", itertools.permutations(OFFSETS), ids="-".join)
    def test_recorded_overlaps_are_resolved_in_any_order(self, environment, order):
        recording, program = start_recording(), MODULE_BASE + 0xC000
        recording.add_timed(17, recording.pack("QIHH", program, 64, 1, 0) + padded("bpf_prog_1"))
        for name in order:
            start = MODULE_BASE + self.OFFSETS[name]
            recording.kernel_mmap(start, self.SIZES[name], f"[{name}]")
        for offset in self.OFFSETS.values():
            recording.sample(1, ip=MODULE_BASE + offset + 0x1800, mode=KERNEL)
        recording.sample(1, ip=program, mode=KERNEL)
        expected = {(f"[{name}]", f"{name}_work"): 1 for name in order} | {("bpf_prog_1", "bpf_prog_1"): 1}
        assert counts("dso,sym", "-i", recording.write(), env=environment) == expected


class TestHiddenAddressAdvice:
    def get_advice(self, run_prof, make_environment, kallsyms, kptr_restrict, paranoid):
        sysctls = {"sys/kernel/kptr_restrict": str(kptr_restrict), "sys/kernel/perf_event_paranoid": str(paranoid)}
        environment = make_environment(kallsyms=kallsyms, **sysctls)
        # An ordinary user cannot reach pytest's temporary directory.
        environment["PROF_PROCFS"] = shutil.copytree(environment["PROF_PROCFS"], "copy-of-proc", symlinks=True)
        rows = json.loads(run_prof("doctor", "--format", "json", env=environment, status=None).out)
        return next(row["detail"] for row in rows if row["topic"] == "kernel names")

    @needs_root
    @pytest.mark.parametrize(
        "kallsyms, kptr_restrict, expected",
        [("", 0, "CONFIG_KALLSYMS"), (HIDDEN_KALLSYMS, 1, "CAP_SYSLOG"), (HIDDEN_KALLSYMS, 2, "kptr_restrict=0")],
    )
    def test_for_root(self, make_environment, kallsyms, kptr_restrict, expected):
        advice = self.get_advice(prof, make_environment, kallsyms, kptr_restrict, 2)
        assert re.findall("CONFIG_KALLSYMS|CAP_SYSLOG|kptr_restrict=0|paranoid=1", advice)[-1:] == [expected]

    @pytest.mark.parametrize(
        "kptr_restrict, paranoid, expected",
        [
            (0, 2, "kernel.perf_event_paranoid=1"),
            (1, 1, "kernel.kptr_restrict=0"),
            (1, 2, "kernel.kptr_restrict=0 kernel.perf_event_paranoid=1"),
        ],
    )
    def test_for_an_ordinary_user(self, as_nobody, make_environment, kptr_restrict, paranoid, expected):
        advice = self.get_advice(as_nobody, make_environment, HIDDEN_KALLSYMS, kptr_restrict, paranoid)
        assert advice.endswith(f"sudo sysctl {expected}")


class TestMissingSymbolAdvice:
    def test_a_recording_without_the_kernel_address_needs_kallsyms_from_the_user(self, make_environment):
        recording, environment = start_recording(anchor=0, size=0), make_environment()
        recording.sample(1, ip=TEXT + 0x101, mode=KERNEL)
        result = prof("report", "-i", recording.write(), env=environment)
        assert "hidden from the recorder" in result.err and "CAP_SYSLOG" not in result.err
        assert counts("sym", "--kallsyms", "proc/kallsyms", env=environment) == {"schedule": 1}

    @pytest.mark.parametrize(
        "kallsyms, modules, expected",
        [(KALLSYMS, "", "Load it"), (HIDDEN_KALLSYMS, "disk 4096 0 - Live 0x0\n", "hide")],
        ids=["unloaded", "hidden"],
    )
    def test_a_module_is_not_looked_for_under_symfs(self, make_environment, kallsyms, modules, expected):
        recording = start_recording()
        recording.kernel_mmap(MODULE_BASE, 0x1000, "[disk]")
        recording.sample(1, ip=MODULE_BASE, mode=KERNEL)
        message = prof("report", "-i", recording.write(), env=make_environment(kallsyms=kallsyms, modules=modules)).err
        assert expected in message and "--symfs" not in message

    def test_kallsyms_is_not_recommended_for_a_vdso(self, make_environment):
        recording = start_recording(release="2.6.32")
        recording.mmap(1, 0x7F0000000000, 0x1000, "[vdso]")
        recording.sample(1, ip=0x7F0000000010)
        message = prof("report", "-i", recording.write(), env=make_environment()).err
        assert "recorded vdso" in message and "--kallsyms" not in message


class TestKcore:
    @pytest.fixture
    def environment(self, make_environment):
        """In the running kernel, the module is 1 MB above its recorded address."""
        recording, running_start = start_recording(), MODULE_BASE + 0x100000
        recording.kernel_mmap(MODULE_BASE, 0x1000, "[disk]")
        recording.sample(1, ip=TEXT + 0x101, mode=KERNEL)
        recording.sample(1, ip=MODULE_BASE + 0x11, mode=KERNEL)
        recording.write()
        symbols = f"{running_start + 0x10:x} t spin_up\t[disk]\n{running_start + 0x12:x} t spin_down\t[disk]\n"
        modules = f"disk 4096 0 - Live {running_start:#x}\n"
        environment = make_environment(kallsyms=KALLSYMS + symbols, modules=modules, kcore="")
        header = b"\x7fELF\2\1\1" + struct.pack("<9xHHIQQQI6H", 4, 62, 1, 0, 64, 0, 0, 64, 56, 2, 0, 0, 0)
        for offset, address in [(176, TEXT + 0x100), (178, running_start + 0x10)]:
            header += struct.pack("<II6Q", 1, 7, offset, address, 0, 2, 2, 1)
        Path("proc/kcore").write_bytes(header + bytes([0xFA, 0xF4, 0xFB, 0xC3]))
        return environment

    @pytest.mark.parametrize("symbol, expected", [("schedule", ["cli", "hlt"]), ("spin_up", ["sti", "ret"])])
    def test_kernel_and_module_code_is_read(self, environment, symbol, expected):
        rows = table("annotate", symbol, env=environment)
        assert [(row["instruction"].strip(), row["sample"]) for row in rows] == [(expected[0], 0), (expected[1], 1)]

    @pytest.mark.parametrize("target, expected", [("absent", "has no /proc/kcore"), ("/dev/null", "masks it")])
    def test_error_names_the_cause(self, environment, target, expected):
        Path("proc/kcore").unlink()
        Path("proc/kcore").symlink_to(target)
        kernel, module = (prof("annotate", name, env=environment, status=1).err for name in ("schedule", "spin_up"))
        assert expected in kernel and "-k" in kernel and "root" not in kernel
        assert expected in module and "-k" not in module

    def test_error_for_another_kernel_does_not_mention_kcore(self, environment):
        recording = start_recording(release="2.6.32")
        recording.sample(1, ip=TEXT + 0x101, mode=KERNEL)
        recording.write()
        message = prof("annotate", "--kallsyms", "proc/kallsyms", "schedule", env=environment, status=1).err
        assert "not the one that runs here" in message and "kcore" not in message
