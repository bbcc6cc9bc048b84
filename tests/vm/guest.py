"""Boots a Debian kernel under QEMU, without KVM or a network, and runs shell commands in it.

usage: guest.py SYSROOT PROF COMMAND

`make test-vm` unpacks each SYSROOT, and QEMU in the directory `qemu` beside them.
"""

import contextlib
import os
import re
import select
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from initramfs import build_initramfs, find_files

TIMEOUT_SECONDS = 300
COMMON_QEMU_OPTIONS = "-accel tcg -m 2G -nic none -display none -serial stdio -no-reboot"
MONITOR_TIMEOUT_SECONDS = 10
STATUS_LINE = re.compile(rb"GUEST STATUS (\d+)\r?\n")


@dataclass(frozen=True)
class Platform:
    qemu_command: str
    console: str
    compiler: str


# Each has 4 CPUs. On amd64, CPUs 0 and 1 are in NUMA node 0, and CPUs 2 and 3 in node 1.
PLATFORMS = {
    "amd64": Platform(
        qemu_command="qemu-system-x86_64 -cpu max -smp 4,sockets=2 -vga none"
        " -object memory-backend-ram,id=ram0,size=1G -numa node,nodeid=0,cpus=0-1,memdev=ram0"
        " -object memory-backend-ram,id=ram1,size=1G -numa node,nodeid=1,cpus=2-3,memdev=ram1",
        console="ttyS0",
        compiler="gcc",
    ),
    # The CPU model has a PMU and pointer authentication. The architected signing algorithm is slow to emulate.
    "arm64": Platform(
        qemu_command="qemu-system-aarch64 -M virt -cpu max,pauth-impdef=on,sve=off -smp 4",
        console="ttyAMA0",
        compiler="aarch64-linux-gnu-gcc",
    ),
}


@dataclass(frozen=True)
class Result:
    status: int
    out: str
    err: str


class GuestError(Exception):
    """The guest has exited, or did not finish a command within TIMEOUT_SECONDS."""


def read_program_counters(monitor_path: Path) -> str:
    """Returns a line for each virtual CPU. On amd64, HLT=1 tells an idle CPU from one that spins."""
    with socket.socket(socket.AF_UNIX) as monitor:
        monitor.settimeout(MONITOR_TIMEOUT_SECONDS)
        monitor.connect(str(monitor_path))
        monitor.sendall(b"info registers -a\n")
        registers = b""
        while registers.count(b"(qemu) ") < 2 and (data := monitor.recv(65536)):
            registers += data
    return "\n".join(re.findall(r"(?m)^ ?(?:RIP|PC)=[^\r]*", registers.decode(errors="replace")))


class Guest:
    """A running guest. `shared_directory` is mounted on its /host."""

    def __init__(
        self, architecture: str, qemu: "subprocess.Popen[bytes]", shared_directory: Path, monitor_path: Path
    ) -> None:
        self.architecture = architecture
        self.qemu = qemu
        self.shared_directory = shared_directory
        self.monitor_path = monitor_path

    def read_status(self) -> int:
        """Reads the console until init.sh prints an exit status."""
        assert self.qemu.stdout
        console = b""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not (match := STATUS_LINE.search(console)):
            is_readable = select.select([self.qemu.stdout], [], [], max(deadline - time.monotonic(), 0))[0]
            data = os.read(self.qemu.stdout.fileno(), 65536) if is_readable else b""
            if not data:
                try:
                    state = "" if is_readable else f"CPUs:\n{read_program_counters(self.monitor_path)}\n"
                finally:
                    self.qemu.kill()
                cause = "exited" if is_readable else f"timed out after {TIMEOUT_SECONDS} s"
                raise GuestError(f"the guest {cause}.\n{state}Console output:\n{console.decode(errors='replace')}<end>")
            console += data
        return int(match[1])

    def run_script(self, script: str) -> Result:
        """Runs `script` with `sh -e`, as root, in /tmp."""
        assert self.qemu.stdin
        if self.qemu.poll() is not None:
            raise GuestError("the guest exited during an earlier command")
        (self.shared_directory / "command").write_text(script)
        os.write(self.qemu.stdin.fileno(), b"\n")
        status = self.read_status()
        out, err = ((self.shared_directory / name).read_text(errors="replace") for name in ("stdout", "stderr"))
        return Result(status, out, err)

    def install_program(self, program: Path) -> None:
        """Copies `program` to the guest's /usr/local/bin."""
        shutil.copy(program, self.shared_directory)
        result = self.run_script(f"cp /host/{program.name} /usr/local/bin; chmod 755 /usr/local/bin/{program.name}")
        if result.status:
            raise GuestError(f"cannot install {program}: {result.err}")


def build_qemu_command(qemu_root: Path, platform: Platform) -> list[str]:
    """QEMU is from a later Debian release than the host's, so it runs with the loader and libraries in `qemu_root`."""
    program, *options = platform.qemu_command.split()
    libraries = qemu_root / "usr/lib/x86_64-linux-gnu"
    return [
        *(str(libraries / "ld-linux-x86-64.so.2"), "--library-path", str(libraries)),
        str(qemu_root / "usr/bin" / program),
        *("-L", str(qemu_root / "usr/share/qemu"), "-L", str(qemu_root / "usr/share/seabios")),
        *options,
        *COMMON_QEMU_OPTIONS.split(),
    ]


@contextlib.contextmanager
def boot_guest(sysroot: Path, prof: Path) -> Iterator[Guest]:
    """Boots the kernel in `sysroot`, with the executable `prof` on the guest's PATH."""
    (kernel,) = find_files(sysroot, ["boot/vmlinuz-*"])
    architecture = kernel.name.rpartition("-")[2]
    platform = PLATFORMS[architecture]
    with tempfile.TemporaryDirectory(prefix="vm-") as name:
        initramfs, shared_directory = Path(name, "initramfs"), Path(name, "shared")
        monitor_path = Path(name, "monitor")
        shared_directory.mkdir()
        build_initramfs(sysroot, prof, initramfs)
        # On a loaded host, the boot-time check of the timer interrupt can fail, and the kernel then panics.
        # Without tsc=reliable, the kernel distrusts the TSC of two sockets and reads the slow emulated HPET.
        kernel_arguments = f"console={platform.console} quiet panic=-1 no_timer_check tsc=reliable cryptomgr.notests"
        command = [
            *build_qemu_command(sysroot.parent / "qemu", platform),
            *("-kernel", str(kernel), "-initrd", str(initramfs), "-append", kernel_arguments),
            *("-monitor", f"unix:{monitor_path},server=on,wait=off"),
            *("-fsdev", f"local,id=host,path={shared_directory},security_model=none"),
            *("-device", "virtio-9p-pci,fsdev=host,mount_tag=host"),
        ]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as qemu:
            try:
                guest = Guest(architecture, qemu, shared_directory, monitor_path)
                guest.read_status()
                yield guest
            finally:
                qemu.kill()


def run_command_line(arguments: list[str]) -> int:
    if len(arguments) != 3:
        sys.exit(__doc__)
    sysroot, prof, command = arguments
    with boot_guest(Path(sysroot), Path(prof)) as guest:
        result = guest.run_script(command)
    sys.stdout.write(result.out)
    sys.stderr.write(result.err)
    return result.status


if __name__ == "__main__":
    sys.exit(run_command_line(sys.argv[1:]))
