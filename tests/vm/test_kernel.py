"""Symbols and code of the running kernel and its modules, checked against its /proc/kallsyms."""

import bisect
import re
from pathlib import Path

import pytest

from support import counts, prof, run, share

# Lookups in the shared directory run through the 9p modules, which lie side by side. The kernel does not lower the rate
# of cpu-clock, as it does that of a slow PMU.
MODULE_WORKLOAD = "-e cpu-clock sh -c 'for i in $(seq 300); do test -e /host/command; done'"
KERNEL_DSO = "[kernel.kallsyms]"
MAX_FUNCTION_SIZE = 1 << 16


class Kallsyms:
    def __init__(self, path):
        self.names_by_address = {}
        for address, kind, name, *module in map(str.split, Path(path).read_text().splitlines()):
            if kind in "tTwW" and not name.startswith("$"):
                self.names_by_address.setdefault(int(address, 16), set()).add((name, *(module or [KERNEL_DSO])))
        self.addresses = sorted(self.names_by_address)

    def find_aliases(self, address):
        # Busybox has no frame pointers, so its chains can hold any value.
        if not self.addresses[0] <= address < self.addresses[-1] + MAX_FUNCTION_SIZE:
            return {("[unknown]", "[unknown]")}
        return self.names_by_address[self.addresses[bisect.bisect(self.addresses, address) - 1]]


def get_kernel_frames(script_output):
    """Returns the distinct (address, symbol, dso) of the kernel frames in the output of `script -F ip,sym,dso`."""
    frames = re.findall(r"(?m)^\s*(ffff\w{12}) (\S+) \((\S+)\)$", script_output)
    return {(int(address, 16), symbol, dso) for address, symbol, dso in frames}


def assert_frames_match(frames, kallsyms):
    """A return address just past a function's last call belongs to that function."""
    mismatches = [
        (hex(address), symbol, dso, kallsyms.find_aliases(address))
        for address, symbol, dso in frames
        if (symbol, dso) not in kallsyms.find_aliases(address) | kallsyms.find_aliases(address - 1)
    ]
    assert mismatches == []


def test_kernel_and_module_frames_match_kallsyms(vm):
    vm.record(f"--call-graph fp {MODULE_WORKLOAD}")
    kallsyms = Kallsyms(vm.fetch_file("/proc/kallsyms"))
    frames = get_kernel_frames(prof("script", "-F", "ip,sym,dso").out)
    assert {KERNEL_DSO, "[9p]", "[9pnet]", "[9pnet_virtio]"} <= {dso for _, _, dso in frames}
    assert_frames_match(frames, kallsyms)
    # Without embedded symbols, from the running kernel.
    piped = vm.run_script(f"prof record -o - {MODULE_WORKLOAD} >piped; prof script -i piped -F ip,sym,dso")
    assert_frames_match(get_kernel_frames(piped.out), kallsyms)


def test_perf_assigns_the_same_samples_to_each_module(vm):
    vm.record(MODULE_WORKLOAD)
    rows = re.findall(r"(?m)^ +(\d+) +(\[\w+\])", run("perf", "report", "--stdio", "-F", "sample,dso").out)
    expected = {dso: count for dso, count in counts("dso").items() if dso.startswith("[9p")}
    assert expected and {dso: int(count) for count, dso in rows if dso.startswith("[9p")} == expected


@pytest.fixture
def fat_workload(vm):
    """A command that loads the FAT modules, and then runs their code."""
    script = """
        for module in fat vfat nls_cp437 nls_ascii; do insmod /modules/$module.ko; done
        mount -t vfat /dev/loop0 fat
        dd if=/dev/zero of=fat/zeros bs=512 count=4000 status=none
        umount fat"""
    vm.run_script(f"""
        echo '{script}' >fat.sh
        insmod /modules/loop.ko
        mkdir -p fat; truncate -s 64M fat.img; mkdosfs fat.img; losetup /dev/loop0 fat.img""")
    yield "-e cpu-clock sh -e fat.sh"
    vm.run_script("losetup -d /dev/loop0; rm fat.img; rmmod vfat fat nls_cp437 nls_ascii loop")


@pytest.mark.parametrize("options", ["", "-g"])
def test_record_names_a_module_that_is_loaded_during_the_capture(vm, fat_workload, options):
    vm.record(f"{options} {fat_workload}")
    kallsyms = Kallsyms(vm.fetch_file("/proc/kallsyms"))
    frames = get_kernel_frames(prof("script", "-F", "ip,sym,dso").out)
    fat_frames = {frame for frame in frames if any(dso == "[fat]" for _, dso in kallsyms.find_aliases(frame[0]))}
    assert fat_frames
    assert_frames_match({frame for frame in frames if frame[2] == "[fat]"}, kallsyms)
    assert share(fat_frames, lambda frame: frame[2] == "[fat]") > 0.8
    assert "out of order" not in run("perf", "report", "--stdio").err


def test_top_names_a_module_that_is_loaded_during_the_capture(vm, fat_workload):
    rows = vm.run_json(f"prof top -d 3600 -E 9999 -s dso,sym --format json {fat_workload}")
    assert any(row["dso"] == "[fat]" and row["symbol"].startswith("fat_") for row in rows)


def test_top_names_module_functions(vm):
    rows = vm.run_json(f"prof top -d 3600 -E 9999 -s dso,sym --format json {MODULE_WORKLOAD}")
    symbols = {row["symbol"] for row in rows if row["dso"] == "[9pnet]"}
    assert any(symbol.startswith("p9") for symbol in symbols)
    assert not [symbol for symbol in symbols if symbol.startswith("0x")]


@pytest.mark.parametrize("dso", [KERNEL_DSO, "[9pnet]"])
def test_annotate_reads_kcore(vm, dso):
    vm.record(MODULE_WORKLOAD)
    sample_counts = {symbol: count for (name, symbol), count in counts("dso,sym").items() if name == dso}
    symbol = max(sample_counts, key=sample_counts.get)
    rows = vm.run_json(f"prof annotate --format json {symbol}")
    assert sum(row["sample"] for row in rows) == sample_counts[symbol]
    # A sample lands on an instruction boundary only if the bytes are the function's.
    frames = get_kernel_frames(prof("script", "-F", "ip,sym,dso").out)
    sampled_addresses = {address for address, name, _ in frames if name == symbol}
    assert {int(row["address"], 16) for row in rows if row["sample"]} == sampled_addresses


def test_annotate_names_why_kcore_is_unreadable(vm):
    vm.run_script("sysctl -w kernel.perf_event_paranoid=1")
    vm.record("known-work calls 20000", user="nobody")
    sample_counts = {symbol: count for (dso, symbol), count in counts("dso,sym").items() if dso == KERNEL_DSO}
    annotate = f"prof annotate -f {max(sample_counts, key=sample_counts.get)}"
    assert "only root may read /proc/kcore" in vm.run_script(annotate, user="nobody", status=1).err
    masked = vm.run_script(f"unshare -m sh -c 'mount --bind /dev/null /proc/kcore; {annotate}'", status=1).err
    assert "masks it" in masked and "root" not in masked
