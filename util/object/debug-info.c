#include "util/object/debug-info.h"

#include <dwarf.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "util/base/cursor.h"
#include "util/base/guard.h"
#include "util/base/table.h"
#include "util/base/text.h"
#include "util/object/dwarf-image.h"
#include "util/object/dwarf-scopes.h"

#define MAX_SHARDS 16
#define UNITS_TO_WALK 4096

/* The first is read only for lines. */
static const char *const sections[] = {
	"debug_line", "debug_line_str",	   "debug_info", "debug_abbrev", "debug_aranges",
	"debug_str",  "debug_str_offsets", "debug_addr", "debug_ranges", "debug_rnglists",
	NULL
};

struct unit {
	u64 key; /* the offset of its DIE */
	Dwarf_Die die;
	struct dwarf_scope *scope; /* NULL until it is asked about */
};

struct unit_range {
	u64 start, end;
	u32 unit;
};

/* libdw is not thread-safe, so the units are shared out among handles that each have a lock. */
struct shard {
	_Alignas(CACHE_LINE) pthread_mutex_t lock;
	Dwarf *handle, *shared_handle;
	struct scope_reader reader;
};

struct debug_info {
	struct shard shards[MAX_SHARDS];
	u32 nr_shards;
	bool reads_lines;
	atomic_bool maps_split_file;
	struct dwarf_image image, shared_image;
	segment_list segments;
	TABLE(struct unit) units;
	VECTOR(struct unit_range) ranges; /* by address */
};

static const char *const *list_sections(bool reads_lines)
{
	return reads_lines ? sections : sections + 1;
}

bool debug_info__reads_section(const char *name, bool reads_lines)
{
	return text__is_listed(name, list_sections(reads_lines));
}

bool debug_info__maps_split_file(const struct debug_info *info)
{
	return info->maps_split_file;
}

const char *debug_info__shared_file(const struct elf_file *file, struct build_id *id)
{
	GUARD_SCOPE("libelf", file->path);
	GElf_Shdr header;
	const Elf_Data *link = elf_rawdata(elf_file__section_named(file, ".gnu_debugaltlink", &header), NULL);

	if (!link || !link->d_buf)
		return NULL;

	struct cursor cursor = cursor__over(link->d_buf, link->d_size);
	const char *path = cursor__string(&cursor);

	*id = build_id__from(cursor.at, cursor__left(&cursor));
	return id->size ? path : NULL;
}

static Dwarf *open_shard(struct debug_info *info, struct shard *shard)
{
	if (shard->handle)
		return shard->handle;
	shard->reader.reads_lines = info->reads_lines;
	shard->reader.shared_strings = info->shared_image.strings;
	shard->handle = dwarf_image__open(&info->image);
	shard->shared_handle = shard->handle ? dwarf_image__open(&info->shared_image) : NULL;
	if (shard->shared_handle)
		dwarf_setalt(shard->handle, shard->shared_handle);
	return shard->handle;
}

static void add_range(struct debug_info *info, u64 unit_offset, u64 start, u64 end)
{
	const struct unit *unit = table__intern(&info->units, &unit_offset);

	if (start && start < end)
		vector__push(
			&info->ranges,
			(struct unit_range){ .start = start, .end = end, .unit = table__index(&info->units, unit) });
}

static int compare_ranges(const void *left, const void *right)
{
	const struct unit_range *a = left, *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->unit, a->unit);
}

/* .debug_aranges is quick, but clang and rustc may leave their units out of it. */
static void index_units(struct debug_info *info)
{
	GUARD_SCOPE("libdw", info->image.path);
	Dwarf *handle = open_shard(info, &info->shards[0]);
	Dwarf_Aranges *listed;
	size_t nr_listed = 0;
	Dwarf_Addr base, start, end;
	Dwarf_Die die;
	u8 type;

	if (!handle)
		return;
	dwarf_getaranges(handle, &listed, &nr_listed);
	for (size_t i = 0; i < nr_listed; i++) {
		Dwarf_Word size;
		Dwarf_Off offset;

		if (!dwarf_getarangeinfo(dwarf_onearange(listed, i), &start, &size, &offset))
			add_range(info, offset, start, start + size);
	}
	for (Dwarf_CU *unit = NULL; !dwarf_get_units(handle, unit, &unit, NULL, &type, &die, NULL);) {
		u64 offset = dwarf_dieoffset(&die);

		guard__reset_timeout();
		if ((type != DW_UT_compile && type != DW_UT_skeleton) || table__find(&info->units, &offset))
			continue;
		for (ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;)
			add_range(info, offset, start, end);
	}
	if (info->ranges.count)
		qsort(info->ranges.items, info->ranges.count, sizeof(*info->ranges.items), compare_ranges);
}

