// A CPU workload with a known profile: heavy, medium and light take 3/6, 2/6 and 1/6 of the time,
// under DEPTH nested calls of descend, each with a 256-byte buffer on the stack.
//
// usage: split CPU_SECONDS DEPTH
#include <stdlib.h>
#include <time.h>

static volatile unsigned long sink;

static inline __attribute__((always_inline)) void churn(unsigned long rounds)
{
	unsigned long x = sink | 1;

	while (rounds--) {
		x ^= x << 13;
		x ^= x >> 7;
		x ^= x << 17;
	}
	sink = x;
}

__attribute__((noipa)) void heavy(void)
{
	churn(300007);
}
__attribute__((noipa)) void medium(void)
{
	churn(200003);
}
__attribute__((noipa)) void light(void)
{
	churn(100003);
}

__attribute__((noipa)) void descend(int depth)
{
	volatile char buffer[256];

	buffer[0] = (char)depth;
	if (depth > 1) {
		descend(depth - 1);
	} else {
		heavy();
		medium();
		light();
	}
	sink += buffer[0];
}

static double now(void)
{
	struct timespec t;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &t);
	return (double)t.tv_sec + (double)t.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	for (double end = now() + atof(argv[1]); now() < end;)
		descend(atoi(argv[2]));
	return 0;
}
