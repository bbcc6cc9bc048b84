// Workloads with many switches or many tasks, for replay.
//
// usage: schedshapes pingpong COUNT    two processes pass a byte through pipes COUNT times
//        schedshapes forks COUNT       forks COUNT children, and waits for each before the next
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void run_ping_pong(int round_count)
{
	int request[2], reply[2];
	char byte = 0;

	if (pipe(request) || pipe(reply))
		abort();

	pid_t child = fork();

	if (child < 0)
		abort();
	for (int round = 0; round < round_count; round++) {
		if (child == 0 && (read(request[0], &byte, 1) != 1 || write(reply[1], &byte, 1) != 1))
			abort();
		if (child > 0 && (write(request[1], &byte, 1) != 1 || read(reply[0], &byte, 1) != 1))
			abort();
	}
	if (child > 0)
		waitpid(child, NULL, 0);
}

static void run_forks(int child_count)
{
	for (int i = 0; i < child_count; i++) {
		pid_t child = fork();

		if (child < 0)
			abort();
		if (child == 0)
			_exit(0);
		waitpid(child, NULL, 0);
	}
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "pingpong")) {
		run_ping_pong(atoi(argv[2]));
	} else if (argc == 3 && !strcmp(argv[1], "forks")) {
		run_forks(atoi(argv[2]));
	} else {
		fputs("usage: schedshapes pingpong|forks COUNT\n", stderr);
		return 2;
	}
	return 0;
}
