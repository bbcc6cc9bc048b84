"""The syntax of -e, on this machine beside perf and on made-up ones."""

import json
import re

import pytest

from machines import AMD, ARM_SERVER, INTEL_HYBRID, Machine
from support import counts, needs_perf, needs_root, nr_records, prof, run, stat, table

pytestmark = needs_root
COMPARED = (
    "type|config|exclude_(?:user|kernel|hv|idle|host|guest)|pinned|exclusive|precise_ip|inherit|bp_type|config[12] }"
)


@pytest.fixture
def amd(fake_kernel):
    return Machine(AMD, fake_kernel)


@pytest.fixture
def hybrid(fake_kernel):
    return Machine(INTEL_HYBRID, fake_kernel)


@needs_perf
@pytest.mark.parametrize(
    "options",
    [
        *(f"-e cpu-clock:{letters}" for letters in ("u", "k", "uk", "h", "G", "H", "kp", "I", "D", "e")),
        "-e {cpu-clock,faults:u}:k",
        "-e {cpu-clock,faults}:S",
        "-e faults/period=7/u,cpu-clock/freq=99,no-inherit/",
        "-e software/config=2,name=mine/",
        "-e mem:0x1000:x,mem:0x2000/8:w,mem:4096",
        "-e sched:sched_wak*",
        "-e faults -d -W -s --phys-data --switch-events -i --all-user",
    ],
)
def test_attributes_are_perfs(options):
    def attributes(tool):
        tool("record", "-o", "perf.data", *options.split(), "true")
        lines = [
            line for line in run("perf", "evlist", "-v", "-i", "perf.data").out.splitlines() if "dummy" not in line
        ]
        more = "|sample_freq }|freq|inherit_stat|context_switch|mmap_data"
        return [
            (re.findall(rf" ({COMPARED}{more}): (\w+)", line), re.findall(r"READ|GROUP|\w*ADDR|DATA_SRC|WEIGHT", line))
            for line in lines
        ]

    assert sorted(attributes(prof)) == sorted(attributes(lambda *arguments: run("perf", *arguments)))


@needs_perf
@pytest.mark.parametrize(
    "event",
    ["instructions:u", "r1a8", "L1-dcache-load-misses", "LLC-stores", "dTLB-prefetch-miss", "l1i", "branch-loads"],
)
def test_hardware_attributes_are_perfs(amd, event):
    theirs = dict(
        re.findall(r"(?m)^  (\w+) +(\w+)$", run("perf", "stat", "-vv", "-e", event, "true").err.split("sys_perf")[0])
    )
    (ours,) = amd.opened("stat", "-e", event, "true")
    for field in ("type", "config", "exclude_kernel", "exclude_guest", "inherit", "enable_on_exec"):
        assert getattr(ours, field) == int(theirs.get(field, "0"), 0), field


def test_terms_follow_the_formats(amd):
    split, raw = amd.opened("stat", "-e", "cpu/event=0x1c0, umask=2,inv,cmask=3/k, cpu/r1234/", "true")
    assert (split.type, split.config, split.exclude_user, raw.config) == (4, 0x1_0380_02C0, 1, 0x1234)
    assert [row["event"] for row in stat("-e", "cpu/event=1,name='a,b/c'/", "true", run=amd.prof)] == ["a,b/c"]


def test_an_uncore_event_is_opened_on_its_own_cpus(amd):
    opened = amd.opened("stat", "-e", "amd_l3/slice,umask=7/", "true")
    assert [(each.type, each.config, each.tid, each.cpu) for each in opened] == [(12, 0x704, -1, 0), (12, 0x704, -1, 4)]


def test_offline_cpus_are_skipped(amd):
    assert [each.cpu for each in amd.opened("record", "true")] == [0, 1, 2, 3, 4, 6, 7]


