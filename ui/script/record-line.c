/* The lines of --show-*-events. */
#include "ui/script/line.h"

#include <sys/mman.h>

#include "util/base/text.h"

#define NAMESPACES_A_LINE 4

static void add_mmap(const u8 *record, struct buffer *out)
{
	struct mmap_record mmap;

	if (!record__parse_mmap(record, &mmap))
		return;
	buffer__format(out, " %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64, mmap.pid, mmap.tid, mmap.start,
		       mmap.size, mmap.offset);
	if (record__type(record) == PERF_RECORD_MMAP) {
		buffer__add_text(out, mmap.protection ? "]: x " : "]: r ");
		text__add_name(out, mmap.path);
		return;
	}
	if (record__misc(record) & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		buffer__add_text(out, " <");
		build_id__add_text(&mmap.file.build_id, out);
		buffer__add_char(out, '>');
	} else {
		buffer__format(out, " %02x:%02x %" PRIu64 " %" PRIu64, mmap.file.major, mmap.file.minor,
			       mmap.file.inode, mmap.file.generation);
	}
	buffer__format(out, "]: %c%c%c%c ", mmap.protection & PROT_READ ? 'r' : '-',
		       mmap.protection & PROT_WRITE ? 'w' : '-', mmap.protection & PROT_EXEC ? 'x' : '-',
		       mmap.flags & MAP_SHARED ? 's' : 'p');
	text__add_name(out, mmap.path);
}

static void add_comm(const u8 *record, struct buffer *out)
{
	struct comm_record comm;

	record__parse_comm(record, &comm);
	buffer__add_text(out, record__misc(record) & PERF_RECORD_MISC_COMM_EXEC ? " exec: " : ": ");
	text__add_name(out, comm.name);
	buffer__format(out, ":%d/%d", comm.pid, comm.tid);
}

static void add_task(const u8 *record, struct buffer *out)
{
	struct task_record task;

	record__parse_task(record, &task);
	buffer__format(out, "(%d:%d):(%d:%d)", task.pid, task.tid, task.parent_pid, task.parent_tid);
}

static void add_switch(const u8 *record, struct buffer *out)
{
	bool is_out = record__misc(record) & PERF_RECORD_MISC_SWITCH_OUT;
	struct cursor body = record__body(record);
	s32 pid = (s32)cursor__u32(&body), tid = (s32)cursor__u32(&body);

	buffer__format(out, " %-11s",
		       !is_out							    ? "IN"
		       : record__misc(record) & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? "OUT preempt"
										    : "OUT");
	if (record__type(record) == PERF_RECORD_SWITCH_CPU_WIDE)
		buffer__format(out, "  %s pid/tid: %5d/%-5d", is_out ? "next" : "prev", pid, tid);
}

static void add_lost(const u8 *record, struct buffer *out)
{
	struct cursor body = record__body(record);

	cursor__u64(&body);
	buffer__format(out, " lost %" PRIu64, cursor__u64(&body));
}

static void add_namespaces(const u8 *record, struct buffer *out)
{
	static const char *const names[] = { "net", "uts", "ipc", "pid", "user", "mnt", "cgroup" };
	struct cursor body = record__body(record);
	s32 pid = (s32)cursor__u32(&body), tid = (s32)cursor__u32(&body);
	u64 count = cursor__u64(&body);

	buffer__format(out, " %d/%d - nr_namespaces: %" PRIu64 "\n\t\t[", pid, tid, count);
	for (u64 i = 0; i < count && !body.overrun; i++) {
		u64 device = cursor__u64(&body), inode = cursor__u64(&body);

		buffer__format(out, "%s%" PRIu64 "/%s: %" PRIu64 "/%#" PRIx64 "%s",
			       i && i % NAMESPACES_A_LINE == 0 ? "\n\t\t " : "", i,
			       i < ARRAY_SIZE(names) ? names[i] : "UNKNOWN", device, inode, i + 1 < count ? ", " : "]");
	}
}

static void add_cgroup(const u8 *record, struct buffer *out)
{
	struct cgroup_record cgroup;

	record__parse_cgroup(record, &cgroup);
	buffer__format(out, " cgroup: %" PRIu64 " ", cgroup.id);
	text__add_name(out, cgroup.path);
}

static void add_ksymbol(const u8 *record, struct buffer *out)
{
	struct ksymbol_record ksymbol;

	record__parse_ksymbol(record, &ksymbol);
	buffer__format(out, " addr %" PRIx64 " len %u type %u flags 0x%x name ", ksymbol.start, ksymbol.size,
		       ksymbol.type, ksymbol.is_removal);
	text__add_name(out, ksymbol.name);
}

static void add_bpf_event(const u8 *record, struct buffer *out)
{
	struct cursor body = record__body(record);
	u16 type = cursor__u16(&body), flags = cursor__u16(&body);

	buffer__format(out, " type %u, flags %u, id %u", type, flags, cursor__u32(&body));
}

static const struct record_printer {
	void (*add)(const u8 *record, struct buffer *out);
	size_t tid_offset; /* of the thread that it is about, after the pid at the start; 0 if the trailer says */
} printers[] = {
	[PERF_RECORD_MMAP] = { add_mmap, sizeof(u32) },
	[PERF_RECORD_MMAP2] = { add_mmap, sizeof(u32) },
	[PERF_RECORD_COMM] = { add_comm, sizeof(u32) },
	[PERF_RECORD_FORK] = { add_task, 2 * sizeof(u32) },
	[PERF_RECORD_EXIT] = { add_task, 2 * sizeof(u32) },
	[PERF_RECORD_NAMESPACES] = { add_namespaces, sizeof(u32) },
	[PERF_RECORD_SWITCH] = { add_switch },
	[PERF_RECORD_SWITCH_CPU_WIDE] = { add_switch },
	[PERF_RECORD_LOST] = { add_lost },
	[PERF_RECORD_KSYMBOL] = { add_ksymbol },
	[PERF_RECORD_BPF_EVENT] = { add_bpf_event },
	[PERF_RECORD_CGROUP] = { add_cgroup },
};

void line__add_record(struct line_writer *writer, const struct event *event, const struct sample *trailer,
		      const struct keyed *item)
{
	const struct record_printer *printer = &printers[record__type(item->pointer)];
	struct cursor body = record__body(item->pointer);
	s32 pid = trailer->pid, tid = trailer->tid;

	if (printer->tid_offset) {
		pid = (s32)cursor__u32(&body);
		cursor__bytes(&body, printer->tid_offset - sizeof(u32));
		tid = (s32)cursor__u32(&body);
	}
	resolver__enter(&writer->resolver, pid, tid, item->key);
	line__add_start(writer, event, trailer, item->pointer);
	buffer__format(writer->out, "PERF_RECORD_%s", record__type_name(record__type(item->pointer)));
	printer->add(item->pointer, writer->out);
	buffer__add_char(writer->out, '\n');
}
