import os
import random

import pytest

import perfdata
from perfdata import GUEST_KERNEL, GUEST_USER, KERNEL, MS, SECOND, USER, USUAL, Recording
from support import PROF, Program, body, counts, prof, retried, run, shell, table, words
from terminal import Terminal

T = 5000 * SECOND
KERNEL_TEXT = 0xFFFFFFFF81000000


@pytest.fixture
def recording(split):
    """app (pid 10) has 6 of heavy and, in its thread 11, 3 of medium. other (pid 20) has 1 of light."""
    recording = Recording()
    recording.event(fields=USUAL | perfdata.WEIGHT_STRUCT | perfdata.CGROUP)
    split.map_into(recording, 10)
    recording.fork(11, 10, 1, pid=10)
    split.map_into(recording, 20, "other")
    recording.add_timed(19, recording.pack("Q", 7) + perfdata.padded("/web"))
    plan = [(10, 10, "heavy", 0)] * 6 + [(10, 11, "medium", 1)] * 3 + [(20, 20, "light", 1)]
    for number, (pid, tid, function, cpu) in enumerate(plan):
        more = {"weights": (number, 2, 3), "cgroup": 7 * (pid == 10)}
        recording.sample(T + number * 50 * MS, tid, split[function], 1000, cpu=cpu, pid=pid, **more)
    recording.features[21] = recording.pack("QQ", T, T + 450 * MS)
    recording.write()
    return recording


def test_the_table_has_perfs_layout(recording):
    assert prof("report", "--stdio", "-n").out.splitlines()[3:] == [
        "# Total Lost Samples: 0",
        "#",
        "# Samples: 10  of event 'cpu-clock'",
        "# Event count (approx.): 10000",
        "#",
        "# Overhead       Samples  Command  Shared Object  Symbol    ",
        "# ........  ............  .......  .............  ..........",
        "#",
        "    60.00%             6  app      split          [.] heavy",
        "    30.00%             3  app      split          [.] medium",
        "    10.00%             1  other    split          [.] light",
        "",
        "",
    ]


@pytest.mark.parametrize(
    "key, expected",
    [
        ("comm", {"app": 9, "other": 1}),
        ("pid", {10: 6, 11: 3, 20: 1}),
        ("tid", {10: 6, 11: 3, 20: 1}),
        ("tgid", {10: 9, 20: 1}),
        ("dso", {"split": 10}),
        ("cpu", {0: 6, 1: 4}),
        ("symoff", {"heavy+0x1": 6, "medium+0x1": 3, "light+0x1": 1}),
        ("cgroup", {"/web": 9, "N/A": 1}),
        ("time", {T + n * 100 * MS: 2 for n in range(5)}),
    ],
)
def test_sort_keys(recording, key, expected):
    assert counts(key) == expected


def test_sockets_come_from_the_recorded_topology(recording):
    recording.features[7] = recording.pack("II", 2, 2)
    recording.features[13] = recording.pack("6I", 0, 0, 0, 4, 1, 5)
    assert counts("socket", "-i", recording.write()) == {4: 6, 5: 4}


@pytest.mark.parametrize(
    "options, expected",
    [
        ("--comms other", {"light": 10}),
        ("--dsos nothing", {}),
        ("--symbols heavy,light", {"heavy": 60, "light": 10}),
        ("--symbols heavy --symbols medium --percentage relative", {"heavy": 200 / 3, "medium": 100 / 3}),
        ("--pid 10", {"heavy": 60, "medium": 30}),
        ("--tid 11", {"medium": 30}),
        ("-C 1", {"medium": 75, "light": 25}),
        ("--time 5000.25,5000.3", {"heavy": 50, "medium": 50}),
        ("--time 5000.41,", {"light": 100}),
        ("--time 50%/1", {"heavy": 100}),
        ("--time 0%-10%,90%-100%", {"heavy": 50, "light": 50}),
    ],
)
def test_filters(recording, options, expected):
    assert counts("sym", *options.split(), column="overhead") == pytest.approx(expected)


def test_a_list_of_names_may_be_a_file_from_any_editor(recording, tmp_path):
    (tmp_path / "names").write_bytes(b"heavy \r\n\r\nlight")
    assert set(counts("sym", "-S", "file://names")) == {"heavy", "light"}
    (tmp_path / "names").write_bytes(b"")
    assert "holds no names" in prof("report", "-S", "file://names", status=1).err


def test_the_percent_limit(recording):
    assert [row[-1] for row in words(prof("report", "--percent-limit", "30").out)] == ["heavy", "medium"]


