#include "util/base/guard.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

#include "util/base/memory.h"

#define SIGNAL_STACK_SIZE ((size_t)64 << 10)
#define WATCHDOG_SIGNAL SIGVTALRM

struct thread_state {
	void *signal_stack;
	timer_t watchdog;
	bool has_watchdog;
};

static struct fatal_signal {
	int number;
	const char *name;
	struct sigaction previous_action;
} fatal_signals[] = {
	{ SIGSEGV, "SIGSEGV" }, { SIGBUS, "SIGBUS" },	{ SIGFPE, "SIGFPE" },
	{ SIGILL, "SIGILL" },	{ SIGABRT, "SIGABRT" },
};

static void (*_Atomic failure_handler)(const struct guard_failure *failure);
static bool (*_Atomic bus_error_handler)(void *address);
static pthread_key_t thread_state_key;
static _Thread_local const struct guard_scope *volatile current_scope;
static _Thread_local volatile bool has_progressed; /* since the last expiry of the watchdog */

static void report_failure(const struct guard_failure *failure)
{
	static atomic_flag is_reporting = ATOMIC_FLAG_INIT;
	static _Thread_local bool is_reporting_thread;
	void (*handler)(const struct guard_failure *) = failure_handler;

	if (is_reporting_thread)
		return;
	/* The thread that failed first terminates the process. */
	while (atomic_flag_test_and_set(&is_reporting))
		pause();
	is_reporting_thread = true;
	if (handler)
		handler(failure);
}

static void handle_fatal_signal(int number, siginfo_t *info, void *context)
{
	bool (*recover_bus_error)(void *) = bus_error_handler;
	const struct fatal_signal *fatal = fatal_signals;
	int saved_errno = errno;

	if (number == SIGBUS && info->si_code == BUS_ADRERR && recover_bus_error && recover_bus_error(info->si_addr)) {
		errno = saved_errno;
		return;
	}
	while (fatal->number != number)
		fatal++;

	bool is_fault = info->si_code > 0;
	bool is_abort = info->si_code == SI_TKILL && info->si_pid == getpid();

	report_failure(&(struct guard_failure){ .cause = fatal->name,
						.scope = is_fault || is_abort ? current_scope : NULL,
						.has_external_handler = fatal->previous_action.sa_flags & SA_SIGINFO });
	sigaction(number, &fatal->previous_action, NULL);
	/* A faulting instruction raises the signal again when it is restarted. */
	if (!is_fault)
		raise(number);
}

static void handle_watchdog_signal(int number, siginfo_t *info, void *context)
{
	const struct guard_scope *scope = current_scope;

	/* A signal from another process says nothing about this thread's CPU time. */
	if (info->si_code != SI_TIMER)
		return;
	if (scope && scope->has_timeout && !has_progressed) {
		report_failure(&(struct guard_failure){ .cause = "CPU timeout", .scope = scope });
		abort();
	}
	has_progressed = false;
}

/* libdw calls exit() when an allocation fails. */
static void handle_exit(void)
{
	if (current_scope)
		report_failure(&(struct guard_failure){ .cause = "fatal library error", .scope = current_scope });
}

static void free_thread_state(void *argument)
{
	AUTO_FREE struct thread_state *state = argument;

	if (state->has_watchdog)
		timer_delete(state->watchdog);
	if (state->signal_stack)
		sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL);
	free(state->signal_stack);
}

static void install_handlers(void)
{
	struct sigaction action = { .sa_sigaction = handle_fatal_signal,
				    .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART };

	pthread_key_create(&thread_state_key, free_thread_state);
	sigfillset(&action.sa_mask);
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		sigaction(fatal_signals[i].number, &action, &fatal_signals[i].previous_action);
	action.sa_sigaction = handle_watchdog_signal;
	sigaction(WATCHDOG_SIGNAL, &action, NULL);
	atexit(handle_exit);
}

static void start_watchdog(struct thread_state *state)
{
	/* glibc 2.36 lacks the name sigev_notify_thread_id. */
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
				  .sigev_signo = WATCHDOG_SIGNAL,
				  ._sigev_un._tid = gettid() };
	struct timespec period = { .tv_sec = GUARD_TIMEOUT_SECONDS };
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, WATCHDOG_SIGNAL);
	pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
	state->has_watchdog = !timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &state->watchdog);
	if (state->has_watchdog)
		timer_settime(state->watchdog, 0, &(struct itimerspec){ period, period }, NULL);
}

/* The handlers run on an alternate stack, because the fault may be a stack overflow. */
static void prepare_thread(void)
{
	static pthread_once_t are_handlers_installed = PTHREAD_ONCE_INIT;
	static _Thread_local struct thread_state *state;
	stack_t stack;

	if (state)
		return;
	state = NEW(struct thread_state);
	pthread_once(&are_handlers_installed, install_handlers);
	pthread_setspecific(thread_state_key, state);
	start_watchdog(state);
	if (sigaltstack(NULL, &stack) || !(stack.ss_flags & SS_DISABLE))
		return;
	state->signal_stack = memory__resize(NULL, SIGNAL_STACK_SIZE, 1);
	sigaltstack(&(stack_t){ .ss_sp = state->signal_stack, .ss_size = SIGNAL_STACK_SIZE }, NULL);
}

void guard__enter_scope(struct guard_scope *scope)
{
	prepare_thread();
	scope->outer = current_scope;
	has_progressed = true;
	atomic_signal_fence(memory_order_release);
	current_scope = scope;
}

void guard__leave_scope(const struct guard_scope *scope)
{
	has_progressed = true;
	current_scope = scope->outer;
}

void guard__reset_timeout(void)
{
	has_progressed = true;
}

void guard__set_failure_handler(void (*handler)(const struct guard_failure *failure))
{
	failure_handler = handler;
	prepare_thread();
}

void guard__set_bus_error_handler(bool (*handler)(void *address))
{
	bus_error_handler = handler;
	prepare_thread();
}
