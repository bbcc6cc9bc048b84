#include "util/capture/probes.h"
#include "util/base/notice.h"
#include <errno.h>
#include <sys/syscall.h>

/* Each is a set of bits in the attributes. */
static const struct feature {
	const char *name, *since;
	bool is_noticed; /* the user asked for it, and nothing takes its place */
	struct perf_event_attr bits, substitute;
} features[] = {
	{ "exact counts of lost samples", "6.0", .bits.read_format = PERF_FORMAT_LOST },
	{ "build ids in mappings", "5.12", .bits.build_id = 1 },
	{ "three weights in a sample", "5.12", .bits.sample_type = PERF_SAMPLE_WEIGHT_STRUCT,
	  .substitute.sample_type = PERF_SAMPLE_WEIGHT },
	{ "cgroups in samples", "5.7", true, .bits = { .sample_type = PERF_SAMPLE_CGROUP, .cgroup = 1 } },
	{ "names of new BPF programs", "5.1", .bits.ksymbol = 1 },
};

int probe__open(const struct perf_event_attr *attr, s32 tid, s32 cpu, int group_fd, unsigned long flags)
{
	/* The kernel may write its own size there. */
	struct perf_event_attr copy = *attr;

	copy.size = sizeof(copy);

	int fd = (int)syscall(SYS_perf_event_open, &copy, tid, cpu, group_fd, flags | PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

bool probe__means_absence(int code)
{
	return code == ENOENT || code == ENXIO || code == ENODEV || code == EOPNOTSUPP;
}

bool probe__means_refusal(int code)
{
	return code == EACCES || code == EPERM || code == ENOSYS;
}

int probe__try_open(const struct perf_event_attr *attr, s32 tid, s32 cpu)
{
	struct perf_event_attr disabled = *attr;

	disabled.disabled = 1;

	AUTO_CLOSE int fd = probe__open(&disabled, tid, cpu, -1, 0);

	return fd < 0 ? -fd : 0;
}

bool probe__can_open(const struct perf_event_attr *attr, s32 tid, s32 cpu)
{
	struct perf_event_attr toggled = *attr;

	toggled.exclude_guest = !attr->exclude_guest;
	return !probe__try_open(attr, tid, cpu) || !probe__try_open(&toggled, tid, cpu);
}

/* Returns 0 or an errno value. */
static int try(struct perf_event_attr attr)
{
	attr.exclude_kernel = attr.exclude_hv = 1;
	return probe__try_open(&attr, 0, -1);
}

bool probe__is_absent(const struct perf_event_attr *attr)
{
	struct perf_event_attr host_only = *attr;

	host_only.exclude_guest = 1; /* Apple's PMU requires it, and the other core PMUs accept it */

	int code = try(host_only);

	return probe__means_absence(code) || code == EINVAL;
}

static bool is_missing(const struct feature *feature)
{
	struct perf_event_attr attr = feature->bits;

	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_DUMMY;
	return try(attr) == EINVAL;
}

static bool drop(const struct feature *feature, struct perf_event_attr *attr)
{
	const u8 *bits = (const u8 *)&feature->bits, *substitute = (const u8 *)&feature->substitute;
	u8 *bytes = (u8 *)attr, had = 0;

	for (size_t i = 0; i < sizeof(*attr); i++)
		had |= bytes[i] & bits[i];
	for (size_t i = 0; had && i < sizeof(*attr); i++)
		bytes[i] = (u8)((bytes[i] & ~bits[i]) | substitute[i]);
	return had;
}

bool probe__drop_new_attributes(struct event_list *events)
{
	bool has_dropped = false;

	for (const struct feature *feature = features; feature < features + ARRAY_SIZE(features); feature++) {
		bool was_used = false;

		if (!is_missing(feature))
			continue;
		for_each_item(event, events)
			was_used |= drop(feature, &(*event)->attr);
		if (was_used && feature->is_noticed)
			notice__post(NOTICE_WARNING, "%s need Linux %s, so they are left out", feature->name,
				     feature->since);
		has_dropped |= was_used;
	}
	return has_dropped;
}

void probe__add_missing_features(struct buffer *list)
{
	for (const struct feature *feature = features; feature < features + ARRAY_SIZE(features); feature++) {
		if (is_missing(feature))
			buffer__format(list, "%s%s (Linux %s)", list->count ? ", " : "", feature->name, feature->since);
	}
}
