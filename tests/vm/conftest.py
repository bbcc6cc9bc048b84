"""`make test-vm` runs these tests once for each guest, which VM_SYSROOT and VM_PROF describe.

Emulation is slow and uneven, so tests compare with counts, shares and the guest kernel's own figures, never with a
duration. The helpers of support.py run the host's prof, on recordings that `fetch_file` has copied.
"""

import json
import os
import shlex
import shutil
from pathlib import Path

import pytest
from guest import PLATFORMS, boot_guest

from support import compile

FRAME_POINTERS = ["-O1", "-fno-omit-frame-pointer"]
# Program name: source file and compiler flags.
WORKLOADS = {
    "split": ["split.c", *FRAME_POINTERS],
    "split-optimized": ["split.c", "-O2", "-fomit-frame-pointer"],
    "schedload": ["schedload.c", "-O2", "-pthread"],
    "known-work": ["known-work.c", "-O1", "-pthread", "-no-pie"],
    "child-schedstat": ["child-schedstat.c", "-O1"],
}
ARM64_WORKLOADS = {"split-signed": ["split.c", *FRAME_POINTERS, "-mbranch-protection=pac-ret+leaf"]}
# Debian's defaults. The kernel itself lowers the sample rate when PMU interrupts are slow.
RESET_SCRIPT = """
sysctl -qw kernel.perf_event_paranoid=3 kernel.kptr_restrict=0 kernel.perf_event_max_sample_rate=100000
for online in /sys/devices/system/cpu/cpu[1-3]/online; do echo 1 >$online; done
rm -f perf.data*
"""


class GuestShell:
    def __init__(self, guest, symfs):
        """`symfs` is a host directory that has the workloads at their paths in the guest."""
        self.guest, self.symfs = guest, symfs
        self.architecture = guest.architecture

    def run_script(self, script, status=0, user="root"):
        result = self.guest.run_script(script if user == "root" else f"su {user} -c {shlex.quote(script)}")
        assert status is None or result.status == status, result.err
        return result

    def run_json(self, script, **options):
        return json.loads(self.run_script(script, **options).out)

    def run_stat(self, arguments, **options):
        """Returns the rows of `prof stat`, with `count` as a number, or None if the event is not supported."""
        lines = self.run_script(f"prof stat -j {arguments}", **options).err.splitlines()
        rows = [json.loads(line) for line in lines if line.startswith("{")]
        return [{**row, "count": None if "<" in row["counter-value"] else float(row["counter-value"])} for row in rows]

    def run_doctor(self, **options):
        return {row["topic"]: row for row in self.run_json("prof doctor --format json", status=None, **options)}

    def fetch_file(self, path="perf.data"):
        """Copies the guest's `path` to the host's current directory."""
        name = Path(path).name
        self.run_script(f"cat {path} >/host/{name}")
        return shutil.move(self.guest.shared_directory / name, name)

    def record(self, arguments, command="record", **options):
        """Records in the guest, and copies perf.data to the host."""
        result = self.run_script(f"prof {command} {arguments}", **options)
        self.fetch_file()
        return result


@pytest.fixture(scope="session")
def session_vm(tmp_path_factory):
    symfs = tmp_path_factory.mktemp("symfs")
    directory = symfs / "usr/local/bin"
    directory.mkdir(parents=True)
    with boot_guest(Path(os.environ["VM_SYSROOT"]), Path(os.environ["VM_PROF"])) as guest:
        compiler = PLATFORMS[guest.architecture].compiler
        for name, arguments in (WORKLOADS | (ARM64_WORKLOADS if guest.architecture == "arm64" else {})).items():
            guest.install_program(compile(directory / name, *arguments, "-g", compiler=compiler))
        shutil.copy(Path(__file__).with_name("build.mk"), guest.shared_directory)
        shell = GuestShell(guest, symfs)
        shell.run_script("cp /host/build.mk .")
        yield shell


@pytest.fixture
def vm(session_vm):
    session_vm.run_script(RESET_SCRIPT)
    return session_vm


def pytest_collection_modifyitems(config, items):
    """Deselects the tests that are marked for another architecture than the guest's."""
    architecture = Path(os.environ["VM_SYSROOT"]).name.split("-")[1]
    other = {"amd64": "arm64", "arm64": "amd64"}[architecture]
    config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker(other)])
    items[:] = [item for item in items if not item.get_closest_marker(other)]
