"""Where names come from, that they are never another build's, and that a recording carries its own."""

import http.server
import os
import re
import shutil
import struct
import threading
from pathlib import Path

import pytest

import perfdata
from support import (
    PROF,
    Program,
    compile,
    counts,
    move_debug_info,
    needs,
    needs_perf,
    needs_root,
    prof,
    retried,
    run,
    share,
    shell,
    stacks,
)

LEAVES = {"heavy", "medium", "light"}
KERNEL = 0xFFFFFFFF81000000


def names(*arguments, **options):
    return set(counts("sym", *arguments, **options))


def has_no_names(dso, reason):
    done = prof("report", "-d", dso, "-s", "sym")
    return reason in done.err and "[.] 0x" in done.out and not re.search(r"\[\.\] [a-z_](?!\w*@plt)", done.out)


def leaves_reach_main():
    return share([stack for stack in stacks() if LEAVES & set(stack)], lambda stack: "main" in stack) == 1


def one_sample(program, path=None, name="perf.data"):
    recording = perfdata.Recording()
    recording.event(fields=perfdata.USUAL | perfdata.CALLCHAIN)
    program.map_into(recording, 1, path=path)
    recording.sample(1, ip=program["heavy"], chain=[program["heavy"]])
    return recording.write(name)


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, empty_directory, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.fixture
def app(split):
    return Program(Path(shutil.copy(split.path, "app")).resolve())


def test_a_recording_names_its_samples_after_a_rebuild_and_on_another_machine(app, calls, proc_root):
    prof("record", "-g", "sh", "-c", "./app 0.2 2; head -c 50M /dev/zero >/dev/null")
    before = [prof(command).out for command in ("report", "script")]
    shutil.copy(calls.path, "app")
    os.mkdir("empty")
    elsewhere = {**proc_root({"kallsyms": ""}), "PERF_BUILDID_DIR": "empty", "PROF_SYSFS": "empty"}
    assert [prof(command, env=elsewhere).out for command in ("report", "script")] == before
    assert "churn (inlined)" in before[0]


def test_only_what_was_sampled_is_stored(app):
    prof("record", "./app", 0.1, 1)
    data = Path("perf.data").read_bytes()
    assert b"heavy\0" in data and b"register_tm_clones" not in data


@pytest.mark.parametrize("when", ["during", "after"])
@pytest.mark.parametrize("change", ["rm app", "rm app; cp {calls} app"])
@pytest.mark.parametrize("build_id", ["sha1", "none"])
@retried
def test_a_binary_that_goes_while_it_is_recorded(calls, let_run, when, change, build_id):
    compile("app", "split.c", "-O2", f"-Wl,--build-id={build_id}")
    change = change.format(calls=calls)
    prof("record", "-g", "sh", "-c", f"./app 0.3 2 & {let_run} $!; {change if when == 'during' else ':'}; wait")
    shell(change if when == "after" else ":")
    assert names("-d", "app") >= LEAVES and not names("-d", "app") & {"leaf", "inner"}
    assert leaves_reach_main()


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_binary_that_went_before_it_was_recorded(calls, background, let_run, build_id):
    process = background(compile("app", "split.c", "-O2", f"-Wl,--build-id={build_id}"), 60, 2)
    shell(f"rm app; cp {calls} app")
    prof("record", "-g", "-p", process.pid, let_run, process.pid)
    process.kill()
    assert names() >= LEAVES


@retried
def test_two_builds_at_one_path(split, calls):
    prof("record", "sh", "-c", f"cp {split} app; ./app 0.2 1; rm app; cp {calls} app; ./app 200")
    assert names("-d", "app") >= LEAVES | {"leaf"}


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_without_stored_names_a_new_binary_is_refused(calls, build_id):
    compile("app", "split.c", "-O2", f"-Wl,--build-id={build_id}")
    prof("record", "-N", "./app", 0.1, 1)
    assert names() >= LEAVES
    shell(f"rm app; cp {calls} app")
    assert has_no_names("app", "another file has replaced")
    os.remove("app")
    assert has_no_names("app", "--symfs")


@needs_perf
def test_perf_recordings_of_a_binary_that_is_rebuilt(app, calls, let_run):
    run("perf", "record", "-o", "perf.data", "./app", 0.1, 1)
    shell(f"rm app; cp {calls} app")
    assert names() >= LEAVES
    shutil.copy(app.path, "kept")
    compile("app", "split.c", "-O3")
    run("perf", "record", "-o", "perf.data", "sh", "-c", f"./app 0.3 1 & {let_run} $!; mv kept app; wait")
    assert has_no_names("app", "another file has replaced")