struct debug_info *debug_info__new(const struct elf_file *file, const struct elf_file *shared,
				   const segment_list *segments, bool reads_lines, u32 nr_threads)
{
	const char *const *wanted = list_sections(reads_lines);
	struct debug_info *info = NEW(struct debug_info);

	info->reads_lines = reads_lines;
	vector__append(&info->segments, segments->items, segments->count);
	if (shared)
		dwarf_image__load(&info->shared_image, shared, wanted);
	if (dwarf_image__load(&info->image, file, wanted))
		index_units(info);
	/* More shards mean less waiting, but each must first walk the units. */
	info->nr_shards =
		nr_threads < 2 ? 1 : MIN(MAX(nr_threads, UNITS_TO_WALK / (info->units.count + 1)), MAX_SHARDS);
	if (info->ranges.count)
		return info;
	debug_info__free(info);
	return NULL;
}

void debug_info__free(struct debug_info *info)
{
	if (!info)
		return;
	for (struct shard *shard = info->shards; shard < info->shards + info->nr_shards; shard++) {
		GUARD_SCOPE("libdw", info->image.path);

		dwarf_image__close(shard->handle);
		dwarf_image__close(shard->shared_handle);
		arena__free(&shard->reader.arena);
	}
	dwarf_image__free(&info->image);
	dwarf_image__free(&info->shared_image);
	vector__free(&info->segments);
	table__free(&info->units);
	vector__free(&info->ranges);
	free(info);
}

/* libdw opens a .dwo file by itself, and would wait on a FIFO. */
static bool names_special_file(Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;
	const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	const char *name = dwarf_formstring(dwarf_attr(
		unit, dwarf_hasattr(unit, DW_AT_dwo_name) ? DW_AT_dwo_name : DW_AT_GNU_dwo_name, &attribute));
	AUTO_FREE char *path = name ? memory__format("%s/%s", folder && *name != '/' ? folder : "", name) : NULL;
	struct stat status;

	return path && !stat(path, &status) && !S_ISREG(status.st_mode);
}

static bool open_unit(struct debug_info *info, struct shard *shard, struct unit *unit)
{
	Dwarf_Die split = { 0 };
	u8 type;

	if (unit->scope)
		return true;
	if (!dwarf_offdie(open_shard(info, shard), unit->key, &unit->die) ||
	    dwarf_cu_info(unit->die.cu, NULL, &type, NULL, names_special_file(&unit->die) ? NULL : &split, NULL, NULL,
			  NULL))
		return false;
	if (split.addr)
		info->maps_split_file = true;
	/* With split DWARF the lines stay in the skeleton, and the functions are in a .dwo file. */
	unit->scope = dwarf_scope__of_unit(&shard->reader, type == DW_UT_skeleton && split.addr ? &split : &unit->die);
	return true;
}

static struct source_line find_line(Dwarf_Die *unit, u64 address)
{
	Dwarf_Line *row = dwarf_getsrc_die(unit, address);
	int number;

	if (!row || dwarf_lineno(row, &number))
		return (struct source_line){ 0 };
	return (struct source_line){ .file = dwarf_linesrc(row, NULL, NULL), .number = (u32)number };
}

static struct source_position find_position(struct debug_info *info, struct shard *shard, struct unit *unit,
					    u64 address)
{
	GUARD_SCOPE("libdw", info->image.path);
	struct source_position position = { 0 };

	if (!open_unit(info, shard, unit))
		return position;
	position.inlined = dwarf_scope__find(&shard->reader, unit->scope, address);
	if (info->reads_lines)
		position.line = find_line(&unit->die, address);
	return position;
}

struct source_position debug_info__find(struct debug_info *info, u64 offset)
{
	struct source_position position = { 0 };
	u64 address;

	if (!segment_list__to_address(&info->segments, offset, &address))
		return position;

	size_t after = PARTITION_POINT(info->ranges.count, at, info->ranges.items[at].start <= address);

	if (!after || address >= info->ranges.items[after - 1].end)
		return position;

	u32 index = info->ranges.items[after - 1].unit;
	struct shard *shard = &info->shards[index % info->nr_shards];

	pthread_mutex_lock(&shard->lock);
	position = find_position(info, shard, &info->units.items[index], address);
	pthread_mutex_unlock(&shard->lock);
	return position;
}
