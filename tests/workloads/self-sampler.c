// Linked into a program, writes samples of it to stdout: the registers in the kernel's order, a size, and the stack.
// On AArch64 it samples at each tick, and on x86-64 after each of the first instructions. Its maps go to stderr.
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <ucontext.h>
#include <unistd.h>

#define NR_STEPS 12000

static void write_sample(const uint64_t *registers, size_t count, uint64_t sp)
{
	uint64_t size = (uintptr_t)environ - sp;
	struct iovec parts[] = { { (void *)registers, count * sizeof(*registers) },
				 { &size, sizeof(size) },
				 { (void *)sp, size } }; // NOLINT(performance-no-int-to-ptr)

	if (writev(1, parts, 3) < 0)
		_exit(1);
}

static void sample(int number, siginfo_t *info, void *context)
{
	const mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
#ifdef __aarch64__
	// x0 to x30, sp and pc lie together.
	write_sample((const uint64_t *)machine->regs, 33, machine->sp);
#else
	static const int order[] = { REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_RIP,
				     REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15 };
	static int nr_steps;
	uint64_t registers[17];

	for (size_t i = 0; i < 17; i++)
		registers[i] = (uint64_t)machine->gregs[order[i]];
	write_sample(registers, 17, registers[7]);
	if (++nr_steps == NR_STEPS)
		_exit(0);
#endif
}

__attribute__((constructor)) static void start(void)
{
	static char maps[1 << 16];
	struct sigaction action = { .sa_sigaction = sample, .sa_flags = SA_SIGINFO | SA_RESTART };
	int fd = open("/proc/self/maps", O_RDONLY);

	for (ssize_t size; (size = read(fd, maps, sizeof(maps))) > 0 && write(2, maps, (size_t)size) > 0;)
		continue;
#ifdef __aarch64__
	sigaction(SIGALRM, &action, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_interval.tv_usec = 2000, .it_value.tv_usec = 2000 }, NULL);
#else
	sigset_t timer;

	// Steps are slow, and the program's own timer must not end it before they are all taken.
	sigemptyset(&timer);
	sigaddset(&timer, SIGALRM);
	sigprocmask(SIG_BLOCK, &timer, NULL);
	sigaction(SIGTRAP, &action, NULL);
	__asm__ volatile("pushf; orq $0x100, (%rsp); popf");
#endif
}
