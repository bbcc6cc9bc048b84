"""Writes recordings whose right answers are known: any form, byte order and size of long."""

import struct
import subprocess

IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCH_STACK = (1 << n for n in range(12))
REGS_USER, STACK_USER = 1 << 12, 1 << 13
IDENTIFIER, PHYS_ADDR, CGROUP, WEIGHT_STRUCT = 1 << 16, 1 << 19, 1 << 21, 1 << 24
USUAL = IP | TID | TIME | CPU | PERIOD | IDENTIFIER

KERNEL, USER, GUEST_KERNEL, GUEST_USER = 1, 2, 4, 5
CONTEXT_KERNEL, CONTEXT_USER, CONTEXT_DEFERRED = (2**64 - n for n in (128, 512, 640))
SAMPLE_ID_ALL, DEFER_CALLCHAIN = 18, 38
FORMAT_ID, FORMAT_GROUP = 4, 8

MS = 1_000_000
PAGE_HEADER = b"\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
SECOND = 1000 * MS


def padded(text, unit=8):
    data = text if isinstance(text, bytes) else text.encode()
    return data + bytes(unit - len(data) % unit)


class Event:
    def __init__(self, name, identifier, fields, type=1, config=0, flags=(SAMPLE_ID_ALL,), read_format=0, registers=0):
        self.name, self.id, self.fields, self.registers = name, identifier, fields, registers
        self.type, self.config, self.flags, self.read_format = type, config, flags, read_format


