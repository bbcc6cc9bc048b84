#include "util/capture/control.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/stat.h>

#define ACK "ack\n" /* perf sends the NUL too, and scripts read five bytes */

static struct error *open_end(const char *kind, const char *name, int *fd)
{
	struct stat status;
	u64 number;

	if (text__equal(kind, "fd")) {
		if (!text__to_u64(name, INT_MAX, &number))
			return error__usage("--control: '%s' is not a descriptor", name);
		*fd = fcntl((int)number, F_DUPFD_CLOEXEC, 0);
	} else if (!stat(name, &status) && !S_ISFIFO(status.st_mode)) {
		return error__new("--control: %s is not a FIFO. Make one with mkfifo.", name);
	} else {
		/* With both ends, it neither waits for the other program nor ends with it. */
		*fd = open(name, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	}
	return *fd < 0 ? error__system(errno, "--control: cannot open %s %s", kind, name) : NULL;
}

struct error *control__open(struct control *control, const char *address)
{
	AUTO_FREE char *copy = memory__copy_string(address);
	char *acks = copy;
	const char *kind = strsep(&acks, ":"), *commands = strsep(&acks, ",");

	*control = (struct control){ .is_open = true, .fd = -1, .ack_fd = -1 };
	if (!commands || (!text__equal(kind, "fd") && !text__equal(kind, "fifo")))
		return error__usage("--control takes fifo:COMMANDS[,ACKS] or fd:COMMANDS[,ACKS]");
	TRY(open_end(kind, commands, &control->fd));
	return acks ? open_end(kind, acks, &control->ack_fd) : NULL;
}

char *control__receive(struct control *control)
{
	struct buffer *received = &control->received;

	while (control->is_open) {
		size_t length = strcspn(buffer__text(received), "\n");

		if (length < received->count || length >= PIPE_BUF) {
			char *command = memory__string(received->items, length);

			vector__drop_front(received, MIN(length + 1, received->count));
			if (*text__trim(command))
				return command;
			free(command);
		} else if (control->fd >= 0 &&
			   poll(&(struct pollfd){ .fd = control->fd, .events = POLLIN }, 1, 0) > 0) {
			ssize_t size = read(control->fd, buffer__room(received, PIPE_BUF), PIPE_BUF);

			received->count += (size_t)MAX(size, 0);
			if (!size || (size < 0 && errno != EAGAIN))
				cleanup__close(&control->fd);
		} else if (received->count) {
			/* As in perf, a command that is written in one piece needs no newline. */
			buffer__add_char(received, '\n');
		} else {
			break;
		}
	}
	return NULL;
}

void control__acknowledge(const struct control *control)
{
	if (poll(&(struct pollfd){ .fd = control->ack_fd, .events = POLLOUT }, 1, 0) > 0)
		file__write(control->ack_fd, ACK, sizeof(ACK));
}

void control__close(struct control *control)
{
	if (!control->is_open)
		return;
	cleanup__close(&control->fd);
	cleanup__close(&control->ack_fd);
	buffer__free(&control->received);
}
