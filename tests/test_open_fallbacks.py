"""What prof asks of each PMU driver, how it falls back when the driver refuses, and what it then advises."""

import pytest

from machines import AMD, APPLE, BIG_LITTLE, INTEL, INTEL_HYBRID, NO_PMU, Machine, cpus, pmu
from support import counts, needs_root, prof, stat

pytestmark = needs_root
SLOTS, RETIRING, BAD_SPEC = 0x400, 0x8000, 0x8100
CPU_CLOCK = (1, 0)


def get_event_names():
    return [name for name in prof("evlist").out.split() if name != "dummy"]


@pytest.mark.parametrize(
    ("files", "options", "precision", "exclude_guest"),
    [
        (INTEL, "", 2, 1),
        (INTEL, "--call-graph fp", 2, 1),
        (INTEL, "-g", 0, 1),
        (INTEL, "--raw-stacks", 0, 1),
        (INTEL_HYBRID, "-g", 0, 1),
        (INTEL, "-g -e cycles:pp", 2, 1),
        (INTEL, "-e cycles:k", 0, 0),
        (AMD, "", 0, 1),
        (AMD, "-e cycles:p", 1, 0),
        (AMD, "-e cycles:P", 2, 0),
        (AMD, "-e {cycles}:pp", 2, 0),
        (AMD, "-e cycles:Pu", 0, 1),
        (AMD, "-e ibs_op//", 0, 0),
        (APPLE, "-e cycles:k", 0, 1),
    ],
)
def test_precision_and_exclude_guest(fake_kernel, files, options, precision, exclude_guest):
    opened = Machine(files, fake_kernel).opened("record", *options.split(), "true")
    assert {(each.precise, each.exclude_guest) for each in opened} == {(precision, exclude_guest)}
    assert all((each.type, each.config) != CPU_CLOCK for each in opened)


def test_apple_pmu_counts_the_kernel_and_is_listed(fake_kernel):
    machine = Machine(APPLE, fake_kernel, FAKE_RUNNING=50)
    assert [(row["event"], row["count"]) for row in stat("-e", "cycles:k", "true", run=machine.prof)] == [
        ("cycles:k", 2000)
    ]
    assert "instructions" in machine.prof("list", "hw").out


@pytest.mark.parametrize(
    ("files", "options", "advice", "corrected_options"),
    [
        (AMD, "-e cycles:pH", "remove the modifier G or H", "-e cycles:p"),
        (AMD, "-e cycles:pu", "remove the modifiers u, k and h", "-e cycles:p"),
        (AMD, "-e cycles:ppp", "use the modifier P", "-e cycles:P"),
        (AMD, "-e instructions:p", "use the modifier P", "-e instructions:P"),
        (INTEL, "-e cycles:ppp", "use the modifier P", "-e cycles:P"),
        (INTEL, "-e cycles:pp -k realtime", "use -k monotonic", "-e cycles:pp -k monotonic"),
        (APPLE, "-e cycles:G", "remove the modifier G or H", "-e cycles"),
        (BIG_LITTLE, "-e cycles:I", "remove the modifier I", "-e cycles"),
        (BIG_LITTLE, "-e cycles:p -b", "leave out -b", "-e cycles:p"),
        (INTEL, "-e {cycles,instructions,branches}", "add :W", "-e {cycles,instructions,branches}:W"),
        (NO_PMU, "-e mem:0x1001/4:w", "multiple of its size", "-e mem:0x1000/4:w"),
        (NO_PMU, "-e mem:0x1000/4:r", "use rw", "-e mem:0x1000/4:rw"),
        (NO_PMU, "-e instructions:p", "Software events", "-e cpu-clock"),
        (NO_PMU, "-e cycles:G", "Software events", "-e cpu-clock"),
    ],
)
def test_typed_modifier_is_kept_and_the_advice_works(fake_kernel, files, options, advice, corrected_options):
    machine = Machine(files, fake_kernel, FAKE_GROUP=2)
    assert advice in machine.prof("record", *options.split(), "true", status=1).err
    machine.prof("record", *corrected_options.split(), "true")


def test_advice_is_omitted_where_it_cannot_help(fake_kernel):
    machine = Machine(INTEL, fake_kernel)
    assert "use 'prof stat'" in machine.prof("record", "-e", "msr/tsc/", "true", status=1).err
    assert "prof stat" not in machine.prof("record", "-e", "msr/tsc/u", "true", status=1).err
    grouped = machine.prof("record", "-e", "{cycles,msr/tsc/}", "true", status=1).err
    assert "use 'prof stat'" in grouped and ":W" not in grouped
    assert "max_stack=5000" in machine.prof("record", "--call-graph", "fp,5000", "true", status=1).err
    assert "period, freq" in machine.prof("stat", "-e", "cs/zzzzzz=1/", "true", status=2).err
    assert "cpu-clock" not in Machine(NO_PMU, fake_kernel).prof("record", "-b", "true", status=1).err


def test_ordinary_user_keeps_a_typed_kernel_modifier(as_nobody):
    for events in ("cpu-clock:uk", "{cpu-clock:u}:k"):
        assert "perf_event_paranoid=1" in as_nobody("record", "-e", events, "true", status=1).err
    assert "name a command" in as_nobody("stat", "-a", "-e", "cs:u", "true", status=1).err
    assert "name a command" not in as_nobody("stat", "-a", "-e", "cs:k", "true", status=1).err
    foreign = as_nobody("stat", "-e", "cs:k", "-p", 1, "true", status=1).err
    assert "Run as root" in foreign and "sysctl" not in foreign