def test_groups(amd, fake_kernel):
    leader, member, alone = amd.opened("stat", "-e", "{cycles,instructions}:uD,branches", "true")
    assert (leader.group, member.group, alone.group) == (-1, leader.fd, -1)
    assert (leader.disabled, member.disabled, leader.pinned, member.pinned, member.exclude_kernel) == (1, 0, 1, 0, 1)
    small = Machine(AMD, fake_kernel, FAKE_GROUP=2)
    assert ":W" in small.prof("stat", "-e", "{r1,r2,r3}", "true", status=1).err
    weak = small.opened("stat", "-e", "{r1,r2,r3}:W", "true")
    assert [(each.group >= 0, each.enable_on_exec) for each in weak] == [(False, 1), (True, 0), (False, 1)]


def test_branches(amd):
    assert {each.branches for each in amd.opened("record", "-N", "-D", 5000, "-j", "any_call,u", "true")} == {0b10001}
    assert {each.branches for each in amd.opened("record", "-N", "-D", 5000, "-b", "true")} == {0b1000}
    assert "any_call" in prof("record", "-j", "anycall", "true", status=2).err


def test_a_hybrid_machine_has_each_event_on_each_kind_of_core(hybrid):
    opened = hybrid.opened("record", "-e", "{cycles,instructions}", "true")
    assert {(each.cpu // 4, each.config) for each in opened} == {
        (0, 4 << 32),
        (0, 4 << 32 | 1),
        (1, 10 << 32),
        (1, 10 << 32 | 1),
    }
    assert len(opened) == 16 and all((each.group >= 0) == (each.config & 1) for each in opened)
    assert prof("evlist").out.split()[:3] == ["cpu_core/cycles/", "cpu_core/instructions/", "cpu_atom/cycles/"]
    opened = hybrid.opened("stat", "-e", "r3c,mem-loads,cpu_atom/LLC-loads/,cs", "true")
    expected = [(4, 0x3C, 0), (10, 0x3C, 0), (10, 0x5D0, 3), (4, 0x1CD, 3), (3, 10 << 32 | 2, 0), (1, 3, 0)]
    assert sorted((each.type, each.config, each.config1) for each in opened) == sorted(expected)


def test_time_on_the_other_kind_of_core_does_not_scale_a_count(fake_kernel):
    rows = stat("-e", "cycles,instructions", "true", run=Machine(INTEL_HYBRID, fake_kernel, FAKE_RUNNING=50).prof)
    assert [(row["event"], row["count"], row["pcnt-running"]) for row in rows] == [
        ("cycles", 2000, 100),
        ("instructions", 4000, 100),
    ]
    assert rows[1]["metric-value"] == 2


def test_like_uncore_pmus_make_one_row_in_their_unit(fake_kernel):
    (row,) = stat("-a", "-e", "imc/cas_read/", "true", run=Machine(INTEL_HYBRID, fake_kernel, FAKE_RUNNING=100).prof)
    assert (row["count"], row["unit"]) == (5000, "MiB")


def test_vendor_names_come_from_libpfm(fake_kernel):
    machine = Machine(AMD, fake_kernel, LIBPFM_FORCE_PMU="skl")
    if not machine.prof("list", "vendor").out:
        pytest.skip("libpfm4 has no Skylake here")
    first, second = machine.opened("stat", "-e", "br_misp_retired.conditional:u,skl::UOPS_ISSUED:ANY:c=1", "true")
    assert (first.type, first.config & 0xFFFF, first.exclude_kernel, second.config & 0xFF00FFFF) == (
        4,
        0x1C5,
        1,
        0x100010E,
    )
    assert (
        "'br_misp_retired.conditional'"
        in machine.prof("stat", "-e", "br_misp_retired.conditionl", "true", status=2).err
    )


@pytest.mark.threaded
def test_each_node_of_a_large_machine_has_a_thread(fake_kernel, split):
    machine = Machine(ARM_SERVER, fake_kernel)
    opened = machine.opened("record", "-m", 1, "-F", 20, "-d", "-e", "br_retired/long/", split, 0.2, 1)
    assert [(each.type, each.config, each.config1, each.cpu) for each in opened] == [
        (8, 0x21, 1, n) for n in range(512)
    ]
    expected = {f"prof-node{node}": list(range(128 * node, 128 * node + 128)) for node in range(4)}
    assert machine.bindings() == expected and nr_records("SAMPLE")
    assert "384-511" in prof("report", "--header-only", "-I").out and "PHYS_ADDR" in prof("evlist", "-v").out
    assert "PerfTop" in machine.prof("top", "-m", 1, "-F", 20, split, 0.1, 1).out and machine.bindings() == expected
    rows = stat("-a", "--per-node", "-e", "cycles", "true", run=machine.prof)
    assert [(row["node"], row["aggregate-number"]) for row in rows] == [(f"N{node}", 128) for node in range(4)]


def test_an_old_kernel(fake_kernel, split):
    machine = Machine(AMD, fake_kernel, FAKE_OLD=1)
    done = machine.prof("record", "-g", "-W", "--all-cgroups", "-e", "cycles,faults", split, 0.2, 1)
    assert "cgroups in samples need Linux 5.7" in done.err and "heavy" in counts("sym")
    assert "WEIGHT" in prof("evlist", "-v").out and "Linux 5.12" in machine.prof("doctor").out


@pytest.mark.parametrize(
    ("events", "column", "message"),
    [
        ("cs,cylces:u", 3, "Did you mean 'cycles'?"),
        ("cycles:ux", 8, "modifiers"),
        ("{cycles,cs", 10, "expected a ',' or a '}'"),
        ("{}", 1, "expected the name"),
        ("cpu/event=1,umsk=2/", 12, "Did you mean 'umask'?"),
        ("cpu/umask=0x100/", 4, "at most 255"),
        ("cpu/event=1", 11, "expected a '/'"),
        ("cpo/event=1/", 0, "Did you mean 'cpu'?"),
        ("amd_l3/slice/", 12, "needs umask="),
        ("faults/period=x/", 7, "needs a number"),
        ("mem:0xg", 4, "not an address"),
    ],
)
def test_an_error_points_at_the_mistake(amd, events, column, message):
    lines = amd.prof("stat", "-e", events, "true", status=2).err.splitlines()
    assert message in lines[0] and lines[1:3] == [f"    {events}", " " * (4 + column) + "^"]


def test_a_mistyped_tracepoint():
    assert "'sched:sched_switch'" in prof("stat", "-e", "sched:sched_swich", "true", status=2).err


def test_a_filter_is_for_the_last_events():
    write = "syscalls:sys_enter_write"
    rows = stat("-e", write, "-e", write, "--filter", "count == 3", "sh", "-c", "echo ab; echo abc; echo cd")
    assert [row["count"] for row in rows] == [3, 2]
    assert "refuses the filter" in prof("record", "-e", write, "--filter", "no ==", "true", status=2).err
    assert "is for tracepoints" in prof("stat", "-e", "cs", "--filter", "a", "true", status=2).err


def test_list(hybrid):
    assert re.search(r"context-switches OR cs +\[Software event\]", prof("list", "sw").out)
    assert (
        "sched:sched_switch" in prof("list", "sched:*_sw*").out.split() and "cpu-clock" not in prof("list", "sched").out
    )
    rows = json.loads(hybrid.prof("list", "-j", "mem-loads").out)
    assert [(row["EventName"], row["Encoding"][:10]) for row in rows] == [
        ("cpu_atom/mem-loads/", "event=0xd0"),
        ("cpu_core/mem-loads/", "event=0xcd"),
    ]


def test_whatever_is_listed_can_be_counted():
    names = [row["EventName"] for row in table("list", "hw", "sw", "cache", "tool")]
    assert len(names) > 10
    assert "<not supported>" not in prof("stat", "-e", ",".join(names), "true").err
