// Runs a command, and prints the kernel's final accounting of its main thread, which a zombie still has.
//
// usage: child-schedstat COMMAND...
// Prints one line: pid, time on a CPU (ns), time waiting for one (ns), switch-ins.
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	char path[64], schedstat[128];
	siginfo_t exit_info;

	if (argc < 2)
		return 2;

	pid_t pid = fork();

	if (!pid) {
		execvp(argv[1], argv + 1);
		_exit(127);
	}
	if (pid < 0 || waitid(P_PID, (id_t)pid, &exit_info, WEXITED | WNOWAIT))
		return 1;
	snprintf(path, sizeof(path), "/proc/%d/schedstat", pid);

	FILE *file = fopen(path, "r");

	if (!file || !fgets(schedstat, sizeof(schedstat), file))
		return 1;
	printf("%d %s", pid, schedstat);
	return exit_info.si_status;
}
