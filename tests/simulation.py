"""A random scheduler that writes its own trace, and keeps the right answers by adding up each step of time."""

import random
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from schedtrace import Trace

IDLE = 0


@dataclass
class Delay:
    tid: int
    start: int
    is_preemption: bool
    waker: int | None = None
    length: int = 0
    cpu: int = -1
    idle_elsewhere: int = 0
    pre_migration: int = 0
    holders: Counter = field(default_factory=Counter)


class Simulation:
    def __init__(self, seed, nr_cpus, nr_tasks, nr_steps, trace=None):
        self.dice, self.trace, self.now = random.Random(seed), trace or Trace(dynamic_names=seed % 2), 10**12
        self.running, self.queues = [IDLE] * nr_cpus, [[] for _ in range(nr_cpus)]
        self.sleeping = {tid: None for tid in range(1, nr_tasks + 1)}
        self.open, self.last_delay, self.left_at, self.switched_at = {}, {}, {}, [self.now] * nr_cpus
        self.delays, self.runs, self.runtime, self.blocked, self.migrations = [], [], Counter(), Counter(), Counter()
        self.by_task = defaultdict(list)
        for cpu in range(nr_cpus):
            self.trace.switch(self.now, IDLE, "R", IDLE, cpu)
        for step in range(nr_steps):
            self.advance(self.dice.randrange(1, 10 ** self.dice.randrange(1, 6)))
            self.dice.choice([self.wake, self.wake, self.switch, self.switch, self.migrate])(
                self.dice.randrange(nr_cpus)
            )
            if step % 100 == 99:
                self.trace.round()
        self.advance(1)
        self.switch(0, is_forced=True)

    def advance(self, time):
        self.now += time
        nr_idle = self.running.count(IDLE)
        for delay in self.open.values():
            delay.length += time
            delay.holders[self.running[delay.cpu]] += time
            delay.idle_elsewhere += time * (nr_idle > (self.running[delay.cpu] == IDLE))
        for tid, state in self.sleeping.items():
            self.blocked[tid, state] += time

    def enqueue(self, delay, cpu):
        delay.cpu, self.open[delay.tid] = cpu, delay
        self.queues[cpu].append(delay.tid)

    def wake(self, cpu):
        if self.sleeping:
            tid, target = self.dice.choice(list(self.sleeping)), self.dice.randrange(len(self.running))
            is_interrupt = self.dice.random() < 0.3
            del self.sleeping[tid]
            self.trace.wake(self.now, tid, self.running[cpu], cpu, target, interrupt=is_interrupt)
            self.enqueue(Delay(tid, self.now, False, None if is_interrupt else self.running[cpu] or None), target)

    def migrate(self, cpu):
        if self.queues[cpu]:
            delay, target = self.open[self.queues[cpu].pop()], self.dice.randrange(len(self.running))
            delay.pre_migration = delay.length
            self.migrations[delay.tid] += 1
            self.trace.migrate(self.now, delay.tid, target, cpu)
            self.enqueue(delay, target)

    def switch(self, cpu, is_forced=False):
        previous, following = self.running[cpu], self.queues[cpu].pop(0) if self.queues[cpu] else IDLE
        if previous == following and not is_forced:
            return
        state, ran = self.dice.choice(["R", "R+", "S", "D"]) if previous else "R", self.now - self.switched_at[cpu]
        if previous:
            self.trace.runtime(self.now, previous, ran, cpu)
            self.runtime[previous] += ran
            wait = self.switched_at[cpu] - self.left_at.get(previous, self.switched_at[cpu])
            delay, self.left_at[previous] = self.last_delay[previous], self.now
            self.runs.append((self.now, cpu, previous, wait, delay.length, ran, delay.pre_migration, state[0]))
            if state[0] == "R":
                self.enqueue(Delay(previous, self.now, True), cpu)
            else:
                self.sleeping[previous] = state
        self.trace.switch(self.now, previous, state, following, cpu)
        self.running[cpu], self.switched_at[cpu] = following, self.now
        if following:
            self.last_delay[following] = delay = self.open.pop(following)
            self.delays.append(delay)
            self.by_task[following].append(delay)
