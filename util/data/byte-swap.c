#include "util/data/byte-swap.h"

#include "util/event/branch.h"

struct swapper {
	u8 *at, *end;
};

/* Returns the field's value. Past the end of the record it does nothing. */
static u64 swap(struct swapper *swapper, size_t size)
{
	u8 *field = swapper->at;

	if (size > (size_t)(swapper->end - field)) {
		swapper->at = swapper->end;
		return 0;
	}
	swapper->at += size;
	for (size_t i = 0; i < size / 2; i++) {
		u8 kept = field[i];

		field[i] = field[size - 1 - i];
		field[size - 1 - i] = kept;
	}
	return size == sizeof(u64) ? load_u64(field) : size == sizeof(u32) ? load_u32(field) : 0;
}

/* Each digit is the size of a field. */
static void swap_fields(struct swapper *swapper, const char *sizes)
{
	while (*sizes)
		swap(swapper, (size_t)(*sizes++ - '0'));
}

static void swap_words(struct swapper *swapper, u64 count)
{
	while (count-- && swapper->at < swapper->end)
		swap(swapper, sizeof(u64));
}

static void skip(struct swapper *swapper, u64 size)
{
	swapper->at += MIN(size, (u64)(swapper->end - swapper->at));
}

static u8 reverse_bits(u8 byte)
{
	unsigned int reversed = 0;

	for (unsigned int bit = 0; bit < 8; bit++)
		reversed = reversed << 1 | ((unsigned int)byte >> bit & 1U);
	return (u8)reversed;
}

/* The other byte order lays bit-fields out from the other end. This leaves the bits within each field reversed. */
static void mirror_bit_fields(struct swapper *swapper)
{
	for (size_t i = 0; i < sizeof(u64) && swapper->at < swapper->end; i++, swapper->at++)
		*swapper->at = reverse_bits(*swapper->at);
}

void byte_swap__attr(struct perf_event_attr *attr)
{
	struct swapper swapper = { .at = (u8 *)attr, .end = (u8 *)(attr + 1) };

	swap_fields(&swapper, "448888");
	mirror_bit_fields(&swapper);
	attr->precise_ip = (unsigned int)reverse_bits((u8)attr->precise_ip) >> 6 & 3;
	swap_fields(&swapper, "448888448422448");
}

void byte_swap__header(u8 *record)
{
	swap_fields(&(struct swapper){ .at = record, .end = record + RECORD_HEADER_SIZE }, "422");
}

static void swap_branches(const struct event *event, struct swapper *swapper)
{
	u64 count = swap(swapper, sizeof(u64));
	struct perf_branch_entry entry;

	swap_words(swapper, (event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX) != 0);
	for (u64 i = 0; i < count && (size_t)(swapper->end - swapper->at) >= sizeof(entry); i++) {
		swap_words(swapper, 2);
		mirror_bit_fields(swapper);
		memcpy(&entry, swapper->at - sizeof(entry), sizeof(entry));
		entry.cycles = (u16)(reverse_bits((u8)entry.cycles) << 8 | reverse_bits((u8)(entry.cycles >> 8)));
		entry.type = (unsigned int)reverse_bits((u8)entry.type) >> 4 & 0xf;
		memcpy(swapper->at - sizeof(entry), &entry, sizeof(entry));
	}
	swap_words(swapper, event->attr.branch_sample_type & SAMPLE_BRANCH_COUNTERS ? count : 0);
}

static void swap_counters(const struct event *event, struct swapper *swapper)
{
	u64 format = event->attr.read_format, count = format & PERF_FORMAT_GROUP ? (u16)swap(swapper, sizeof(u64)) : 1;

	swap_words(swapper, count_bits(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)) +
				    count * (1 + count_bits(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST))));
}

static void swap_if(const struct event *event, u64 field, struct swapper *swapper, const char *sizes)
{
	if (event__has(event, field))
		swap_fields(swapper, sizes);
}