@needs_root
@pytest.mark.parametrize("build_id", ["sha1", "none"])
@retried
def test_another_mount_namespace(calls, build_id):
    os.mkdir("root")
    shutil.copy(calls.path, "root/app")
    compile("inside", "split.c", "-O2", f"-Wl,--build-id={build_id}")
    script = "mount -t tmpfs none root && cp inside root/app && rm inside && root/app 0.3 2"
    prof("record", "-g", "unshare", "-m", "sh", "-c", script)
    assert names("-d", "app") >= LEAVES and leaves_reach_main()


def test_stored_names_of_a_later_version_or_with_damage(app):
    prof("record", "./app", 0.1, 1)
    data = Path("perf.data").read_bytes()
    at = data.index(b"PROFNAME") + 8
    for change, message in ((struct.pack("I", 2), "needs a newer prof"), (struct.pack("IQ", 1, 2**40), "damaged")):
        Path("perf.data").write_bytes(data[:at] + change + data[at + len(change) :])
        done = prof("report")
        assert message in done.err and "heavy" in done.out


def test_symbols_that_are_installed_later_are_used(app):
    move_debug_info("app", "app.debug")
    os.rename("app.debug", "later")
    prof("record", "./app", 0.1, 1)
    assert has_no_names("app", "stripped")
    os.rename("later", "app.debug")
    assert names() >= LEAVES


def test_mini_debug_info(app):
    one_sample(app)
    shell("objcopy -g --only-keep-debug app mini && xz mini && objcopy -S --add-section .gnu_debugdata=mini.xz app")
    assert names() == {"heavy"}


def test_a_debuglink_without_build_ids_goes_by_its_checksum():
    for name, level in (("other", "-O1"), ("app", "-O2")):
        move_debug_info(compile(name, "split.c", level, "-Wl,--build-id=none"), f"{name}.debug")
    prof("record", "-N", "./app", 0.1, 1)
    assert names() >= LEAVES
    os.rename("other.debug", "app.debug")
    assert has_no_names("app", "stripped")


def test_symfs(app):
    one_sample(app, "/opt/app")
    folder = Path("root/usr/lib/debug/.build-id", app.build_id.hex()[:2])
    folder.mkdir(parents=True)
    os.mkdir("root/opt")
    run("objcopy", "--only-keep-debug", app, folder / f"{app.build_id.hex()[2:]}.debug")
    run("objcopy", "--strip-all", app, "root/opt/app")
    assert stacks("--symfs", "root") == [["churn*", "heavy"]] and stacks() == [["[unknown]"]]


@pytest.mark.parametrize("option", ["--symfs", "--kallsyms", "-k"])
def test_a_path_that_is_not_there(app, option):
    assert "cannot read nowhere" in prof("report", "-i", one_sample(app), option, "nowhere", status=1).err


@pytest.mark.unsanitized
def test_debuginfod_is_asked_only_if_it_is_configured(app):
    asked = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            asked.append(self.path)

    folder = Path("buildid", app.build_id.hex())
    folder.mkdir(parents=True)
    run("objcopy", "--only-keep-debug", app, folder / "debuginfo")
    run("objcopy", "--strip-all", app, folder / "executable")
    one_sample(app, "/gone")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            assert stacks() == [["[unknown]"]] and not asked
            env = {
                "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}",
                "DEBUGINFOD_CACHE_PATH": os.path.abspath("cache"),
            }
            assert stacks(env=env) == [["churn*", "heavy"]] and asked
        finally:
            server.shutdown()


@needs("strace")
@pytest.mark.unsanitized
def test_a_binary_of_many_processes_is_read_once(app):
    recording = perfdata.Recording()
    recording.event()
    for pid in range(1, 1001):
        recording.mmap(pid, app.BASE + pid * 4096, 0x10000, app.path, pid, build_id=app.build_id)
        recording.sample(pid, pid, app["heavy"] + pid * 4096)
    assert counts("sym", "-i", recording.write()) == {"heavy": 1000}
    assert run("strace", "-f", "-e", "trace=openat", PROF, "report").err.count(f'"{app}"') == 1