def test_weights_are_averages(recording):
    lines = prof("report", "-F", "weight1,weight2,weight3,sym").out.splitlines()
    assert "#  Weight1   Weight2   Weight3  Symbol    " in lines
    assert body("\n".join(lines)) == [
        "       9.0       2.0       3.0  [.] light",
        "       7.0       2.0       3.0  [.] medium",
        "       2.5       2.0       3.0  [.] heavy",
    ]


def test_privilege_levels():
    recording = Recording()
    recording.event()
    for mode, period in {KERNEL: 1, USER: 2, GUEST_KERNEL: 3, GUEST_USER: 4}.items():
        recording.sample(T, mode=mode, period=period)
    fields = "overhead_sys,overhead_us,overhead_guest_sys,overhead_guest_us,overhead_children,period"
    assert prof("report", "-i", recording.write(), "-F", fields).out.splitlines()[8:12] == [
        "#      sys       usr  guest sys  guest usr  Children        Period",
        "# ........  ........  .........  .........  ........  ............",
        "#",
        "    10.00%    20.00%     30.00%     40.00%       N/A            10",
    ]


def test_widths_cut_text_and_never_numbers(recording):
    assert (
        body(prof("report", "-w", "3,0,2", "-s", "comm,sym", "-n").out)[0] == "   60.00%              6  ap  [.] heavy"
    )


def test_a_separator_inside_a_name_becomes_a_dot(recording):
    assert body(prof("report", "-t", "p", "-s", "comm").out)[0] == " 90.00% pa..    "


def test_a_hierarchy_nests_the_keys(recording):
    assert [line.rstrip() for line in body(prof("report", "--hierarchy", "-s", "comm,sym").out)] == [
        "    90.00%     app",
        "       60.00%     [.] heavy",
        "       30.00%     [.] medium",
        "    10.00%     other",
        "       10.00%     [.] light",
    ]


class TestGroups:
    @pytest.fixture(autouse=True)
    def group(self, split):
        recording = Recording()
        first, second, unused = (recording.event(name) for name in ("first", "second", "unused"))
        recording.group(first, second, unused)
        split.map_into(recording, 1)
        for event, function, period in [(first, "heavy", 3), (first, "light", 1), (second, "light", 5)]:
            recording.sample(T, 1, split[function], period, event)
        recording.write()

    def rows(self, *options):
        return [" ".join(row) for row in words(prof("report", "-s", "sym", *options).out)]

    def test_each_member_has_a_cell(self):
        assert self.rows() == ["75.00% 0.00% 0.00% [.] heavy", "25.00% 100.00% 0.00% [.] light"]

    def test_sorting_by_a_member_and_skipping_empty_ones(self):
        assert self.rows("--group-sort-idx", 1, "--skip-empty") == [
            "25.00% 100.00% [.] light",
            "75.00% 0.00% [.] heavy",
        ]
        assert "no group has a member 3" in prof("report", "--group-sort-idx", 3, status=2).err

    def test_no_group(self):
        assert self.rows("--no-group") == ["75.00% [.] heavy", "25.00% [.] light", "100.00% [.] light"]


def test_branches_are_counted_one_by_one(split):
    recording = Recording()
    recording.event(fields=USUAL | perfdata.BRANCH_STACK)
    recording.features[15] = b""
    split.map_into(recording, 1)
    call, back = (split["descend"], split["heavy"], False, 9), (split["heavy"], split["descend"], True, 300)
    recording.sample(T, 1, split["light"], branches=[call, back, call])
    assert [row[3:] for row in words(prof("report", "-i", recording.write()).out)] == [
        ["[.]", "descend", "[.]", "heavy", "9"],
        ["[.]", "heavy", "[.]", "descend", "300"],
    ]
    assert counts("mispredict") == {"N": 2, "Y": 1} and counts("sym") == {"light": 1}


def test_tracepoint_fields_are_keys():
    recording = Recording()
    fields = [("char name[8]", 8, 0), ("int size", 4, 1)]
    recording.tracepoint("disk", "read", fields, '"name=%s size=%x", REC->name, REC->size')
    for name, size in [(b"a b", 16), (b"a b", 16), (b"c", 16)]:
        recording.sample(T, raw=recording.pack("HBBi8si", 300, 0, 0, 1, name, size))
    assert body(prof("report", "-i", recording.write()).out)[0] == "    66.67%  name=a b size=10"
    assert counts("name,read.size") == {("a b", "10"): 2, ("c", "10"): 1} and counts("size/raw") == {"16": 3}