def test_big_little_records_without_extended_types(fake_kernel, split):
    machine = Machine(BIG_LITTLE, fake_kernel, FAKE_NO_EXTENDED=1)
    opened = machine.opened("record", split, 0.1, 1)
    assert [(each.type, each.config, each.cpu) for each in opened] == [(0, 0, cpu) for cpu in range(8)]
    assert get_event_names() == ["armv8_cortex_a53/cycles/", "armv8_cortex_a72/cycles/"]
    assert list(counts("comm")) and prof("report").out.count("of event 'cycles'") == 1
    opened = machine.opened("stat", "-e", "armv8_cortex_a72/LLC-loads/", "true")
    assert [(each.type, each.config, each.cpu) for each in opened] == [(3, 2, cpu) for cpu in range(4, 8)]


def test_single_arm_pmu_is_named_without_extended_types(fake_kernel):
    files = cpus(2) | pmu("armv8_pmuv3_0", 8, cpus="0-1")
    machine = Machine(files, fake_kernel, FAKE_DRIVER="arm", FAKE_CORES="8:0-1", FAKE_NO_EXTENDED=1)
    opened = machine.opened("stat", "-e", "armv8_pmuv3_0/instructions/", "true")
    assert [(each.type, each.config, each.cpu) for each in opened] == [(0, 1, -1)]


@pytest.mark.parametrize(
    "settings", [{"FAKE_CORES": ""}, {"FAKE_CORES": "8:0-3"}, {"FAKE_NO_INTERRUPT": 9, "FAKE_NO_EXTENDED": 1}]
)
def test_hybrid_cpu_falls_back_to_one_cpu_clock_event(fake_kernel, settings):
    machine = Machine(BIG_LITTLE, fake_kernel, **settings)
    opened = machine.opened("record", "true")
    assert [(each.type, each.config, each.cpu) for each in opened] == [(*CPU_CLOCK, cpu) for cpu in range(8)]
    assert get_event_names() == ["cpu-clock"]
    assert "cpu-clock is sampled" in machine.prof("record", "-e", "cs,{cycles:u,faults},migrations", "true").err
    assert get_event_names() == ["cs", "cpu-clock:u", "faults", "migrations"]
    assert "a72/cycles/" in machine.prof("record", "-e", "armv8_cortex_a72/cycles/", "true", status=1).err


def test_cpu_clock_fallback_reports_the_lost_precision(fake_kernel):
    assert "without the modifier p" in Machine(NO_PMU, fake_kernel).prof("record", "-e", "cycles:upp", "true").err
    assert get_event_names() == ["cpu-clock:u"]


@pytest.mark.parametrize(
    ("events", "expected_groups"),
    [
        ("topdown-retiring", [[SLOTS, RETIRING]]),
        ("topdown-retiring,r1,topdown-bad-spec", [[SLOTS, RETIRING, BAD_SPEC], [1]]),
        ("topdown-retiring,r1,slots,topdown-bad-spec", [[1], [SLOTS, RETIRING, BAD_SPEC]]),
        ("cpu/event=0,umask=0x80/,r8100", [[SLOTS, RETIRING, BAD_SPEC]]),
        ("topdown-retiring:u,topdown-bad-spec", [[SLOTS, RETIRING], [SLOTS, BAD_SPEC]]),
        ("topdown-retiring,topdown-retiring", [[SLOTS, RETIRING], [SLOTS, RETIRING]]),
        ("{r1,topdown-retiring}:D", [[SLOTS, 1, RETIRING]]),
        ("{topdown-retiring,slots}", [[SLOTS, RETIRING]]),
        ("{slots,topdown-retiring}", [[SLOTS, RETIRING]]),
    ],
)
def test_topdown_events_get_a_slots_leader(fake_kernel, events, expected_groups):
    machine = Machine(INTEL, fake_kernel, FAKE_RUNNING=100)
    opened = machine.opened("stat", "-e", events, "true")
    leaders = [each for each in opened if each.group < 0]
    groups = [[each for each in opened if leader.fd in (each.fd, each.group)] for leader in leaders]
    assert [[each.config for each in group] for group in groups] == expected_groups
    assert all(len({each.exclude_kernel for each in group}) == 1 for group in groups)
    assert [each for each in opened if each.pinned] == (leaders if "}:D" in events else [])
    rows = stat("-e", events, "true", run=machine.prof)
    assert all(row["count"] >= 1000 for row in rows)
    assert [row["event"] for row in rows].count("slots") == events.count("slots")


def test_topdown_events_on_a_hybrid_cpu(fake_kernel):
    machine = Machine(INTEL_HYBRID, fake_kernel, FAKE_RUNNING=50)
    for events in ("topdown-retiring", "{topdown-retiring}"):
        opened = machine.opened("stat", "-e", events, "true")
        assert [(each.type, each.config, each.group >= 0) for each in opened] == [
            (4, SLOTS, False),
            (4, RETIRING, True),
            (10, 0xC2, False),
        ]
        rows = stat("-e", events, "true", run=machine.prof)
        assert [(row["event"], row["count"]) for row in rows] == [("topdown-retiring", 1000 + 195000)]
    assert "'prof stat'" in machine.prof("record", "-e", "topdown-retiring", "true", status=2).err
