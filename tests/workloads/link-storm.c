// Runs PROGRAM again and again in the current directory, each time under a new name that is then unlinked.
// In mode "link" the name is a hard link. In mode "copy" it is a copy with a build ID of its own.
// Prints "done" after COUNT runs, and then waits until standard input ends.
//
// usage: link-storm link|copy COUNT PROGRAM [ARGUMENT...]
#define _GNU_SOURCE
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char image[16 << 20];

// The header of a note with a 20-byte build ID.
static const struct {
	unsigned int name_size, id_size, type;
	char name[4];
} build_id_header = { 4, 20, 3, "GNU" };

static int write_copy(const char *name, size_t size, int number)
{
	char *note = memmem(image, size, &build_id_header, sizeof(build_id_header));
	int fd = open(name, O_WRONLY | O_CREAT | O_EXCL, 0755);

	if (note)
		memcpy(note + sizeof(build_id_header), &number, sizeof(number));
	return fd < 0 || write(fd, image, size) != (ssize_t)size || close(fd);
}

int main(int argc, char **argv)
{
	if (argc < 4)
		return 2;

	int total_count = atoi(argv[2]), status;
	ssize_t size = read(open(argv[3], O_RDONLY | O_CLOEXEC), image, sizeof(image));
	char name[32];
	pid_t child;

	setlinebuf(stdout);
	for (int number = 0; number < total_count; number++) {
		snprintf(name, sizeof(name), "./run-%d", number);
		if (size < 0 ||
		    (strcmp(argv[1], "link") ? write_copy(name, (size_t)size, number) : link(argv[3], name)))
			return 1;
		if (posix_spawn(&child, name, NULL, NULL, argv + 3, environ) || waitpid(child, &status, 0) < 0 ||
		    status)
			return 1;
		unlink(name);
	}
	puts("done");
	return getchar() != EOF;
}
