"""Stacks of precise samples, whose stack copy is taken some instructions after their IP.

The workload is single-stepped, which gives the true stack at each instruction. Samples are then put together from two
steps, as arch/x86/events/intel/ds.c and amd/ibs.c put them together from the hardware's record and the interrupt.
"""

import os
import re
import struct

import pytest

import perfdata
from machines import INTEL, Machine
from support import TOP, compile, needs_root, run, share, stacks

pytestmark = pytest.mark.skipif(os.uname().machine != "x86_64", reason="the workload is for x86-64")
BP, SP, IP = 6, 7, 8
PRECISE_IP_2 = 16  # the upper bit of precise_ip
SAMPLE_COUNT = 1500


class SteppedRun:
    def __init__(self, directory, flags):
        sampler = TOP / "tests/workloads/self-sampler.c"
        program = compile(directory / "app", "short-calls.c", sampler, "-O2", "-D_GNU_SOURCE", "-Wl,-z,now", *flags)
        done, offset = run(program, env={}), 0
        self.maps, self.steps = done.err, []
        while offset < len(done.stdout):
            *registers, size = struct.unpack_from("18Q", done.stdout, offset)
            offset += 18 * 8 + size
            self.steps.append((registers, done.stdout[offset - size : offset]))
        self.steps = self.steps[-SAMPLE_COUNT:]
        self.true_stacks = self.unwind([(registers, stack, []) for registers, stack in self.steps], directory, ())

    def unwind(self, samples, directory, flags):
        recording = perfdata.Recording()
        fields = perfdata.USUAL | perfdata.CALLCHAIN | perfdata.REGS_USER | perfdata.STACK_USER
        recording.event("cycles", fields, type=0, registers=0xFF01FF, flags=(perfdata.SAMPLE_ID_ALL, *flags))
        recording.features[6] = recording.string("x86_64")
        for *numbers, path in re.findall(r"(\w+)-(\w+) r-xp (\w+) \S+ \d+ +(\S+)", self.maps):
            start, end, offset = (int(number, 16) for number in numbers)
            recording.mmap(1, start, end - start, path, offset=offset)
        for time, (registers, stack, chain) in enumerate(samples, 1):
            recording.sample(time, ip=registers[IP], registers=registers, stack=stack, chain=chain)
        return stacks("-i", recording.write(directory / "perf.data"), "--no-inline")

    def read_stack(self, sp, first_step, last_step):
        """The memory from `sp` up at `last_step`. Below that step's sp, it is what the earlier steps left."""
        memory = b""
        for _, stack in self.steps[first_step : last_step + 1]:
            memory = memory[: max(len(memory) - len(stack), 0)] + stack
        registers, stack = self.steps[last_step]
        return memory[len(memory) - (registers[SP] + len(stack) - sp) :]

    def follow_frame_pointers(self, step):
        """The kernel's call chain, which is always from the interrupt's registers."""
        registers, stack = self.steps[step]
        chain, frame = [perfdata.CONTEXT_USER, registers[IP]], registers[BP]
        while 0 <= frame - registers[SP] <= len(stack) - 16 and len(chain) < 128:
            frame, return_address = struct.unpack_from("QQ", stack, frame - registers[SP])
            chain.append(return_address)
        return chain

    def create_sample(self, step, skid, is_adaptive, has_user_chain):
        register_step = step + 1 if is_adaptive else step + skid
        registers = list(self.steps[register_step][0])
        registers[IP] = self.steps[step][0][IP]
        chain = self.follow_frame_pointers(step + skid) if has_user_chain else []
        return registers, self.read_stack(registers[SP], register_step, step + skid), chain


@pytest.fixture(scope="module", params=["-fomit-frame-pointer", "-fno-omit-frame-pointer"])
def stepped_run(request, tmp_path_factory):
    return SteppedRun(tmp_path_factory.mktemp("stepped"), [request.param])


def matches_true_stack(stack, true_stack):
    """A [cut] frame stands for any number of unknown frames."""
    if stack[1:2] != ["[cut]"]:
        return stack == true_stack
    return stack[0] == true_stack[0] and stack[2:] == true_stack[2 - len(stack) :]


def unwind_with_skid(stepped_run, directory, skid, is_adaptive, has_user_chain):
    """Returns all stacks, and those that the thread did not have around the time of their sample."""
    steps = range(100, SAMPLE_COUNT - skid)
    samples = [stepped_run.create_sample(step, skid, is_adaptive, has_user_chain) for step in steps]
    found = stepped_run.unwind(samples, directory, [PRECISE_IP_2])
    wrong = [
        stack
        for step, stack in zip(steps, found, strict=True)
        if not any(matches_true_stack(stack, true) for true in stepped_run.true_stacks[step - 30 : step + skid + 30])
    ]
    return found, wrong


@pytest.mark.threaded
@pytest.mark.parametrize("skid", [1, 3, 10, 30])
def test_interrupt_ip_makes_every_stack_right(stepped_run, tmp_path, skid):
    """prof's own samples on Skylake and on AMD."""
    found, wrong = unwind_with_skid(stepped_run, tmp_path, skid, is_adaptive=False, has_user_chain=True)
    assert wrong == [] and all(stack[-1] == "_start" and "[cut]" not in stack for stack in found)


@pytest.mark.parametrize(("is_adaptive", "has_user_chain"), [(False, False), (True, False), (True, True)])
@pytest.mark.parametrize("skid", [1, 3, 10])
def test_stack_is_recovered_without_matching_registers(stepped_run, tmp_path, skid, is_adaptive, has_user_chain):
    """The skid can overwrite a return address by that of an indirect call, which no check can tell from a right one."""
    found, wrong = unwind_with_skid(stepped_run, tmp_path, skid, is_adaptive, has_user_chain)
    assert all(stack[-1] == "_start" for stack in found)
    assert len(wrong) < 0.04 * len(found), wrong[:5]


@pytest.mark.parametrize("has_user_chain", [False, True])
def test_stack_without_skid_keeps_its_frames(stepped_run, tmp_path, has_user_chain):
    samples = [stepped_run.create_sample(step, 0, False, has_user_chain) for step in range(SAMPLE_COUNT)]
    found = stepped_run.unwind(samples, tmp_path, [PRECISE_IP_2])
    assert all(map(matches_true_stack, found, stepped_run.true_stacks))


@needs_root
@pytest.mark.threaded
def test_precise_event_is_unwound_while_recording(fake_kernel):
    program = compile("split", "split.c", "-O2", "-s")
    Machine(INTEL, fake_kernel).prof("record", "-g", "-e", "cycles:upp", program, 0.2, 20)
    assert share(stacks("--no-inline"), lambda stack: len(stack) > 20 and "[cut]" not in stack) > 0.5
