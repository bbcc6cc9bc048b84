// Preloaded into prof, it replaces the library function FUNCTION by one that fails as the variable FAULT says. While
// the file that the variable FAULT_TRIGGER names does not exist, calls go to the real function.
#include <dlfcn.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define QUOTE(name) #name
#define NAME_OF(macro) QUOTE(macro)

static bool is_fault(const char *name)
{
	const char *fault = getenv("FAULT");

	return fault && !strcmp(fault, name);
}

static long overflow_stack(long depth) // NOLINT(misc-no-recursion): the fault
{
	volatile long frame[64] = { depth };

	return depth < 0 ? 0 : overflow_stack(depth + 1) + frame[0];
}

// No replaced function takes more than these arguments.
long FUNCTION(long first, long second, long third, long fourth)
{
	static long *volatile address;
	const char *trigger = getenv("FAULT_TRIGGER"), *path = getenv("FAULT_PATH");

	if (is_fault("truncate") && path)
		close(open(path, O_WRONLY | O_TRUNC | O_CLOEXEC));
	if (is_fault("truncate") || (trigger && access(trigger, F_OK)))
		return ((typeof(FUNCTION) *)dlsym(RTLD_NEXT, NAME_OF(FUNCTION)))(first, second, third, fourth);
	while (is_fault("malloc-loop")) {
		address = malloc(4096);
		free(address);
	}
	if (is_fault("double-free")) {
		address = malloc(8);
		free(address);
		free(address); // NOLINT(clang-analyzer-unix.Malloc): the fault
	}
	if (is_fault("stack-overflow"))
		return overflow_stack(0);
	if (is_fault("exit"))
		exit(0);
	if (is_fault("bus-error"))
		address = mmap(NULL, sizeof(*address), PROT_READ, MAP_PRIVATE, memfd_create("empty", 0), 0);
	return *address; // NOLINT(clang-analyzer-core.NullDereference): the fault
}

// Shortens the period of the watchdog, so that a test need not wait for the real timeout.
int timer_settime(timer_t timer, int flags, const struct itimerspec *value, struct itimerspec *old)
{
	typeof(timer_settime) *real = (typeof(timer_settime) *)dlsym(RTLD_NEXT, "timer_settime");
	struct timespec period = { .tv_nsec = 100000000 };

	return real(timer, flags, is_fault("malloc-loop") ? &(struct itimerspec){ period, period } : value, old);
}
