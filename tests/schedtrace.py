"""Writes scheduler traces, in the formats of old and new kernels."""

from perfdata import KERNEL, Recording

NEW_STATES = {"S": 1, "D": 2, "T": 4, "t": 8, "X": 16, "Z": 32, "P": 64, "I": 128}
OLD_STATES = {"S": 1, "D": 2, "T": 4, "t": 8, "Z": 16, "X": 32, "x": 64, "K": 128, "W": 256, "P": 512}
HARD_INTERRUPT = 0x08
INHERIT, ENABLE_ON_EXEC = 1, 12


class Trace(Recording):
    def __init__(self, states=NEW_STATES, dynamic_names=False, fields=0, **form):
        super().__init__(**form)
        self.dynamic_names, self.names = dynamic_names, {0: "swapper/0"}
        self.pids, self.priorities = {}, {}
        # If set, only samples in these tasks, or on these CPUs, are written.
        self.target_tids = self.target_cpus = None
        # If set, maps the global tids of the tasks in the recorder's pid namespace to their local ones.
        self.local_tids = None
        preempted = 2 * max(states.values())
        self.states = {**states, "R": 0, "R+": preempted}
        table = ", ".join(f'{{ {bit}, "{letter}" }}' for letter, bit in states.items())
        state = f'REC->prev_state & {preempted - 1} ? __print_flags(REC->prev_state, "|", {table}) : "R"'
        switch = [*self.task("prev_"), ("long prev_state", self.long_size, 1), *self.task("next_")]
        switch += [("int prev_prio", 4, 1)]
        self.switch_event = self.tracepoint("sched", "sched_switch", switch, f'"prev_state=%s", {state}')
        self.switch_event.fields |= fields
        self.by_name = {}
        for name, fields in {
            "waking": [*self.task(), ("int target_cpu", 4, 1)],
            "wakeup": [*self.task(), ("int target_cpu", 4, 1)],
            "wakeup_new": [*self.task(), ("int target_cpu", 4, 1)],
            "stat_runtime": [*self.task(), ("u64 runtime", 8, 0)],
            "migrate_task": [*self.task(), ("int dest_cpu", 4, 1), ("int orig_cpu", 4, 1)],
            "process_fork": [*self.task("child_"), ("int unused", 4, 1)],
        }.items():
            self.by_name[name] = self.tracepoint("sched", f"sched_{name}", fields, '"-"')

    def task(self, prefix=""):
        name = (f"__data_loc char[] {prefix}comm", 4, 0) if self.dynamic_names else (f"char {prefix}comm[16]", 16, 0)
        return [name, (f"pid_t {prefix}pid", 4, 1)]

    def emit(self, event, time, cpu, current, parts, flags=0, **more):
        """Each part is a tid, which stands for its name and itself, or bytes."""
        if self.target_tids is not None and current not in self.target_tids:
            return
        if self.target_cpus is not None and cpu not in self.target_cpus:
            return
        name_size = 4 if self.dynamic_names else 16
        size = 8 + sum(len(part) if isinstance(part, bytes) else name_size + 4 for part in parts)
        raw, tail = self.pack("HBBi", event.config, flags, 0, current), b""
        for part in parts:
            if isinstance(part, bytes):
                raw += part
                continue
            name = self.names.get(part, f"task{part}").encode() + b"\0"
            raw += self.pack("I", len(name) << 16 | size + len(tail)) if self.dynamic_names else name.ljust(16, b"\0")
            raw += self.pack("i", part)
            tail += name if self.dynamic_names else b""
        tid, pid = current, self.pids.get(current, current)
        if self.local_tids is not None:
            tid, pid = self.local_tids.get(tid, 0), self.local_tids.get(pid, 0)
        self.sample(time, tid, event=event, cpu=cpu, mode=KERNEL, raw=raw + tail, pid=pid, **more)

    def select_tasks(self, tids, is_command=True):
        """Makes it a recording of a command, or of tasks that no attribute marks as its only targets."""
        self.target_tids = set(tids)
        for event in self.events:
            event.flags += (INHERIT, ENABLE_ON_EXEC) if is_command else (INHERIT,)

    def select_cpu(self, cpu, online_cpu_count):
        """Makes it a recording of one CPU, for which each event has its single id."""
        self.target_cpus = {cpu}
        self.features[7] = self.pack("II", online_cpu_count, online_cpu_count)

    def switch(self, time, previous, state, following, cpu=0, **more):
        state = self.pack("Q" if self.long_size == 8 else "I", self.states[state])
        self.emit(
            self.switch_event,
            time,
            cpu,
            previous,
            [previous, state, following, self.pack("i", self.priorities.get(previous, 120))],
            **more,
        )

    def wake(self, time, tid, by=0, cpu=0, target=None, kind="waking", interrupt=False):
        parts = [tid, self.pack("i", cpu if target is None else target)]
        self.emit(self.by_name[kind], time, cpu, by, parts, HARD_INTERRUPT if interrupt else 0)

    def runtime(self, time, tid, amount, cpu=0, current=None):
        self.emit(self.by_name["stat_runtime"], time, cpu, current or tid, [tid, self.pack("Q", amount)])

    def migrate(self, time, tid, destination, cpu=0, source=None):
        source = cpu if source is None else source
        self.emit(self.by_name["migrate_task"], time, cpu, 0, [tid, self.pack("ii", destination, source)])

    def spawn(self, time, tid, by, cpu=0):
        self.emit(self.by_name["process_fork"], time, cpu, by, [tid, bytes(4)])
        self.wake(time, tid, by, cpu, kind="wakeup_new")

    def burst(self, time, tid, length, cpu=0, state="S"):
        """The task takes an idle CPU and gives it back."""
        self.switch(time, 0, "R", tid, cpu)
        self.runtime(time + length, tid, length, cpu)
        self.switch(time + length, tid, state, 0, cpu)
