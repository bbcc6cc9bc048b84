// Spins for a quarter of a second in a kind of frame that unwinders get wrong.
//
// usage: frames large|aligned|signal|vdso|plt|thread|noreturn
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define KEPT __attribute__((noipa))

static volatile int is_over, sink;

KEPT void spin(void)
{
	while (!is_over)
		sink++;
}

KEPT void large(void)
{
	volatile char buffer[128 << 10];

	for (size_t i = 0; i < sizeof(buffer); i += 1024)
		buffer[i] = 1;
	spin();
	sink += buffer[0];
}

KEPT void use(char *a, char *b)
{
	*a = *b = 1;
}

// The CFA is first in a scratch register, and then in memory.
KEPT void aligned(size_t size)
{
	_Alignas(32) char local[64];

	use(local, alloca(size));
}

KEPT void inner_handler(int number)
{
	spin();
	sink++;
}

KEPT void outer_handler(int number)
{
	raise(SIGUSR2);
	sink++;
}

KEPT void interrupted(void)
{
	signal(SIGUSR1, outer_handler);
	signal(SIGUSR2, inner_handler);
	raise(SIGUSR1);
	sink++;
}

KEPT void read_clock(void)
{
	struct timespec now;

	while (!is_over)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

// A sample falls after a slow instruction, so the call is made slow.
KEPT void call_library(void)
{
#ifdef __x86_64__
	static int (*volatile stub)(int);

	__asm__("lea abs@plt(%%rip), %0" : "=r"(stub));
	while (!is_over) {
		__asm__ volatile("clflush %0; mfence" : "+m"(stub));
		__asm__ volatile("call *%0" : : "m"(stub) : "rax", "rdi", "memory");
	}
	sink += abs(sink);
#endif
}

KEPT void *in_thread(void *unused)
{
	spin();
	return unused;
}

KEPT _Noreturn void never_returns(void)
{
	spin();
	exit(0);
}

// Its call is its last instruction, so the return address is outside it.
KEPT void last_call(void)
{
	never_returns();
}

static void end(int number)
{
	is_over = 1;
}

int main(int argc, char **argv)
{
	const char *kind = argv[argc - 1];
	pthread_t thread;
	timer_t timer;

	signal(SIGALRM, end);
	timer_create(CLOCK_PROCESS_CPUTIME_ID, NULL, &timer);
	timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 250000000 }, NULL);
	if (!strcmp(kind, "large"))
		large();
	else if (!strcmp(kind, "signal"))
		interrupted();
	else if (!strcmp(kind, "vdso"))
		read_clock();
	else if (!strcmp(kind, "plt"))
		call_library();
	else if (!strcmp(kind, "noreturn"))
		last_call();
	else if (!strcmp(kind, "thread") && !pthread_create(&thread, NULL, in_thread, NULL))
		pthread_join(thread, NULL);
	while (!is_over)
		aligned((size_t)argc);
	return sink & 0;
}