class TestTime:
    def test_each_sample_sees_the_names_and_mappings_of_its_moment(self, split, calls):
        recording = Recording()
        recording.event()
        # Side-band records come last in the file, as they do from another CPU's ring.
        recording.sample(T + 1, 1, split["heavy"])
        recording.sample(T + 3, 2, split["heavy"])
        recording.sample(T + 5, 2, calls["outer"])
        recording.sample(T + 6, 1, split["light"])
        recording.sample(T + 9, 2, split["medium"])
        recording.round()
        split.map_into(recording, 1, "parent", T)
        recording.fork(2, 1, T + 2)
        calls.map_into(recording, 2, "child", T + 4)
        recording.exit(2, T + 7)
        recording.fork(2, 1, T + 8)
        recording.round()
        assert counts("comm,sym", "-i", recording.write()) == {
            ("parent", "heavy"): 2,
            ("child", "outer"): 1,
            ("parent", "light"): 1,
            ("parent", "medium"): 1,
        }

    def test_a_mapping_inside_another_splits_it(self):
        recording = Recording()
        recording.event()
        recording.mmap(1, 0x1000, 0x3000, "[outer]", T)
        recording.mmap(1, 0x2000, 0x1000, "[inner]", T + 2)
        for time, address in [(1, 0x2001), (3, 0x1002), (3, 0x2003), (3, 0x3004), (3, 0x4000)]:
            recording.sample(T + time, 1, address)
        assert set(counts("dso,sym", "-i", recording.write())) == {
            ("[outer]", "0x1001"),
            ("[outer]", "0x2"),
            ("[inner]", "0x3"),
            ("[outer]", "0x2004"),
            ("[unknown]", "0x4000"),
        }

    def test_without_times_on_side_band_records_the_files_order_holds(self):
        recording = Recording()
        recording.event(flags=())
        for name in ("first", "second"):
            recording.comm(1, name)
            recording.sample(T)
        assert counts("comm", "-i", recording.write()) == {"first": 1, "second": 1}


class TestKernelSymbols:
    KALLSYMS = """\
ffffffff90000000 T _text
ffffffff90000100 T schedule
ffffffff90000200 t idle
ffffffff90000300 T _etext
ffffffffc0100010 t probe\t[snd_hda]
"""

    def write(self, release):
        recording = Recording()
        recording.event()
        recording.features[4] = recording.string(release)
        recording.kernel_mmap(KERNEL_TEXT, 0x300, "[kernel.kallsyms]_text", KERNEL_TEXT)
        recording.kernel_mmap(0xFFFFFFFFA0000000, 0x1000, "/lib/modules/snd-hda.ko.xz")
        recording.add_timed(17, recording.pack("QIHH", 0xFFFFFFFFB0000000, 64, 1, 0) + perfdata.padded("bpf_prog_1"))
        for address in (KERNEL_TEXT + 0x1FF, 0xFFFFFFFFA0000020, 0xFFFFFFFFB0000001):
            recording.sample(T, ip=address, mode=KERNEL)
        recording.write()

    @pytest.fixture
    def environment(self, proc_root):
        files = {"kallsyms": self.KALLSYMS, "modules": "snd_hda 4096 0 - Live 0xffffffffc0100000\n"}
        return {**proc_root(files), "PERF_BUILDID_DIR": "empty"}

    def test_they_are_moved_to_where_the_recorded_kernel_lay(self, environment):
        self.write(os.uname().release)
        assert set(counts("dso,sym", env=environment)) == {
            ("[kernel.kallsyms]", "schedule"),
            ("[snd_hda]", "probe"),
            ("bpf_prog_1", "bpf_prog_1"),
        }

    def test_script_finds_the_same(self, environment):
        self.write(os.uname().release)
        lines = words(prof("script", "-F", "ip,sym,symoff", env=environment).out)
        assert [line[1] for line in lines] == ["schedule+0xff", "probe+0x10", "bpf_prog_1+0x1"]

    def test_another_kernels_addresses_get_no_names(self, environment):
        self.write("2.6.32")
        done = prof("report", env=environment)
        assert "schedule" not in done.out and "probe" not in done.out and "not the one that runs here" in done.err


@pytest.mark.parametrize("flags", ["-pie", "-shared", "-pie -fcf-protection -Wl,-z,now,-z,ibtplt"])
def test_cxx_names_and_plt_stubs(tmp_path, flags):
    source = '#include <cstdio>\nnamespace n { template<class T> void f(T) { puts(""); } }\nint main() { n::f(1); }'
    run("g++", "-fPIC", "-Wl,--build-id", *flags.split(), "-x", "c++", "-", "-o", "app", input=source.encode())
    stubs = [line for line in run("objdump", "-d", "app").out.splitlines() if line.endswith("<puts@plt>:")]
    program, recording = Program(tmp_path / "app"), Recording()
    recording.event()
    program.map_into(recording, 1)
    recording.sample(T, 1, program["_ZN1n1fIiEEvT_"])
    recording.sample(T, 1, program.BASE + int(stubs[0].split()[0], 16))
    assert set(counts("sym", "-i", recording.write())) == {"n::f<int>", "puts@plt"}


