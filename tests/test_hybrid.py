"""On a hybrid CPU, one logical event has one total in every view."""

import gzip
import os
import re
from pathlib import Path

import pytest

from machines import ARM_PMUS, BIG_LITTLE, INTEL, INTEL_HYBRID, INTEL_PMUS, Machine, create_hybrid
from perfdata import CALLCHAIN, CONTEXT_USER, SECOND, USUAL, Recording
from support import PROF, TOP, compile_preload, counts, needs_root, prof, run, stat, table, words

CORE, ATOM = 4, 10
CYCLES = [(0, CORE << 32), (0, ATOM << 32)]
# The names and (type, config) of two instances, and the name of their logical event.
SPELLINGS = [
    (["cpu_core/cycles/", "cpu_atom/cycles/"], CYCLES, "cycles"),
    (["cpu_core/cycles:ppp/", "cpu_atom/cycles:ppp/"], CYCLES, "cycles:ppp"),
    (["cpu_core/cycles/Pu", "cpu_atom/cycles/Pu"], CYCLES, "cycles:Pu"),
    (["cpu_core/cycles/", "cpu_atom/cpu-cycles,period=7/"], CYCLES, "cycles"),
    (["cycles", "cycles"], CYCLES, "cycles"),
    (["apple_icestorm_pmu/cycles/", "apple_firestorm_pmu/cycles/"], [(8, 2), (9, 2)], "cycles"),
    (["armv8_cortex_a53/br_retired/", "armv8_cortex_a72/br_retired/"], [(8, 0x21), (9, 0x21)], "br_retired"),
    (
        ["cpu_core/mem-loads,ldlat=3/P", "cpu_atom/mem-loads,ldlat=3/P"],
        [(4, 0x1CD), (10, 0x5D0)],
        "mem-loads/ldlat=3/P",
    ),
    (["cpu_core/event=0x3c/", "cpu_atom/event=0x3c/"], [(4, 0x3C), (10, 0x3C)], "cpu/event=0x3c/"),
]


def create_recording(program, names, codes):
    """Event N has 3 ** (N + 1) samples in `leaf` and one in `outer`, each with a period of 1000."""
    recording = Recording()
    for name, (type, config) in zip(names, codes, strict=True):
        recording.event(name, USUAL | CALLCHAIN, type=type, config=config)
    program.map_into(recording, 1)
    for index, event in enumerate(recording.events):
        for function in ["leaf"] * 3 ** (index + 1) + ["outer"]:
            chain = [CONTEXT_USER, program[function], program["main"] + 8]
            recording.sample(SECOND + len(recording.records), 1, chain[1], 1000, event, chain=chain)
    return recording


def get_event_totals(*arguments):
    return [(row["event"], row["sample"]) for row in table("report", "-s", "comm", "--no-children", *arguments)]


def get_folded_total(*arguments):
    return sum(int(line.split()[-1]) for line in prof("export", "--format", "folded", *arguments).out.splitlines())


@pytest.mark.parametrize("is_pipe", [False, True])
@pytest.mark.parametrize(("names", "codes", "logical_name"), SPELLINGS)
def test_every_view_adds_up_the_core_types(calls, names, codes, logical_name, is_pipe):
    create_recording(calls, names, codes).write(pipe=is_pipe)
    assert get_event_totals() == [(logical_name, 14)] and counts("sym") == {"leaf": 12, "outer": 2}
    assert words(prof("script", "-F", "event").out) == [[f"{logical_name}:"]] * 14
    assert [(row["event"], row["count"]) for row in table("report", "--stats") if row["event"]] == [(logical_name, 14)]
    assert sum(row["sample"] for row in table("annotate", "leaf")) == 12
    assert get_folded_total() == get_folded_total("-e", logical_name) == 14
    assert "-e takes" not in prof("flamegraph", "-o", "out.svg").err
    assert re.search(r"all\b[^<]*\b14 samples", Path("out.svg").read_text())
    assert prof("evlist").out.split() == names


