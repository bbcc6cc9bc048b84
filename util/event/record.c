#include "util/event/record.h"

#include <fnmatch.h>
#include <sys/mman.h>

#include "util/base/text.h"

/* Samples that a BPF filter dropped on purpose. */

const char *record__type_name(u32 type)
{
	static const char *const kernel_names[] = {
		NULL,
		"MMAP",
		"LOST",
		"COMM",
		"EXIT",
		"THROTTLE",
		"UNTHROTTLE",
		"FORK",
		"READ",
		"SAMPLE",
		"MMAP2",
		"AUX",
		"ITRACE_START",
		"LOST_SAMPLES",
		"SWITCH",
		"SWITCH_CPU_WIDE",
		"NAMESPACES",
		"KSYMBOL",
		"BPF_EVENT",
		"CGROUP",
		"TEXT_POKE",
		"AUX_OUTPUT_HW_ID",
		"CALLCHAIN_DEFERRED",
	};
	static const char *const tool_names[] = {
		"ATTR",		 "EVENT_TYPE",	"TRACING_DATA",	  "BUILD_ID",	"FINISHED_ROUND", "ID_INDEX",
		"AUXTRACE_INFO", "AUXTRACE",	"AUXTRACE_ERROR", "THREAD_MAP", "CPU_MAP",	  "STAT_CONFIG",
		"STAT",		 "STAT_ROUND",	"EVENT_UPDATE",	  "TIME_CONV",	"FEATURE",	  "COMPRESSED",
		"FINISHED_INIT", "COMPRESSED2", "BPF_METADATA",
	};

	if (type < ARRAY_SIZE(kernel_names))
		return kernel_names[type];
	type -= RECORD_FIRST_TOOL_TYPE;
	return type < ARRAY_SIZE(tool_names) ? tool_names[type] : NULL;
}

u64 record__payload_size(const u8 *record)
{
	struct cursor body = record__body(record);

	if (record__type(record) == RECORD_AUXTRACE)
		return cursor__u64(&body);
	return record__type(record) == RECORD_TRACING_DATA ? cursor__u32(&body) : 0;
}

size_t record__begin(struct buffer *out, u32 type, u16 misc)
{
	struct perf_event_header header = { .type = type, .misc = misc };

	buffer__add(out, &header, sizeof(header));
	return out->count - sizeof(header);
}

void record__end(struct buffer *out, size_t start)
{
	u16 size = (u16)(out->count - start);

	memcpy(out->items + start + offsetof(struct perf_event_header, size), &size, sizeof(size));
}

bool record__parse_comm(const u8 *record, struct comm_record *comm)
{
	struct cursor body = record__body(record);

	comm->pid = (s32)cursor__u32(&body);
	comm->tid = (s32)cursor__u32(&body);
	comm->name = cursor__string(&body);
	return !body.overrun;
}

bool record__parse_task(const u8 *record, struct task_record *task)
{
	struct cursor body = record__body(record);

	task->pid = (s32)cursor__u32(&body);
	task->parent_pid = (s32)cursor__u32(&body);
	task->tid = (s32)cursor__u32(&body);
	task->parent_tid = (s32)cursor__u32(&body);
	return !body.overrun;
}

static void parse_file_identity(const u8 *record, struct cursor *body, struct mmap_record *mmap)
{
	if (record__misc(record) & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		const u8 *size = cursor__bytes(body, sizeof(u32));
		const u8 *bytes = cursor__bytes(body, BUILD_ID_MAX_SIZE);

		if (size && bytes)
			mmap->file.build_id = build_id__from(bytes, *size);
		return;
	}
	mmap->file.major = cursor__u32(body);
	mmap->file.minor = cursor__u32(body);
	mmap->file.inode = cursor__u64(body);
	mmap->file.generation = cursor__u64(body);
}

bool record__parse_mmap(const u8 *record, struct mmap_record *mmap)
{
	struct cursor body = record__body(record);

	*mmap = (struct mmap_record){ .protection = record__misc(record) & PERF_RECORD_MISC_MMAP_DATA ? 0 : PROT_EXEC };
	mmap->pid = (s32)cursor__u32(&body);
	mmap->tid = (s32)cursor__u32(&body);
	mmap->start = cursor__u64(&body);
	mmap->size = cursor__u64(&body);
	mmap->offset = cursor__u64(&body);
	if (record__type(record) == PERF_RECORD_MMAP2) {
		parse_file_identity(record, &body, mmap);
		mmap->protection = cursor__u32(&body);
		mmap->flags = cursor__u32(&body);
	}
	mmap->path = cursor__string(&body);
	return !body.overrun;
}

bool mmap_record__is_anonymous(const struct mmap_record *mmap)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage", "[stack",
						"/SYSV",  "[heap]",    "[anon",		 "/memfd:doublemapper" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (text__starts_with(mmap->path, prefixes[i]))
			return true;
	}
	return false;
}

bool mmap_record__is_jitdump(const struct mmap_record *mmap)
{
	return mmap->path[0] == '/' && !fnmatch("jit-[0-9]*.dump", basename(mmap->path), 0);
}

struct content_key file_identity__get_content_key(const struct file_identity *identity)
{
	struct content_key key = { 0 };

	memcpy(key.build_id, identity->build_id.bytes, sizeof(key.build_id));
	if (!identity->build_id.size) {
		key.inode = identity->inode;
		key.generation = identity->generation;
		key.device = file_identity__get_device(identity);
	}
	return key;
}

bool record__parse_ksymbol(const u8 *record, struct ksymbol_record *ksymbol)
{
	struct cursor body = record__body(record);

	ksymbol->start = cursor__u64(&body);
	ksymbol->size = cursor__u32(&body);
	ksymbol->type = cursor__u16(&body);
	ksymbol->is_removal = cursor__u16(&body) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
	ksymbol->name = cursor__string(&body);
	return !body.overrun;
}

bool record__parse_cgroup(const u8 *record, struct cgroup_record *cgroup)
{
	struct cursor body = record__body(record);

	cgroup->id = cursor__u64(&body);
	cgroup->path = cursor__string(&body);
	return !body.overrun;
}

static void add_lost_samples(struct record_counts *counts, u16 misc, u64 nr_samples)
{
	if (misc & MISC_LOST_SAMPLES_SKIPPED)
		counts->skipped_ticks += nr_samples;
	else if (!(misc & MISC_LOST_SAMPLES_BPF))
		counts->lost_samples += nr_samples;
	if (misc & MISC_LOST_SAMPLES_OVERFLOW)
		counts->overflowed_samples += nr_samples;
}

void record_counts__add(struct record_counts *counts, const u8 *record)
{
	struct cursor body = record__body(record);
	u32 type = record__type(record);

	counts->by_type[type < RECORD_NR_TYPES ? type : 0]++;
	if (type == PERF_RECORD_LOST) {
		cursor__u64(&body);
		counts->lost_records += cursor__u64(&body);
	} else if (type == PERF_RECORD_LOST_SAMPLES) {
		add_lost_samples(counts, record__misc(record), cursor__u64(&body));
	}
}

void record_counts__merge(struct record_counts *sum, const struct record_counts *part)
{
	for (size_t i = 0; i < RECORD_NR_TYPES; i++)
		sum->by_type[i] += part->by_type[i];
	sum->lost_records += part->lost_records;
	sum->lost_samples += part->lost_samples;
	sum->overflowed_samples += part->overflowed_samples;
	sum->skipped_ticks += part->skipped_ticks;
}