class TestKernel:
    SHIFT = 0x20000000

    def vmlinux(self, name, *flags):
        Path("kernel.c").write_text("void _text(void) {}\nvoid schedule(void) {\n}\nvoid _etext(void) {}\n")
        run(
            "gcc",
            "-g",
            "-nostdlib",
            "-static",
            f"-Wl,-Ttext={KERNEL:#x},--build-id,-e,_text",
            *flags,
            "kernel.c",
            "-o",
            name,
        )
        return Program(name)

    @pytest.fixture
    def kernel(self):
        kernel = self.vmlinux("vmlinux")
        recording = perfdata.Recording()
        recording.event()
        entry = struct.pack("i24s", -1, kernel.build_id) + perfdata.padded("[kernel.kallsyms]", 36)
        recording.features[2] = struct.pack("IHH", 0, perfdata.KERNEL, 8 + len(entry)) + entry
        recording.kernel_mmap(KERNEL + self.SHIFT, 0x1000, "[kernel.kallsyms]_text", KERNEL + self.SHIFT)
        recording.kernel_mmap(0xFFFFFFFFC0100000, 0x1000, "/lib/modules/disk.ko")
        recording.sample(1, ip=kernel["schedule"] - kernel.BASE + self.SHIFT, mode=perfdata.KERNEL)
        recording.sample(2, ip=0xFFFFFFFFC0100050, mode=perfdata.KERNEL)
        recording.write()

    def test_another_kernel_is_not_named_from_this_one(self, kernel):
        assert all(name.startswith("0x") for name in names()) and "--kallsyms or -k" in prof("report").err

    def test_a_kernel_that_the_recording_does_not_identify(self):
        recording = perfdata.Recording()
        recording.event()
        recording.kernel_mmap(KERNEL, 0x1000, "[kernel.kallsyms]_text", KERNEL)
        recording.sample(1, ip=KERNEL + 0x10, mode=perfdata.KERNEL)
        assert "does not say which kernel" in prof("report", "-i", recording.write()).err
        Path("kallsyms").write_text(f"{KERNEL:x} T _text\n{KERNEL + 0x10:x} T schedule\n")
        assert names("--kallsyms", "kallsyms") == {"schedule"}

    def test_vmlinux(self, kernel):
        assert counts("sym,srcfile", "-k", "vmlinux")[("schedule", "kernel.c")] == 1
        done = prof("report", "-k", self.vmlinux("other", "-O2"))
        assert "other is not used" in done.err and "schedule" not in done.out

    def test_kallsyms_from_another_boot(self, kernel):
        listed = (
            run("nm", "-n", "vmlinux").out + "ffffffffc0500010 t probe\t[disk]\nffffffffc0500040 t spin_up\t[disk]\n"
        )
        Path("kallsyms").write_text(listed)
        assert names("--kallsyms", "kallsyms") == {"schedule", "spin_up"}

    @needs_root
    def test_bpf_programs_that_were_loaded_before(self, proc_root):
        programs = "ffffffffc0001000 t bpf_prog_1_a\t[bpf]\nffffffffc0001200 t bpf_prog_2_b\t[bpf]\n"
        prof("record", "true", env=proc_root({"kallsyms": Path("/proc/kallsyms").read_text() + programs}))
        assert (
            "addr ffffffffc0001000 len 512 type 1 flags 0x0 name bpf_prog_1_a"
            in prof("script", "--show-bpf-events").out
        )


def test_a_vdso_function_that_only_jumps():
    code = ".globl __vdso_time\n.type __vdso_time,@function\n__vdso_time: .byte 0xe9; .long 11\n"
    Path("vdso.s").write_text(code + ".size __vdso_time,5\n.fill 11,1,0x90\nbody: nop; ret\n")
    run("gcc", "-shared", "-nostdlib", "-Wl,--build-id", "vdso.s", "-o", "vdso")
    vdso = Program("vdso")
    folder = Path("cache/.build-id", vdso.build_id.hex()[:2], vdso.build_id.hex()[2:])
    folder.mkdir(parents=True)
    run("objcopy", "-S", "vdso", folder / "vdso")
    recording = perfdata.Recording()
    recording.event()
    vdso.map_into(recording, 1, path="[vdso]")
    recording.sample(1, ip=vdso["body"])
    assert names("-i", recording.write(), env={"PERF_BUILDID_DIR": "cache"}) == {"__vdso_time"}