@pytest.mark.parametrize(
    ("selector", "expected"),
    [("cycles", 14), ("cpu-cycles", 14), ("cycles:u", 14), ("cpu_core/cycles/", 4), ("cpu_atom/cycles/u", 10)],
)
def test_event_selector_takes_a_logical_event_or_one_instance(calls, selector, expected):
    create_recording(calls, ["cpu_core/cycles/u", "cpu_atom/cycles/u"], CYCLES).write()
    assert get_folded_total("-e", selector) == expected
    assert "has samples of: cycles:u" in prof("export", "--format", "folded", "-e", "cycles:k", status=1).err


def test_hybrid_recording_is_compared_with_and_added_to_a_plain_one(calls):
    create_recording(calls, *SPELLINGS[1][:2]).write("hybrid.data")
    create_recording(calls, ["cycles"], [(0, 0)]).write("plain.data")
    create_recording(calls, ["cycles"], [(0, 0)]).write()
    for paths, expected in [(("plain.data", "hybrid.data"), 12000), (("hybrid.data", "plain.data"), 3000)]:
        rows = table("diff", "-s", "sym", *paths)
        assert [row["period"] for row in rows if row["symbol"] == "leaf"] == [expected]
    assert get_folded_total("plain.data", "hybrid.data") == 18
    prof("export", "--format", "pprof", "-o", "out.pb.gz", "plain.data", "hybrid.data")
    assert b"cpu_core" not in gzip.decompress(Path("out.pb.gz").read_bytes())


def test_no_hybrid_merge_keeps_a_table_for_each_core_type(calls):
    names, codes, _ = SPELLINGS[0]
    create_recording(calls, names, codes).write()
    assert get_event_totals("--no-hybrid-merge") == [(names[0], 4), (names[1], 10)]
    assert prof("script", "-F", "event", "--no-hybrid-merge").out.count(names[1]) == 10
    assert {row["event"] for row in table("diff", "--no-hybrid-merge", "perf.data", "perf.data")} == set(names)
    assert {row["event"] for row in table("annotate", "--no-hybrid-merge", "leaf")} == set(names)


@pytest.mark.parametrize(
    ("names", "codes"),
    [
        (["big", "little"], CYCLES),
        (["cpu_core/cycles/", "cpu_atom/instructions/"], [(0, CORE << 32), (0, ATOM << 32 | 1)]),
        (["cpu_core/cycles/", "cpu_core/cycles/"], [(0, CORE << 32)] * 2),
        (["cpu_core/mem-loads,ldlat=3/", "cpu_atom/mem-loads,ldlat=90/"], [(4, 0x1CD), (10, 0x5D0)]),
        (["ibs_op//", "ibs_fetch//"], [(11, 0), (12, 0)]),
    ],
)
def test_different_events_stay_separate(calls, names, codes):
    create_recording(calls, names, codes).write()
    assert get_event_totals() == [(names[0], 4), (names[1], 10)]


def test_repeated_event_is_not_doubled(calls):
    create_recording(calls, SPELLINGS[0][0] * 2, CYCLES * 2).write()
    assert get_event_totals() == [("cycles", 4 + 10), ("cycles", 28 + 82)]


def test_groups_of_both_core_types_make_one_table(calls):
    names = ["cpu_core/cycles/", "faults", "cpu_atom/cycles/", "faults"]
    recording = create_recording(calls, names, [CYCLES[0], (1, 2), CYCLES[1], (1, 2)])
    groups = [recording.string("{anon_group}") + recording.pack("II", leader, 2) for leader in (0, 2)]
    recording.features[17] = recording.pack("I", 2) + b"".join(groups)
    recording.write()
    assert get_event_totals() == [("cycles", 4 + 28), ("faults", 10 + 82)]
    assert re.findall("of events '(.*)'", prof("report").out) == ["anon group { cycles, faults }"]


