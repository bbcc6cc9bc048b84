/* Threads that leave signals to the main one. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>

/* As pthread_create. Only the signals that a thread raises by its own fault reach it. */
static inline int thread__start(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
				void *argument)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT };
	sigset_t blocked, saved;

	sigfillset(&blocked);
	for (size_t i = 0; i < sizeof(faults) / sizeof(faults[0]); i++)
		sigdelset(&blocked, faults[i]);
	pthread_sigmask(SIG_SETMASK, &blocked, &saved);

	int code = pthread_create(thread, attributes, run, argument);

	pthread_sigmask(SIG_SETMASK, &saved, NULL);
	return code;
}

/* Stopping and continuing a process interrupts even a thread that takes no signals. */
static inline void thread__wait(sem_t *semaphore)
{
	while (sem_wait(semaphore))
		continue;
}

/* For a mutex that a ring reader takes: a holder of lower priority runs at the priority of the waiter. */
static inline void thread__init_inheriting_mutex(pthread_mutex_t *mutex)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(mutex, &attributes);
	pthread_mutexattr_destroy(&attributes);
}
