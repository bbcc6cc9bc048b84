// Runs "first" and then "second" from one address in anonymous memory, and lists them as an x86-64 JIT compiler would.
//
// usage: jit map|dump
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

// push %rbp; mov %rsp,%rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret
static const unsigned char loop[] = { 0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3 };

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void announce(FILE *file, int is_dump, void *code, const char *name)
{
	uint32_t prefix[] = { 0, (uint32_t)(56 + strlen(name) + 1 + sizeof(loop)) };
	uint64_t fields[] = { now(), 0, (uintptr_t)code, (uintptr_t)code, sizeof(loop), *name };

	if (is_dump) {
		fwrite(prefix, sizeof(prefix), 1, file);
		fwrite(fields, sizeof(fields), 1, file);
		fwrite(name, strlen(name) + 1, 1, file);
		fwrite(loop, sizeof(loop), 1, file);
	} else {
		fprintf(file, "%p %zx %s\n", code, sizeof(loop), name);
	}
	fflush(file);
}

__attribute__((noipa)) void enter(void *code)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;)
		((void (*)(long))code)(1000000);
}

int main(int argc, char **argv)
{
	int is_dump = !strcmp(argv[argc - 1], "dump");
	char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), path[64];

	snprintf(path, sizeof(path), is_dump ? "jit-%d.dump" : "/tmp/perf-%d.map", getpid());

	FILE *file = fopen(path, "w+");

	if (is_dump) {
		fwrite((uint32_t[]){ 0x4a695444, 1, 40, 62, 0, (uint32_t)getpid() }, 24, 1, file);
		fwrite((uint64_t[]){ now(), 0 }, 16, 1, file);
		if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file), 0) == MAP_FAILED)
			return 1;
	}
	announce(file, is_dump, memcpy(code, loop, sizeof(loop)), "first");
	enter(code);
	// A perf map has no times, so it cannot reuse an address.
	code += is_dump ? 0 : 64;
	announce(file, is_dump, memcpy(code, loop, sizeof(loop)), "second");
	enter(code);
	puts(path);
	return 0;
}