def test_public_hybrid_recording():
    path = TOP.parent / "shared/corpus/quipper-hybrid_topology.data"
    if not path.exists():
        pytest.skip("there is no corpus beside the project")
    assert {name for name, _ in get_event_totals("-f", "-i", path)} == {"cycles:ppp"}
    assert get_folded_total("-f", "-e", "cycles", path) == 7


@pytest.fixture
def count_on_both_cpus(fake_kernel, split):
    """Runs stat on a workload that uses CPU 0, then CPU 1. Each is a core type whose events count nanoseconds."""
    if not {0, 1} <= os.sched_getaffinity(0):
        pytest.skip("it needs CPUs 0 and 1")

    def get_rows(events, *options, driver="intel", **settings):
        files = create_hybrid(driver, 2, *(INTEL_PMUS if driver == "intel" else ARM_PMUS))
        script = f"taskset -c 0 {split} 0.05 1; taskset -c 1 {split} 0.05 1"
        machine = Machine(files, fake_kernel, **settings)
        clock, *rows = stat("-e", f"task-clock,{events}", *options, "sh", "-c", script, run=machine.prof)
        return clock["count"] * 1e6, rows

    return get_rows


@needs_root
@pytest.mark.parametrize(
    ("events", "settings"),
    [
        ("cycles", {}),
        ("cpu_core/cycles/,cpu_atom/cycles/", {}),
        ("cpu_atom/cycles/,cpu_core/cpu-cycles/", {}),
        ("{cpu_core/cycles/,cpu_atom/cycles/}", {}),
        ("cycles", {"driver": "arm"}),
        ("cycles", {"driver": "arm", "FAKE_NO_EXTENDED": 1}),
    ],
)
def test_stat_gives_one_total_for_any_spelling(count_on_both_cpus, events, settings):
    nanoseconds, (row,) = count_on_both_cpus(events, **settings)
    assert (row["event"], row["metric-unit"], row["pcnt-running"]) == ("cycles", "GHz", 100)
    assert (row["count"], row["metric-value"]) == pytest.approx((nanoseconds, 1), rel=0.02)


@needs_root
@pytest.mark.parametrize(
    ("events", "options"), [("cycles", ["--no-hybrid-merge"]), ("cpu_core/cycles/,cpu_atom/cycles/u", [])]
)
def test_stat_does_not_scale_up_one_core_type(count_on_both_cpus, events, options):
    nanoseconds, rows = count_on_both_cpus(events, *options)
    assert [row["event"][:16] for row in rows] == ["cpu_core/cycles/", "cpu_atom/cycles/"]
    assert sum(row["count"] for row in rows) == pytest.approx(nanoseconds, rel=0.02)
    assert [row["metric-value"] for row in rows] == pytest.approx([1, 1], rel=0.02)


@needs_root
def test_stat_divides_by_the_same_core_type(count_on_both_cpus):
    _, (cycles, instructions) = count_on_both_cpus("cycles,cpu_atom/instructions/")
    assert instructions["count"] < cycles["count"] and instructions["metric-unit"] == "insn per cycle"
    assert instructions["metric-value"] == pytest.approx(1, rel=0.02)


@needs_root
def test_stat_names_the_core_type_that_lacks_an_event(count_on_both_cpus):
    nanoseconds, rows = count_on_both_cpus("{LLC-loads,cpu-clock}", FAKE_NO_CACHE=ATOM)
    core, clock, atom = rows
    assert (core["event"], atom["event"], atom["count"]) == (
        "cpu_core/LLC-loads/",
        "cpu_atom/LLC-loads/",
        "<not supported>",
    )
    assert core["count"] < nanoseconds == pytest.approx(clock["count"] * 1e6, rel=0.02)


@needs_root
def test_system_wide_frequency_of_one_core_type(count_on_both_cpus):
    _, (row,) = count_on_both_cpus("cpu_atom/cycles/", "-a")
    assert row["metric-value"] == pytest.approx(1, rel=0.02)


