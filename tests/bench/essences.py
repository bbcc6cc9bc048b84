"""What two outputs must have in common for a ratio between them to count."""

import csv
import gzip
import json
import operator
import re
from collections import Counter


def is_stub(name: str) -> bool:
    """perf names fewer PLT stubs, and calls some _init."""
    return "@plt" in name or name == "_init"


def hottest_rows(text: str) -> object:
    """The shares and names of rows from 1% up. perf cuts some commands short."""
    rows = re.findall(r"^ +([1-9]\d*\.\d\d%(?: +\d+\.\d\d%)?) .* \[[.k]\] ([A-Za-z_]\S*)$", text, re.M)
    return sorted(row for row in rows if not is_stub(row[1]))


class UnwoundRows:
    """Rows from 1% up. perf stops early in some stacks, so a caller's share may be a little lower there."""

    def __init__(self, text: str) -> None:
        rows = re.findall(r"(?m)^ +([\d.]+)% +([\d.]+)% .* (\S+) +\[[.k]\] ([A-Za-z_]\S*)$", text)
        self.shares = {(dso, name, own): float(total) for total, own, dso, name in reversed(rows)}
        self.hottest = {row for row, total in self.shares.items() if total >= 1 and not is_stub(row[1])}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, UnwoundRows) or not self.hottest:
            return False
        return all(
            abs(self.shares.get(row, 0) - other.shares.get(row, 0)) < 0.1 for row in self.hottest | other.hottest
        )


def sample_lines(text: str) -> object:
    """Every line, less the names of its addresses. perf names fewer PLT stubs."""
    return re.sub(r"(?m)^(\t *\w+) .*| \S+ \(\S+\)$", r"\1", text)


def hottest_lines(text: str) -> object:
    return sorted(re.findall(r"^ +([1-9]\d*\.\d\d%|0\.[3-9]\d%) +(\S+:[1-9]\d*)", text, re.M))


class FrameAddresses:
    """Each sample's frames, inlined ones too. perf stops early in one stack in a thousand, so a few may differ."""

    def __init__(self, text: str) -> None:
        self.stacks = [re.findall(r"(?m)^\t *(\w{1,15}) ", sample) for sample in text.split("\n\n")]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, FrameAddresses) or len(other.stacks) != len(self.stacks):
            return False
        return int(sum(map(operator.ne, self.stacks, other.stacks))) < len(self.stacks) / 200


def nr_samples(text: str) -> object:
    return re.findall(r"Event count \(approx.\): (\d+)|^ +SAMPLE events: +(\d+)", text, re.M)[:1]


def switch_times(text: str) -> object:
    """perf 6.1's values are wrong, so only the lines' times are compared."""
    return re.findall(r"\d+\.\d{6}", text)


def total_runtime(text: str) -> object:
    """perf 6.1's delays are wrong, and it drops tasks that it never saw switch, so only the busiest is compared."""
    return max(map(float, re.findall(r"^  (?!TOTAL).*\| +([\d.]+) ms \|", text, re.M)))


def changes(text: str) -> object:
    return sorted(re.findall(r"(?m)^ +([1-9]\d*\.\d\d%) +([-+]\d+\.\d\d%).* \[[.k]\] ([A-Za-z_]\S*)$", text))


def build_ids(text: str) -> object:
    return sorted(re.findall(r"(?m)^(\w{40}) /", text))


def event_names(text: str) -> object:
    return sorted(re.findall(r"sched:\w+", text))


def host_facts(text: str) -> object:
    return re.findall(r"(?m)^# (?:hostname|os release|arch|nrcpus online) : .*", text)


def hot_instructions(text: str) -> object:
    return re.findall(r"(?m)^ +([1-9]\d*\.\d\d) +:[ >]+(\w+):", text)


def total_period(text: str) -> object:
    """Of a table as text, JSON or CSV."""
    if text.startswith("#"):
        return int(re.findall(r"approx.\): (\d+)", text)[0])
    rows = json.loads(text) if text.startswith("[") else csv.DictReader(text.splitlines())
    return sum(int(row["period"]) for row in rows)


def nr_switches(text: str) -> object:
    """To the nearest percent: perf's timehist has a line for each, and a trace a span for each but idle's."""
    if text.startswith("{"):
        count = sum(event["ph"] == "X" and event["name"] == "Running" for event in json.loads(text)["traceEvents"])
    else:
        count = len(re.findall(r"(?m)^ *\d+\.\d{6} \[\d+\]  (?!<idle>)", text))
    return Roughly(count)


class Roughly:
    def __init__(self, number: float) -> None:
        self.number = number

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Roughly) and 0 <= abs(other.number - self.number) < self.number / 100


def frame_counts(folded: str) -> Counter[str]:
    """In how many samples each function is the innermost."""
    counts: Counter[str] = Counter()
    for stack, _, count in (line.rpartition(" ") for line in folded.splitlines()):
        counts[stack.rpartition(";")[2]] += int(count)
    return counts


def protobuf_fields(data: bytes) -> list[tuple[int, int | bytes]]:
    fields: list[tuple[int, int | bytes]] = []
    at = 0
    while at < len(data):
        tag, at = varint(data, at)
        number, at = varint(data, at)
        fields.append((tag >> 3, data[at : at + number] if tag & 7 else number))
        at += number if tag & 7 else 0
    return fields


def varint(data: bytes, at: int) -> tuple[int, int]:
    end = next(index for index in range(at, len(data)) if data[index] < 0x80) + 1
    return sum((byte & 0x7F) << 7 * place for place, byte in enumerate(data[at:end])), end


def nr_stacks(text: str) -> object:
    """The samples in script's text, folded stacks, a flame graph's page, a pprof profile or samply's."""
    if text.startswith("\x1f\x8b"):
        samples = (part for tag, part in protobuf_fields(gzip.decompress(text.encode("latin-1"))) if tag == 2)
        values = (dict(protobuf_fields(sample))[2] for sample in samples if isinstance(sample, bytes))
        return sum(varint(packed, 0)[0] for packed in values if isinstance(packed, bytes))
    if text.startswith("{"):
        return sum(thread["samples"]["length"] for thread in json.loads(text)["threads"])
    if 'type="application/json">' in text:
        return sum(json.loads(text.split('type="application/json">')[1].split("</script>")[0])["ends"][4::6])
    return text.count("\n\n") or frame_counts(text).total()
