"""Builds a guest's initramfs from Debian packages that make-sysroot.sh has unpacked."""

import lzma
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

# Loaded at boot, for the directory that the guest shares with the host.
BOOT_MODULES = ["virtio_pci", "9pnet_virtio", "9p"]
# Copied to /modules, for tests that load them.
OPTIONAL_MODULES = ["loop", "fat", "vfat", "nls_cp437", "nls_ascii"]
# Patterns relative to the sysroot. The libraries are those that prof loads with dlopen().
ELF_FILES = ["usr/bin/make", "usr/bin/tcc", "usr/lib/*/libcapstone.so.?", "usr/lib/*/libpfm.so.?"]
DATA_FILES = [
    "bin/busybox",
    "lib/terminfo/x/xterm",
    "usr/include",
    "usr/lib/*/tcc",
    "usr/lib/*/crt?.o",
    "usr/lib/*/libc.so",
    "usr/lib/*/libc_nonshared.a",
    "usr/share/doc/zlib1g-dev/examples",
]
MOUNT_POINTS = ["dev", "etc", "host", "modules", "proc", "root", "sys", "tmp"]


def find_files(sysroot: Path, patterns: list[str]) -> list[Path]:
    paths: list[Path] = []
    for pattern in patterns:
        matches = sorted(sysroot.glob(pattern))
        if not matches:
            raise FileNotFoundError(f"no file matches {pattern} in {sysroot}")
        paths += matches
    return paths


def copy_path(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, destination, ignore_dangling_symlinks=True)
    else:
        shutil.copy(source, destination)


def copy_libraries(elf_file: Path, sysroot: Path, staging: Path) -> None:
    """Copies the interpreter of `elf_file` and its DT_NEEDED libraries, recursively."""
    headers = subprocess.check_output(["readelf", "--dynamic", "--segments", elf_file], text=True)
    for interpreter in re.findall(r"interpreter: /(.*)\]", headers):
        copy_path(sysroot / interpreter, staging / interpreter)
    for name in re.findall(r"\(NEEDED\).*\[(.*)\]", headers):
        library, *_ = [*sysroot.glob(f"lib/*/{name}"), *sysroot.glob(f"usr/lib/*/{name}")]
        destination = staging / library.relative_to(sysroot)
        if not destination.exists():
            copy_path(library, destination)
            copy_libraries(library, sysroot, staging)


def index_modules(sysroot: Path) -> dict[str, Path]:
    """Maps the name of each kernel module to its file. A built-in module has no entry."""
    paths = [*sysroot.glob("lib/modules/**/*.ko*"), *sysroot.glob("usr/lib/modules/**/*.ko*")]
    return {path.name.partition(".")[0].replace("-", "_"): path for path in paths}


def copy_modules(names: list[str], modules: dict[str, Path], staging: Path) -> list[str]:
    """Copies the modules in `names` and their dependencies. Returns those that it copied, in load order."""
    load_order: list[str] = []
    for name in names:
        destination = staging / "modules" / f"{name}.ko"
        if name not in modules or destination.exists():
            continue
        image = modules[name].read_bytes()
        if modules[name].suffix == ".xz":
            image = lzma.decompress(image)
        destination.write_bytes(image)
        dependencies = image.partition(b"depends=")[2].partition(b"\0")[0].decode().replace("-", "_")
        load_order += [*copy_modules(dependencies.split(","), modules, staging), name]
    return load_order


def build_initramfs(sysroot: Path, prof: Path, output: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        staging = Path(name)
        staging.chmod(0o755)
        for directory in MOUNT_POINTS:
            (staging / directory).mkdir()
        for path in find_files(sysroot, ELF_FILES + DATA_FILES):
            copy_path(path, staging / path.relative_to(sysroot))
        copy_path(prof, staging / "usr/local/bin/prof")
        for path in [prof, *find_files(sysroot, ELF_FILES)]:
            copy_libraries(path, sysroot, staging)
        copy_path(Path(__file__).with_name("init.sh"), staging / "init")
        (staging / "bin/sh").symlink_to("busybox")

        modules = index_modules(sysroot)
        load_order = copy_modules(BOOT_MODULES, modules, staging)
        (staging / "modules/boot-order").write_text("".join(f"{module}\n" for module in load_order))
        copy_modules(OPTIONAL_MODULES, modules, staging)

        archive_command = "chmod -R a+rX . && find . | cpio --quiet --create --format=newc --owner=0:0"
        with output.open("wb") as archive:
            subprocess.run(archive_command, shell=True, cwd=staging, stdout=archive, check=True)