def test_a_stripped_binary_is_named_from_its_debug_file(split, tmp_path):
    run("objcopy", "--only-keep-debug", split, "app.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", split, "app")
    recording = Recording()
    recording.event()
    split.map_into(recording, 1, path=str(tmp_path / "app"))
    recording.sample(T, 1, split["heavy"])
    assert counts("sym", "-i", recording.write()) == {"heavy": 1}


def test_a_fifo_in_a_recording_is_not_opened(split, tmp_path):
    os.mkfifo("fifo")
    recording = Recording()
    recording.event()
    split.map_into(recording, 1, path=str(tmp_path / "fifo"))
    recording.sample(T, 1, split["heavy"])
    assert (
        "no symbols for" in prof("report", "-i", recording.write(), env={"PERF_BUILDID_DIR": "empty"}, timeout=10).err
    )


def test_colour_and_the_pager_are_for_a_terminal(recording):
    with Terminal(PROF, "report", "--stdio", PAGER="sed s/^/paged:/") as terminal:
        assert terminal.wait() == 0 and "paged:  \033[31m  60.00%\033[m  app" in terminal.seen
    with Terminal(PROF, "--no-pager", "report", "--stdio", PAGER="false", NO_COLOR="1") as terminal:
        assert terminal.wait() == 0 and "heavy" in terminal.seen and "\033" not in terminal.seen
    assert "\033" not in prof("report", env={**os.environ, "PAGER": "false", "TERM": "xterm"}).out


@retried
def test_progress_is_for_a_terminal(large):
    script = f"{{ head -c 4500000 {large}.pipe; sleep 0.7; tail -c +4500001 {large}.pipe; }} | $PROF report -i - >out"
    with Terminal("sh", "-c", script, PROF=PROF) as terminal:
        assert terminal.wait() == 0 and "Reading: " in terminal.seen and terminal.seen.endswith("\r\033[K")
    assert not shell(script).err


def test_stats(recording):
    assert {(row["event"], row["type"]): row["count"] for row in table("report", "--stats")} == {
        (None, "TOTAL"): 16,
        (None, "COMM"): 2,
        (None, "FORK"): 1,
        (None, "SAMPLE"): 10,
        (None, "MMAP2"): 2,
        (None, "CGROUP"): 1,
        ("cpu-clock", "SAMPLE"): 10,
    }


@pytest.fixture(scope="module")
def large(scratch, split):
    """Several windows of records from four rings, with processes coming and going."""
    generator, recording = random.Random(1), Recording()
    recording.event(fields=USUAL | perfdata.CALLCHAIN)
    functions = [split[name] for name in ("heavy", "medium", "light", "descend", "main")] + [7, 8]
    for round in range(30):
        split.map_into(recording, 100 + round, f"app{round % 7}", T + round * SECOND)
        recording.exit(97 + round, T + round * SECOND)
        for cpu in range(4):
            for step in range(500):
                chain = generator.choices(functions, k=generator.randrange(1, 5))
                time, tid = T + round * SECOND + step * MS, 100 + max(0, round - generator.randrange(3))
                recording.sample(time, tid, chain[0], generator.randrange(1, 4), cpu=cpu, chain=chain)
        recording.round()
    recording.write(scratch / "large.data.pipe", pipe=True)
    return recording.write(scratch / "large.data")


@pytest.mark.threaded
@pytest.mark.parametrize(
    "command",
    ["report", "report -g fractal,2,callee -s pid,sym", "report --hierarchy -n -g none -s cpu,comm,sym", "script"],
)
def test_any_number_of_threads_gives_the_same_bytes(large, command):
    outputs = {prof(*command.split(), "-i", large, "--jobs", jobs).stdout for jobs in (1, 2, 16)}
    assert len(outputs) == 1 and b"heavy" in outputs.pop()


@pytest.mark.threaded
def test_every_sample_comes_once_and_in_order(large):
    lines = [(float(time[:-1]), cpu) for cpu, time in words(prof("script", "-i", large, "-F", "cpu,time").out)]
    assert len(lines) == 60000 and lines == sorted(set(lines))
    assert sum(counts("comm,sym", "-i", large).values()) == 60000