@needs_root
@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ("{mem-loads,instructions}", [[0x1CD, CORE << 32 | 1], [0x5D0, ATOM << 32 | 1]]),
        ("{cpu_atom/cycles/,cs}", [[ATOM << 32, 3]]),
        ("{cpu_core/cycles/,instructions}", [[CORE << 32, CORE << 32 | 1], [ATOM << 32 | 1]]),
    ],
)
def test_group_is_split_by_core_type(fake_kernel, events, expected):
    opened = Machine(INTEL_HYBRID, fake_kernel).opened("stat", "-e", events, "true")
    leaders = [each.fd for each in opened if each.group < 0]
    assert [[each.config for each in opened if fd in (each.fd, each.group)] for fd in leaders] == expected


@needs_root
def test_live_views_have_one_event(fake_kernel, split):
    machine = Machine(create_hybrid("intel", 2, *INTEL_PMUS), fake_kernel)
    text = machine.prof("top", split, 0.2, 1).out
    assert "Hz cycles]" in text and "heavy" in text and "cpu_core" not in text and "cpu_atom" not in text
    assert "-e takes" not in machine.prof("flamegraph", split, 0.1, 1).err


@needs_root
@pytest.mark.parametrize("options", ["-g", "-g -m 256", "-g -e {cycles,cpu-clock}"])
def test_stack_copy_is_as_large_as_with_one_core_type(fake_kernel, options):
    sizes = []
    for files in (INTEL, create_hybrid("intel", 2, *INTEL_PMUS)):
        Machine(files, fake_kernel).prof("record", "--raw-stacks", "-F", 4000, *options.split(), "true")
        sizes.append(set(re.findall(r"sample_stack_user: (\d+)", prof("evlist", "-v").out)))
    assert len(sizes[0]) == 1 and sizes[0] == sizes[1]


@needs_root
def test_cpu_clock_fallback_covers_the_backup_events(fake_kernel, split):
    """Without CAP_SYS_NICE, each event with a call chain has a backup event."""
    machine = Machine(BIG_LITTLE, fake_kernel, FAKE_CORES="")
    command = [PROF, "record", "-g", "-e", "cycles", split, 0.1, 1]
    done = run("setpriv", "--bounding-set=-sys_nice", *command, env=machine.environment)
    assert done.err.count("cpu-clock is sampled") == 1 and {name for name, _ in get_event_totals()} == {"cpu-clock"}
    assert {counter.cpu for counter in machine.list_opened()} == set(range(8)) and len(machine.list_opened()) == 16


@needs_root
def test_vendor_event_is_opened_on_each_core_type(fake_kernel):
    # dlopen() takes a loaded library by its soname, even before the RPATH of a cross build.
    library = compile_preload("libpfm.so.4", "fake-libpfm.c", "-Wl,-soname,libpfm.so.4")
    machine = Machine(INTEL_HYBRID, fake_kernel, FAKE_RUNNING=50, LD_PRELOAD=f"{fake_kernel}:{library}")
    rows = stat("-e", "inst_retired.any", "true", run=machine.prof)
    assert [(each.type, each.config) for each in machine.list_opened()] == [(CORE, 0xC0), (ATOM, 0xC1)]
    assert [(row["event"], row["count"]) for row in rows] == [("inst_retired.any", 193000 + 194000)]


@needs_root
def test_control_command_takes_the_logical_name(fake_kernel):
    os.mkfifo("control")
    script = "echo enable cycles > control; echo disable missing > control; echo stop > control; exec sleep 60"
    machine = Machine(INTEL_HYBRID, fake_kernel)
    done = machine.prof("stat", "-e", "cycles", "-D", -1, "--control", "fifo:control", "sh", "-c", script, status=None)
    assert re.findall("there is no event '(.*)'", done.err) == ["missing"]
