/* The channel of --control, on which another program sends commands, one on a line. */
#pragma once

#include "util/base/buffer.h"
#include "util/base/error.h"

struct control {
	bool is_open;
	int fd, ack_fd; /* the second may be -1 */
	struct buffer received;
};

/* `address` is fifo:COMMANDS[,ACKS] or fd:COMMANDS[,ACKS]. */
MUST_CHECK struct error *control__open(struct control *control, const char *address);
/* The next whole command, for the caller to free, or NULL. It does not wait. */
char *control__receive(struct control *control);
void control__acknowledge(const struct control *control);
void control__close(struct control *control);
