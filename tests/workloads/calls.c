// A workload with a branching, recursive call graph. Build it with -O0, so that every function has a frame.
//
// usage: calls ROUNDS
#include <stdlib.h>

static volatile long sink;

void leaf(int rounds)
{
	while (rounds--)
		sink++;
}

void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		leaf(70000);
	for (int i = 0; i < 10000; i++)
		sink++;
}

void inner(void)
{
	leaf(300000);
	for (int i = 0; i < 110000; i++)
		sink++;
}

void outer(void)
{
	inner();
	inner();
	leaf(170000);
}

int main(int argc, char **argv)
{
	for (int rounds = argc == 2 ? atoi(argv[1]) : 0; rounds > 0; rounds--) {
		inner();
		outer();
		recurse(2);
	}
	return 0;
}