static void swap_sample(const struct event *event, struct swapper *swapper)
{
	u64 type = event->attr.sample_type;

	swap_words(swapper, count_bits(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP)));
	swap_if(event, PERF_SAMPLE_TID, swapper, "44");
	swap_words(swapper,
		   count_bits(type & (PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
	swap_if(event, PERF_SAMPLE_CPU, swapper, "44");
	swap_if(event, PERF_SAMPLE_PERIOD, swapper, "8");
	if (type & PERF_SAMPLE_READ)
		swap_counters(event, swapper);
	if (type & PERF_SAMPLE_CALLCHAIN)
		swap_words(swapper, swap(swapper, sizeof(u64)));
	if (type & PERF_SAMPLE_RAW)
		skip(swapper, swap(swapper, sizeof(u32)));
	if (type & PERF_SAMPLE_BRANCH_STACK)
		swap_branches(event, swapper);
	if ((type & PERF_SAMPLE_REGS_USER) && swap(swapper, sizeof(u64)))
		swap_words(swapper, count_bits(event->attr.sample_regs_user));
	if (type & PERF_SAMPLE_STACK_USER)
		skip(swapper, swap(swapper, sizeof(u64)));
	swap_words(swapper, UINT64_MAX);
}

static const struct event *find_by_swapped_id(const struct event_list *events, const u8 *record, size_t offset)
{
	if (events->count == 1 || offset < RECORD_HEADER_SIZE || offset + sizeof(u64) > record__size(record))
		return events->items[0];
	const struct event *event = event_list__find(events, __builtin_bswap64(load_u64(record + offset)));

	return event ? event : events->items[0];
}

/* Leaves `swapper` at the rest of the record. */
static void swap_trailer(const struct event_list *events, const u8 *record, struct swapper *swapper)
{
	const struct event *event =
		find_by_swapped_id(events, record, record__size(record) - event__trailer_id_position(events->items[0]));
	size_t size = event__trailer_size(event);

	if (size > (size_t)(swapper->end - swapper->at))
		return;
	struct swapper trailer = { .at = swapper->end - size, .end = swapper->end };

	swapper->end = trailer.at;
	swap_if(event, PERF_SAMPLE_TID, &trailer, "44");
	swap_words(&trailer,
		   count_bits(event->attr.sample_type & (PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
	swap_if(event, PERF_SAMPLE_CPU, &trailer, "44");
	swap_words(&trailer, 1);
}

void byte_swap__body(const struct event_list *events, u8 *record)
{
	/* The fields before any text. */
	static const char *const layouts[RECORD_NR_TYPES] = {
		[PERF_RECORD_MMAP] = "44888",	  [PERF_RECORD_MMAP2] = "44888",
		[PERF_RECORD_COMM] = "44",	  [PERF_RECORD_EXIT] = "44448",
		[PERF_RECORD_FORK] = "44448",	  [PERF_RECORD_LOST] = "88",
		[PERF_RECORD_LOST_SAMPLES] = "8", [PERF_RECORD_SWITCH_CPU_WIDE] = "44",
		[PERF_RECORD_NAMESPACES] = "44",  [PERF_RECORD_KSYMBOL] = "8422",
		[PERF_RECORD_BPF_EVENT] = "224",  [PERF_RECORD_CGROUP] = "8",
		[RECORD_TRACING_DATA] = "4",	  [RECORD_BUILD_ID] = "4",
		[RECORD_AUXTRACE] = "8",	  [RECORD_EVENT_UPDATE] = "88",
		[RECORD_COMPRESSED2] = "8",
	};
	struct swapper swapper = { .at = record + RECORD_HEADER_SIZE, .end = record + record__size(record) };
	u32 type = record__type(record);

	if (type == PERF_RECORD_SAMPLE) {
		swap_sample(find_by_swapped_id(events, record, events->id_offset), &swapper);
		return;
	}
	if (type < RECORD_FIRST_TOOL_TYPE)
		swap_trailer(events, record, &swapper);
	if (type < RECORD_NR_TYPES && layouts[type])
		swap_fields(&swapper, layouts[type]);
	if (type == PERF_RECORD_MMAP2 && (record__misc(record) & PERF_RECORD_MISC_MMAP_BUILD_ID))
		skip(&swapper, sizeof(u32) + BUILD_ID_MAX_SIZE);
	else if (type == PERF_RECORD_MMAP2)
		swap_fields(&swapper, "4488");
	if (type == PERF_RECORD_MMAP2)
		swap_fields(&swapper, "44");
	else if (type == PERF_RECORD_NAMESPACES || type == RECORD_CALLCHAIN_DEFERRED)
		swap_words(&swapper, UINT64_MAX);
}
