#include "ui/crash.h"

#include <limits.h>
#include <signal.h>
#include <sys/wait.h>

#include "ui/output.h"
#include "util/base/file.h"
#include "util/base/guard.h"
#include "util/base/text.h"
#include "util/sys/workload.h"

#define MAX_MESSAGE_SIZE (PATH_MAX + 256)

/* Built without the heap, which may be corrupt. */
struct crash_message {
	char text[MAX_MESSAGE_SIZE];
	size_t length;
};

/* Leaves room for a newline and a NUL. */
static void append_bytes(struct crash_message *message, const char *bytes, size_t size)
{
	size = MIN(size, sizeof(message->text) - 2 - message->length);
	memcpy(message->text + message->length, bytes, size);
	message->length += size;
}

/* An async-signal-safe text__add_printable(). */
static void append_text(struct crash_message *message, const char *text)
{
	static const char digits[] = "0123456789abcdef";

	for (const char *end = text + strlen(text); text < end;) {
		size_t size = text__character_length(text, (size_t)(end - text));

		if (size && !text__is_control(text, size)) {
			append_bytes(message, text, size);
			text += size;
		} else {
			const char escape[] = { '\\', 'x', digits[(u8)*text >> 4], digits[*text & 0xf] };

			append_bytes(message, escape, sizeof(escape));
			text++;
		}
	}
}

static void format_message(struct crash_message *message, const struct guard_failure *failure)
{
	append_text(message, "prof: ");
	append_text(message, failure->cause);
	append_text(message, " while reading ");
	append_text(message, failure->scope->path);
	append_text(message, " with ");
	append_text(message, failure->scope->library);
	append_text(message, ". Either the file is corrupt, or this is a bug in prof or in the library.");
	message->text[message->length++] = '\n';
}

static void write_stderr(const char *text)
{
	file__write(STDERR_FILENO, text, strlen(text));
}

/* execve() also ends the other threads, discards the heap and closes the perf events. Returns only on failure. */
static void exec_waiter(pid_t child, const char *deferred_message)
{
	char digits[sizeof("4294967295")] = "";
	char *first_digit = digits + sizeof(digits) - 1;

	for (; child; child /= 10)
		*--first_digit = (char)('0' + child % 10);
	execle("/proc/self/exe", CRASH_WAITER_NAME, first_digit, deferred_message, NULL, environ);
}

int crash__wait_for_child(char **arguments)
{
	sigset_t empty_mask;
	u64 child;

	if (!arguments[0] || !arguments[1] || !text__to_u64(arguments[0], INT_MAX, &child))
		return EXIT_FAILURE;
	sigemptyset(&empty_mask);
	sigprocmask(SIG_SETMASK, &empty_mask, NULL);
	waitpid((pid_t)child, NULL, 0);
	write_stderr(arguments[1]);
	return EXIT_FAILURE;
}

static void handle_failure(const struct guard_failure *failure)
{
	static struct crash_message message;
	pid_t pager = output__get_pager_pid(), workload = workload__get_running_pid();

	output__prepare_abrupt_exit();
	if (!failure->scope)
		return;
	format_message(&message, failure);
	if (pager && !failure->has_external_handler)
		exec_waiter(pager, message.text);
	write_stderr(message.text);
	if (failure->has_external_handler)
		return;
	if (workload) {
		write_stderr("prof: sampling has stopped; waiting for the command to exit\n");
		exec_waiter(workload, "");
	}
	_exit(EXIT_FAILURE);
}

void crash__install_handler(void)
{
	guard__set_failure_handler(handle_failure);
}
