#include "util/sys/kernel-files.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "util/base/text.h"

static const char *root(const char *variable, const char *usual)
{
	const char *value = secure_getenv(variable);

	return value && *value ? value : usual;
}

const char *procfs__root(void)
{
	return root("PROF_PROCFS", "/proc");
}

const char *sysfs__root(void)
{
	return root("PROF_SYSFS", "/sys");
}

PRINTF_LIKE(3, 0)
static struct error *load_under(const char *directory, struct buffer *contents, const char *format, va_list arguments)
{
	AUTO_FREE char *name = memory__vformat(format, arguments);
	AUTO_FREE char *path = memory__format("%s/%s", directory, name);

	return file__load(path, contents);
}

struct error *procfs__load(struct buffer *contents, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	struct error *error = load_under(procfs__root(), contents, format, arguments);
	va_end(arguments);
	return error;
}

struct error *sysfs__load(struct buffer *contents, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	struct error *error = load_under(sysfs__root(), contents, format, arguments);
	va_end(arguments);
	return error;
}

char *sysfs__read_line(const char *format, ...)
{
	AUTO_BUFFER(contents);
	va_list arguments;

	va_start(arguments, format);
	struct error *error = load_under(sysfs__root(), &contents, format, arguments);
	va_end(arguments);
	return error__succeeded(error) ? memory__string(contents.items, strcspn(contents.items, "\n")) : NULL;
}

void sysfs__find(glob_t *found, const char *format, ...)
{
	AUTO_BUFFER(pattern);
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *rest = memory__vformat(format, arguments);
	va_end(arguments);
	for (const char *letter = sysfs__root(); *letter; letter++)
		buffer__format(&pattern, "%s%c", strchr("*?[\\", *letter) ? "\\" : "", *letter);
	buffer__format(&pattern, "/%s", rest);
	glob(buffer__text(&pattern), 0, NULL, found);
}

struct error *sysctl__read_kernel(const char *name, s64 *value)
{
	AUTO_BUFFER(contents);
	char *end;

	TRY(procfs__load(&contents, "sys/kernel/%s", name));
	*value = strtoll(contents.items, &end, 10);
	if (end == contents.items || end[strspn(end, " \t\r\n")])
		return error__new("kernel.%s does not hold a number", name);
	return NULL;
}

bool procfs__is_in_child_pid_namespace(void)
{
	const ino_t initial_inode = 0xEFFFFFFC; /* the kernel's PROC_PID_INIT_INO */
	AUTO_FREE char *path = memory__format("%s/self/ns/pid", procfs__root());
	struct stat status;

	return !stat(path, &status) && status.st_ino != initial_inode;
}

const char *procfs__find_field(const char *contents, const char *name)
{
	for (const char *line = contents; *line; line += strcspn(line, "\n"), line += *line == '\n') {
		if (!text__starts_with(line, name))
			continue;
		const char *colon = line + strlen(name);

		colon += strspn(colon, " \t");
		if (*colon == ':')
			return colon + 1 + strspn(colon + 1, " \t");
	}
	return NULL;
}

static struct error *list_numbered(const char *path, id_set *ids)
{
	DIR *directory = opendir(path);
	u64 id;

	if (!directory)
		return error__system(errno, "cannot list %s", path);
	for (const struct dirent *entry; (entry = readdir(directory));) {
		if (text__to_u64(entry->d_name, INT32_MAX, &id))
			id_set__add(ids, (s32)id);
	}
	closedir(directory);
	return NULL;
}

struct error *procfs__list_processes(id_set *pids)
{
	return list_numbered(procfs__root(), pids);
}

struct error *procfs__list_threads(s32 pid, id_set *tids)
{
	AUTO_FREE char *path = memory__format("%s/%d/task", procfs__root(), pid);

	return list_numbered(path, tids);
}

struct error *procfs__list_descriptors(s32 pid, id_set *descriptors)
{
	AUTO_FREE char *path = memory__format("%s/%d/fd", procfs__root(), pid);

	return list_numbered(path, descriptors);
}

static s32 last_number(const char *field, s32 otherwise)
{
	const char *tab = field ? memrchr(field, '\t', strcspn(field, "\n")) : NULL;

	return field ? (s32)strtoll(tab ? tab : field, NULL, 10) : otherwise;
}

struct error *procfs__read_task(s32 tid, struct task_status *status)
{
	AUTO_BUFFER(contents);

	TRY(procfs__load(&contents, "%d/status", tid));
	const char *name = strchr(contents.items, '\t');
	const char *pid = procfs__find_field(contents.items, "Tgid");
	const char *parent = procfs__find_field(contents.items, "PPid");

	if (!name || !pid || !parent)
		return error__new("the status of task %d lacks its name, process or parent", tid);
	*status =
		(struct task_status){ .pid = (s32)strtol(pid, NULL, 10), .parent_pid = (s32)strtol(parent, NULL, 10) };
	status->own_pid = last_number(procfs__find_field(contents.items, "NStgid"), status->pid);
	const char *state = procfs__find_field(contents.items, "State");

	status->is_zombie = state && *state == 'Z';
	status->nr_threads = (u32)last_number(procfs__find_field(contents.items, "Threads"), 1);
	/* The last of a task's user ids is the one that owns the files which it creates. */
	status->owner = (uid_t)last_number(procfs__find_field(contents.items, "Uid"), 0);
	/* The kernel writes a newline in a name as \n, and a backslash as two. */
	for (size_t length = 0; length < sizeof(status->name) - 1 && *++name && *name != '\n'; length++) {
		bool is_escape = name[0] == '\\' && name[1];

		name += is_escape;
		status->name[length] = (char)(is_escape && *name == 'n' ? '\n' : *name);
	}
	return NULL;
}
