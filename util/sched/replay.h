/* Runs a plan: one thread for each recorded task. */
#pragma once

#include "util/sched/replay-plan.h"

/* What the means of replaying cost on this machine, and how long a millisecond of each then took. */
struct replay_calibration {
	u64 run_overhead, sleep_overhead;
	u64 run_test, sleep_test;
};

struct replay_run {
	u64 wall_time, task_cpu_time, parent_cpu_time;
	u64 delay, nr_delays; /* that the threads met, from each wakeup or preemption */
};

struct replay;

/* Calibrates. The plan must outlive the replay. */
struct replay *replay__new(const struct replay_plan *plan);
void replay__free(struct replay *replay);
DEFINE_CLEANUP(replay)

const struct replay_calibration *replay__calibration(const struct replay *replay);

/* Creates the threads, and waits until they have ended. `run` is valid unless replay__is_interrupted is then true. */
MUST_CHECK struct error *replay__run(struct replay *replay, struct replay_run *run);

bool replay__is_interrupted(const struct replay *replay);

/* Safe to call from a signal handler. */
void replay__interrupt(struct replay *replay);
