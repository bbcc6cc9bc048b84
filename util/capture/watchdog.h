/*
 * Keeps the threads that read the rings from being starved, without making them real-time all the time: the kernel
 * wakes a real-time thread on its previous CPU, where it preempts the workload even if another CPU is idle.
 *
 * A reader normally runs in the fair class, and at prof's own priority. The watchdog is a real-time thread that
 * wakes at each ring's watermark for a few microseconds. While a ring is filling up or the machine is overloaded, it
 * makes the readers real-time, and lowers the nice value of prof's other threads. It changes no other process.
 */
#pragma once

#include "util/capture/ring.h"

struct watchdog;

/* Fork the workload first. Starts no thread if this process may not raise its priority at all. */
struct watchdog *watchdog__new(void);
/* Restores the priority of the threads that are not readers. */
void watchdog__free(struct watchdog *watchdog);

/* Whether the readers can preempt every task that runs at the priority that prof was started with. */
bool watchdog__can_preempt(const struct watchdog *watchdog);

/* `ring` must stay mapped until watchdog__free(). */
void watchdog__add_ring(struct watchdog *watchdog, struct ring *ring);
/*
 * Of several threads that poll a ring, the kernel reports a wakeup to only one. So the reader must also poll this
 * eventfd, and read it, to get the wakeups that the watchdog consumed. Returns -1 if there is no watchdog thread.
 */
int watchdog__get_wakeup_fd(const struct watchdog *watchdog);

/* Registers the calling thread, and raises its priority now if the watchdog cannot preempt. It must call
 * watchdog__remove_reader() before it exits. */
void watchdog__add_reader(struct watchdog *watchdog);
/* Restores the priority that the calling thread had when prof started. */
void watchdog__remove_reader(struct watchdog *watchdog);
/* For a reader whose output is not consumed fast enough. Has the same effect as an overloaded machine. */
void watchdog__report_backlog(struct watchdog *watchdog);
