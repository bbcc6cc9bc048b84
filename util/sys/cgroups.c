#include "util/sys/cgroups.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <mntent.h>

#include "util/base/cleanup.h"
#include "util/base/text.h"
#include "util/sys/kernel-files.h"

char *cgroups__find_root(void)
{
	AUTO_FREE char *path = memory__format("%s/mounts", procfs__root());
	FILE *mounts = setmntent(path, "re");
	char *root = NULL;

	for (const struct mntent *mount; mounts && (mount = getmntent(mounts));) {
		if ((text__equal(mount->mnt_type, "cgroup") && hasmntopt(mount, "perf_event")) ||
		    (!root && text__equal(mount->mnt_type, "cgroup2"))) {
			free(root);
			root = memory__copy_string(mount->mnt_dir);
		}
	}
	if (mounts)
		endmntent(mounts);
	return root;
}

struct error *cgroups__open(const char *name, int *fd)
{
	AUTO_FREE char *root = cgroups__find_root();

	if (!root)
		return error__new(
			"-G needs cgroups, which are not mounted. Mount them: sudo mount -t cgroup2 none /sys/fs/cgroup");

	AUTO_FREE char *path = memory__format("%s/%s", root, name + (text__starts_with(name, root) ? strlen(root) : 0));

	*fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return *fd < 0 ? error__system(errno, "cannot open the cgroup %s under %s", name, root) : NULL;
}

/* A cgroup's id is its file handle. */
static void visit_tree(const char *path, size_t root_length, cgroup_visitor *visit, void *context)
{
	AUTO_FREE struct file_handle *handle = memory__zeroed(1, sizeof(*handle) + sizeof(u64));
	DIR *folder = opendir(path);
	int mount_id;
	u64 id;

	if (!folder)
		return;
	handle->handle_bytes = sizeof(id);
	if (!name_to_handle_at(dirfd(folder), "", handle, &mount_id, AT_EMPTY_PATH)) {
		memcpy(&id, handle->f_handle, sizeof(id));
		visit(context, id, path[root_length] ? path + root_length : "/");
	}
	for (const struct dirent *entry; (entry = readdir(folder));) {
		if (entry->d_type != DT_DIR || text__equal(entry->d_name, ".") || text__equal(entry->d_name, ".."))
			continue;

		AUTO_FREE char *inner = memory__format("%s/%s", path, entry->d_name);

		visit_tree(inner, root_length, visit, context);
	}
	closedir(folder);
}

void cgroups__visit(cgroup_visitor *visit, void *context)
{
	AUTO_FREE char *root = cgroups__find_root();

	if (root)
		visit_tree(root, strlen(root), visit, context);
}
