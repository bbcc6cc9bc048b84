#include "util/capture/session.h"
#include "util/base/clock.h"
#include "util/base/notice.h"
#include "util/base/text.h"
#include "util/event/logical-event.h"
#include <sys/eventfd.h>

struct error *session__open(struct session *session, const struct capture_settings *settings)
{
	session->signals.fd = -1;
	session->dump_fd = settings->wants_dumps ? eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) : -1;
	session->delay = settings->delay;
	getrlimit(RLIMIT_NOFILE, &session->nr_descriptors);
	if (settings->delay < 0 && !settings->control)
		return error__usage("-D -1 waits for 'enable', so it needs --control");
	TRY(target__resolve(&session->target, settings));
	if (settings->control)
		TRY(control__open(&session->control, settings->control));
	return signals__open(&session->signals, settings->wants_dumps);
}

struct error *session__prepare(struct session *session, const struct capture_settings *settings)
{
	workload__close(&session->workload);
	counters__close(&session->counters);
	setrlimit(RLIMIT_NOFILE, &session->nr_descriptors);
	session->is_over = false;
	session->enabled_at = session->target.command.count = 0;
	if (!settings->command[0])
		return NULL;
	TRY(workload__prepare(&session->workload, settings->command, &session->signals.before, settings->streams));
	id_set__add(&session->target.command, session->workload.pid);
	return NULL;
}

/* A thread that is born while counters are being switched inherits their old state, and hands it on. */
static struct error *enable(struct session *session, bool is_sideband)
{
	target__hold_if_growing(&session->target);
	for_each_item(counter, &session->counters) {
		const struct event *leader = counter->event->leader;

		if (leader->attr.task == is_sideband && !leader->attr.enable_on_exec)
			TRY(counter__enable(counter));
	}
	return NULL;
}

struct error *session__start_sideband(struct session *session)
{
	return enable(session, true);
}

struct error *session__start(struct session *session)
{
	session->enabled_at = session->delay ? 0 : clock__now();
	session->due = session->delay > 0 ? clock__now() + (u64)session->delay * NSEC_PER_MSEC : 0;
	if (!session->delay)
		TRY(enable(session, false));
	target__release(&session->target);
	return session->workload.pid ? workload__start(&session->workload) : NULL;
}

void session__stop(struct session *session)
{
	for_each_item(counter, &session->counters)
		counter__disable(counter);
}

/* On a hybrid CPU, cycles names both cpu_core/cycles/ and cpu_atom/cycles/. */
static bool has_name(const struct event *event, const char *name)
{
	AUTO_FREE char *logical_name = event_name__strip_pmu(event->name);

	return text__equal(event->name, name) || text__equal(logical_name, name);
}

/* An empty name is all events. Side-band never stops, so that later samples keep their names. */
static void turn(struct session *session, const char *name, bool is_on)
{
	bool is_known = !*name;

	target__hold_if_growing(&session->target);
	session->enabled_at = is_on && !session->enabled_at ? clock__now() : session->enabled_at;
	for_each_item(counter, &session->counters) {
		if (counter->event->attr.task || (*name && !has_name(counter->event, name)))
			continue;
		is_known = true;
		if (is_on)
			error__free(counter__enable(counter));
		else
			counter__disable(counter);
	}
	target__release(&session->target);
	if (!is_known)
		notice__post(NOTICE_WARNING, "--control: there is no event '%s'", name);
}

static void obey(struct session *session, char *line)
{
	char *name = line + strspn(line, " \t");
	const char *command = strsep(&name, " \t");

	if (text__equal(command, "enable") || text__equal(command, "disable"))
		turn(session, name ? text__trim(name) : "", *command == 'e');
	else if (text__equal(command, "stop"))
		session->is_over = true;
	else if (text__equal(command, "snapshot") && session->dump_fd >= 0)
		eventfd_write(session->dump_fd, 1);
	else if (!text__equal(command, "ping"))
		notice__post(
			NOTICE_WARNING,
			"--control: '%s' is not one of enable, disable, stop, ping and, with --overwrite or --switch-output, snapshot",
			command);
	control__acknowledge(&session->control);
}

void session__wait(struct session *session, struct pollfd *watched, size_t count, u64 patience)
{
	u64 now = session->due ? clock__now() : 0;
	struct timespec timeout =
		clock__timespec(session->due ? MIN(patience, session->due - MIN(now, session->due)) : patience);

	watched[0] = (struct pollfd){ .fd = session->signals.fd, .events = POLLIN };
	watched[1] = (struct pollfd){ .fd = session->control.is_open ? session->control.fd : -1, .events = POLLIN };
	ppoll(watched, count, &timeout, NULL);
	if (session->due && clock__now() >= session->due) {
		session->due = 0;
		turn(session, "", true);
	}
	if (watched[0].revents) {
		if (signals__collect(&session->signals))
			eventfd_write(session->dump_fd, 1);
		session->is_over |= session->signals.stop_signal ||
				    (session->workload.pid && workload__has_ended(&session->workload));
	}
	for (char *line; watched[1].revents && (line = control__receive(&session->control)); free(line))
		obey(session, line);
}

int session__end_workload(struct session *session)
{
	struct pollfd signals = { .fd = session->signals.fd, .events = POLLIN };
	struct workload *workload = &session->workload;
	int stop_signal = session->signals.stop_signal;

	if (!workload->was_started || workload__has_ended(workload))
		return workload->status;
	workload__signal(workload, SIGTERM);
	for (session->signals.stop_signal = 0; !workload__has_ended(workload) && !session->signals.stop_signal;) {
		poll(&signals, 1, -1);
		signals__collect(&session->signals);
	}
	return stop_signal ? STATUS_SIGNAL_BASE + stop_signal : 0;
}

void session__close(struct session *session)
{
	counters__close(&session->counters);
	workload__close(&session->workload);
	signals__close(&session->signals);
	control__close(&session->control);
	cleanup__close(&session->dump_fd);
	target__free(&session->target);
}
