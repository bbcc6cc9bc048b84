#include "util/sys/tracefs.h"

#include <errno.h>
#include <glob.h>
#include <libgen.h>
#include <sys/mount.h>

#include "util/sys/kernel-files.h"

/* The option mode= applies to the root alone. The files below it are readable by their group, which gid= sets. */
static struct error *denied(const char *root)
{
	if (!geteuid())
		return error__new("no permission to read the tracepoints in %s, even as root: a user namespace or a "
				  "security module forbids it",
				  root);
	return error__new("no permission to read the tracepoints in %s. Run as root, or open them to your group: "
			  "sudo mount -o remount,mode=750,gid=%u %s",
			  root, getgid(), root);
}

/* Returns 0 if tracefs is there, or an errno value. */
static int probe(const char *root)
{
	AUTO_FREE char *events = memory__format("%s/events", root);

	return access(events, R_OK | X_OK) ? errno : 0;
}

static struct error *make_mount_error(const char *root, int code)
{
	struct error *error = error__system(code, "tracepoints need tracefs, which cannot be mounted");

	if (code == ENODEV || code == ENOENT)
		return error__advise(error, "The kernel has no tracefs, or sysfs is not mounted.");
	if (!geteuid())
		return error__advise(error, "In a container, bind-mount the host's /sys/kernel/tracing at %s.", root);
	return error__advise(error, "Run as root, or mount it: sudo mount -t tracefs nodev %s", root);
}

static struct error *find_root(char **root)
{
	AUTO_FREE char *usual = memory__format("%s/kernel/tracing", sysfs__root());
	AUTO_FREE char *under_debugfs = memory__format("%s/kernel/debug/tracing", sysfs__root());
	int code = probe(usual);

	if (code && !probe(under_debugfs)) {
		*root = TAKE(under_debugfs);
		return NULL;
	}
	if (code == EACCES)
		return denied(usual);
	if (code && mount("nodev", usual, "tracefs", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL))
		return make_mount_error(usual, errno);
	*root = TAKE(usual);
	return NULL;
}

struct error *tracefs__load(struct buffer *contents, const char *path)
{
	AUTO_FREE char *root = NULL;

	TRY(find_root(&root));
	AUTO_FREE char *full_path = memory__format("%s/%s", root, path);

	return file__load(full_path, contents);
}

/* `path` is ROOT/events/SYSTEM/NAME/id, and is cut up. */
static struct error *add_match(const char *root, char *path, tracepoint_name_list *found)
{
	AUTO_BUFFER(id);

	if (access(path, R_OK))
		return denied(root);
	TRY(file__load(path, &id));
	char *directory = dirname(path);
	char *name = memory__copy_string(basename(directory));

	vector__push(found, (struct tracepoint_name){ .system = memory__copy_string(basename(dirname(directory))),
						      .name = name,
						      .id = strtoull(id.items, NULL, 10) });
	return NULL;
}

struct error *tracefs__find(const char *system, const char *name, tracepoint_name_list *found)
{
	AUTO_FREE char *root = NULL;

	TRY(find_root(&root));
	AUTO_FREE char *pattern = memory__format("%s/events/%s/%s/id", root, system, name);
	AUTO_GLOB(matches);

	if (strchr(system, '/') || strchr(name, '/') || glob(pattern, 0, NULL, &matches))
		return NULL;
	for (size_t i = 0; i < matches.gl_pathc; i++)
		TRY(add_match(root, matches.gl_pathv[i], found));
	return NULL;
}

void tracefs__free_names(tracepoint_name_list *names)
{
	for_each_item(name, names) {
		free(name->system);
		free(name->name);
	}
	vector__free(names);
}