class Recording:
    def __init__(self, order="<", attr_size=128, long_size=8):
        self.order, self.attr_size, self.long_size = order, attr_size, long_size
        self.events, self.records, self.formats, self.features = [], [], [], {}

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def bit_fields(self, *fields):
        """Each field is (first bit, width, value), laid out as the writer's compiler would."""
        word = sum(value << (bit if self.order == "<" else 64 - bit - width) for bit, width, value in fields)
        return self.pack("Q", word)

    def string(self, text):
        return self.pack("I", len(padded(text, 64))) + padded(text, 64)

    def event(self, name="cpu-clock", fields=USUAL, **attributes):
        self.events.append(Event(name, 100 + len(self.events), fields, **attributes))
        return self.events[-1]

    def tracepoint(self, system, name, fields, print_format, **attributes):
        """`fields` are (declaration, size, signed), laid out after the common ones."""
        common = [("unsigned short common_type", 2, 0), ("unsigned char common_flags", 1, 0)]
        common += [("unsigned char common_preempt_count", 1, 0), ("int common_pid", 4, 1)]
        number, offset, lines = 300 + len(self.formats), 0, []
        for declaration, size, signed in common + fields:
            lines.append(f"\tfield:{declaration};\toffset:{offset};\tsize:{size};\tsigned:{signed};\n")
            offset += size
        body = "".join(lines[:4]) + "\n" + "".join(lines[4:])
        self.formats.append((system, f"name: {name}\nID: {number}\nformat:\n{body}\nprint fmt: {print_format}\n"))
        return self.event(f"{system}:{name}", USUAL | RAW, type=2, config=number, **attributes)

    def group(self, *events):
        self.features[17] = self.pack("I", 1) + self.string("{anon_group}")
        self.features[17] += self.pack("II", self.events.index(events[0]), len(events))

    def add(self, type, body=b"", misc=0):
        self.records.append(self.pack("IHH", type, misc, 8 + len(body)) + body)

    def add_timed(self, type, body, time=0, pid=0, tid=0, cpu=0, misc=0):
        event = self.events[0]
        parts = [(TID, "ii", pid, tid), (TIME, "Q", time), (CPU, "II", cpu, 0), (IDENTIFIER, "Q", event.id)]
        if SAMPLE_ID_ALL in event.flags:
            body += b"".join(self.pack(*part[1:]) for part in parts if event.fields & part[0])
        self.add(type, body, misc)

    def comm(self, tid, name, time=0, pid=None):
        self.add_timed(3, self.pack("ii", pid or tid, tid) + padded(name), time, pid or tid, tid)

    def fork(self, tid, parent, time, pid=None):
        self.add_timed(7, self.pack("iiiiQ", pid or tid, parent, tid, parent, time), time, parent, parent)

    def exit(self, tid, time):
        self.add_timed(4, self.pack("iiiiQ", tid, 1, tid, 1, time), time, tid, tid)

    def mmap(self, pid, start, size, path, time=0, offset=0, build_id=None, inode=0):
        identity = struct.pack("B3x20s", len(build_id), build_id) if build_id else self.pack("8xQ8x", inode)
        body = self.pack("iiQQQ", pid, pid, start, size, offset) + identity + self.pack("II", 5, 2) + padded(path)
        self.add_timed(10, body, time, pid, pid, misc=USER | (1 << 14 if build_id else 0))

    def kernel_mmap(self, start, size, path, offset=0):
        self.add_timed(1, self.pack("iiQQQ", -1, 0, start, size, offset) + padded(path), misc=KERNEL)

    def lost(self, count, time, cpu=0):
        self.add_timed(2, self.pack("QQ", self.events[0].id, count), time, cpu=cpu)

    def deferred_chain(self, cookie, chain, time, tid):
        self.add_timed(22, self.pack(f"QQ{len(chain)}Q", cookie, len(chain), *chain), time, tid, tid)

    def round(self):
        self.add(68)

    def sample(self, time, tid=1, ip=0, period=1, event=None, cpu=0, mode=USER, pid=None, **more):
        event = event or self.events[0]
        chain, raw, branches = more.get("chain", ()), more.get("raw", b""), more.get("branches", ())
        counters, weights = more.get("counters", ()), more.get("weights", (0, 0, 0))
        registers, stack = more.get("registers", ()), more.get("stack", b"")
        raw += bytes(-(len(raw) + 4) % 8)
        parts = [
            (IDENTIFIER, self.pack("Q", event.id)),
            (IP, self.pack("Q", ip)),
            (TID, self.pack("ii", tid if pid is None else pid, tid)),
            (TIME, self.pack("Q", time)),
            (ADDR, self.pack("Q", more.get("address", 0))),
            (CPU, self.pack("II", cpu, 0)),
            (PERIOD, self.pack("Q", period)),
            (READ, self.pack("Q", len(counters)) + b"".join(self.pack("QQ", n, of.id) for of, n in counters)),
            (CALLCHAIN, self.pack(f"Q{len(chain)}Q", len(chain), *chain)),
            (RAW, self.pack("I", len(raw)) + raw),
            (BRANCH_STACK, self.pack("Q", len(branches)) + b"".join(self.branch(*branch) for branch in branches)),
            (REGS_USER, self.pack(f"{1 + len(registers)}Q", 2, *registers)),
            (STACK_USER, self.pack("Q", len(stack)) + stack + self.pack("Q", len(stack))),
            (WEIGHT_STRUCT, self.pack("Q", weights[0] | weights[1] << 32 | weights[2] << 48)),
            (PHYS_ADDR, self.pack("Q", more.get("physical", 0))),
            (CGROUP, self.pack("Q", more.get("cgroup", 0))),
        ]
        self.add(9, b"".join(data for field, data in parts if event.fields & field), mode)

    def branch(self, source, target, mispredicted, cycles):
        flags = self.bit_fields((0, 1, mispredicted), (1, 1, not mispredicted), (4, 16, cycles))
        return self.pack("QQ", source, target) + flags

    def compress(self, type=81, piece=1000):
        """One zstd stream, cut anywhere, as perf cuts it."""
        data = subprocess.run(["zstd", "-c"], input=b"".join(self.records), capture_output=True, check=True).stdout
        self.records = []
        for at in range(0, len(data), piece):
            part = data[at : at + piece]
            self.add(type, part if type == 81 else self.pack("Q", len(part)) + part + bytes(-len(part) % 8))
        self.features[27] = self.pack("IIIII", 0, 1, 1, 4, 1 << 19)

    def attr(self, event):
        data = self.pack("IIQQQQ", event.type, self.attr_size, event.config, 1, event.fields, event.read_format)
        data += self.bit_fields(*((bit, 1, 1) for bit in event.flags))
        return (data.ljust(80, b"\0") + self.pack("Q", event.registers)).ljust(self.attr_size, b"\0")[: self.attr_size]

    def tracing_data(self):
        data = b"\x17\x08\x44tracing0.6\0" + bytes([self.order == ">", self.long_size]) + self.pack("I", 4096)
        data += b"header_page\0" + self.pack("Q", len(PAGE_HEADER)) + PAGE_HEADER
        data += b"header_event\0" + self.pack("QII", 0, 0, len(self.formats))
        for system, text in self.formats:
            data += system.encode() + b"\0" + self.pack("IQ", 1, len(text)) + text.encode()
        return data + self.pack("IIQ", 0, 0, 0)

    def all_features(self):
        names = self.pack("II", len(self.events), self.attr_size)
        for event in self.events:
            names += self.attr(event) + self.pack("I", 1) + self.string(event.name) + self.pack("Q", event.id)
        return dict(sorted({12: names, **({1: self.tracing_data()} if self.formats else {}), **self.features}.items()))

    def as_file(self):
        features, data = self.all_features(), b"".join(self.records)
        ids = b"".join(self.pack("Q", event.id) for event in self.events)
        attrs = b"".join(self.attr(event) + self.pack("QQ", 104 + 8 * n, 8) for n, event in enumerate(self.events))
        start = 104 + len(ids) + len(attrs)
        header = self.pack("QQQ", 0x32454C4946524550, 104, self.attr_size + 16)
        header += self.pack("6Q", 104 + len(ids), len(attrs), start, len(data), 0, 0)
        bits, word = sum(1 << number for number in features), 8 * self.long_size
        for at in range(0, 256, word):
            header += self.pack("Q" if word == 64 else "I", bits >> at & (1 << word) - 1)
        table, at = b"", start + len(data) + 16 * len(features)
        for feature in features.values():
            table += self.pack("QQ", at, len(feature))
            at += len(feature)
        return header + ids + attrs + data + table + b"".join(features.values())

    def as_pipe(self):
        start = Recording(self.order)
        for event in self.events:
            start.add(64, self.attr(event) + self.pack("Q", event.id))
        for number, feature in self.all_features().items():
            if number == 1:
                start.add(66, self.pack("II", len(padded(feature)), 0))
                start.records.append(padded(feature))
            else:
                start.add(80, self.pack("Q", number) + feature)
        return self.pack("QQ", 0x32454C4946524550, 16) + b"".join(start.records + self.records)

    def write(self, path="perf.data", pipe=False):
        with open(path, "wb") as file:
            file.write(self.as_pipe() if pipe else self.as_file())
        return str(path)
