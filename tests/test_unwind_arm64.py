"""AArch64 samples with chosen registers: the caller in the link register, and signed return addresses."""

import struct
from pathlib import Path

import pytest

from perfdata import CALLCHAIN, CONTEXT_USER, REGS_USER, STACK_USER, USUAL, Recording
from support import Program, needs, run, stacks

pytestmark = needs("aarch64-linux-gnu-gcc")
FP, LR, SP, PC = (1 << number for number in range(29, 33))
STACK = 0x10000
FRAMED_FUNCTION = """
    paciasp
    .cfi_negate_ra_state
    stp x29, x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset 29, -16
    .cfi_offset 30, -8
    mov x29, sp
    bl leaf
    nop
"""
FUNCTIONS = {"leaf": "nop\nret", "inner": FRAMED_FUNCTION, "outer": FRAMED_FUNCTION, "top": ".cfi_undefined 30\nnop"}
# Offsets in FRAMED_FUNCTION.
AFTER_SIGNING, AFTER_STORE, AFTER_CALL = 4, 8, 16


class Process:
    """The functions, mapped near the top of an address space of `address_bits` bits."""

    def __init__(self, address_bits, fields, registers):
        template = ".type {0},%function\n{0}:\n.cfi_startproc\n{1}\n.cfi_endproc\n.size {0},.-{0}\n"
        Path("app.s").write_text("".join(template.format(*function) for function in FUNCTIONS.items()))
        run("aarch64-linux-gnu-gcc", "-nostdlib", "-shared", "-Wl,--build-id", "app.s", "-o", "app")
        self.program = Program(Path("app").resolve())
        self.base = (1 << address_bits) - 0x100000
        self.signature = (1 << 55) - (1 << address_bits)
        self.recording = Recording()
        self.recording.event(fields=USUAL | CALLCHAIN | fields, registers=registers)
        self.recording.features[6] = self.recording.string("aarch64")
        self.recording.mmap(1, self.base, 0x10000, self.program.path, build_id=self.program.build_id)

    def get_address(self, function, offset):
        return self.program.addresses[function] - Program.BASE + self.base + offset

    def unwind_sample(self, pc, **fields):
        self.recording.sample(1, ip=pc, **fields)
        (stack,) = stacks("-i", self.recording.write())
        return stack


@pytest.mark.parametrize("address_bits", [39, 42, 47, 48, 52])
def test_signatures_are_removed_for_any_address_width(address_bits):
    process = Process(address_bits, REGS_USER | STACK_USER, FP | LR | SP | PC)
    returns = [process.get_address("outer", AFTER_CALL), process.get_address("top", 4)]
    stack = struct.pack("4Q", STACK + 16, returns[0] | process.signature, 0, returns[1] | process.signature)
    pc = process.get_address("leaf", 0)
    registers = [STACK, process.get_address("inner", AFTER_CALL), STACK, pc]
    assert process.unwind_sample(pc, registers=registers, stack=stack) == ["leaf", "inner", "outer", "top"]


@pytest.mark.parametrize(
    "function, offset, fp, link, expected",
    [
        ("leaf", 0, STACK, "outer", ["leaf", "outer", "top"]),
        ("inner", AFTER_SIGNING, STACK, "outer", ["inner", "outer", "top"]),
        ("inner", AFTER_STORE, STACK + 16, "outer", ["inner", "outer", "top"]),
        ("outer", AFTER_CALL, STACK, "outer", ["outer", "top"]),
    ],
    ids=["leaf", "before-frame-record", "before-fp-is-set", "stale-link-register"],
)
def test_frame_pointer_chain_gets_the_caller_from_the_link_register(function, offset, fp, link, expected):
    process = Process(39, REGS_USER, FP | LR | SP)
    pc, link_value = process.get_address(function, offset), process.get_address(link, AFTER_CALL) | process.signature
    chain = [CONTEXT_USER, pc, process.get_address("top", 4)]
    assert process.unwind_sample(pc, chain=chain, registers=[fp, link_value, STACK]) == expected


def test_perf_samples_only_the_link_register():
    process = Process(48, REGS_USER, LR)
    pc, link_value = process.get_address("leaf", 0), process.get_address("inner", AFTER_CALL)
    chain = [CONTEXT_USER, pc, link_value, process.get_address("top", 4)]
    assert process.unwind_sample(pc, chain=chain, registers=[link_value]) == ["leaf", "inner", "inner", "top"]
