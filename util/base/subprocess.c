#include "util/base/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "util/base/memory.h"

#define STEP_TIMEOUT_USEC 250000 /* of CPU time, which also bounds the memory that a loop can touch */

/* Makes every failure terminate the child silently, without a core dump. */
static void prepare_child(void)
{
	static const int fatal_signals[] = { SIGSEGV, SIGFPE, SIGBUS, SIGILL, SIGABRT, SIGPROF };
	sigset_t empty_mask;

	sigemptyset(&empty_mask);
	sigprocmask(SIG_SETMASK, &empty_mask, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		signal(fatal_signals[i], SIG_DFL);
	memory__on_exhaustion(abort);
	prctl(PR_SET_DUMPABLE, 0);
	dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
}

struct error *subprocess__try_steps(void (*step)(void *context, size_t index), void *context, size_t *index,
				    size_t count)
{
	if (*index >= count)
		return NULL;

	size_t *mapping = mmap(NULL, sizeof(*mapping), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	volatile size_t *shared_index = memory__checked(mapping == MAP_FAILED ? NULL : mapping);

	*shared_index = *index;

	pid_t child = fork();
	int fork_errno = errno;

	if (!child) {
		for (prepare_child(); *shared_index < count; ++*shared_index) {
			setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_usec = STEP_TIMEOUT_USEC }, NULL);
			step(context, *shared_index);
		}
		_exit(EXIT_SUCCESS);
	}
	while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
		continue;
	*index = *shared_index;
	munmap(mapping, sizeof(*mapping));
	return child < 0 ? error__system(fork_errno, "cannot create a child process") : NULL;
}
