#include "util/object/dwarf-scopes.h"

#include <dwarf.h>

#include "util/base/cleanup.h"
#include "util/base/sort.h"
#include "util/object/symbols.h"

#define MAX_NESTING 256

enum search {
	SEARCH_NOT_BEGUN,
	SEARCH_CALLS,
	SEARCH_NAMESPACES,
	SEARCH_EVERYWHERE
};

struct scope_range {
	u64 start, end;
	struct dwarf_scope *scope;
};
typedef VECTOR(struct scope_range) range_list;

struct dwarf_scope {
	Dwarf_Die die;
	struct inline_call call;
	const struct scope_range *children; /* by address */
	u32 nr_children;
	enum search search; /* that found them */
};

struct dwarf_scope *dwarf_scope__of_unit(struct scope_reader *reader, const Dwarf_Die *unit)
{
	struct dwarf_scope *scope = arena__allocate(&reader->arena, sizeof(*scope));

	scope->die = *unit;
	return scope;
}

static void add_child(struct scope_reader *reader, Dwarf_Die *die, range_list *ranges)
{
	struct dwarf_scope *scope = NULL;
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		/* The linker leaves the functions that it dropped at 0. */
		if (!start || start >= end)
			continue;
		scope = scope ? scope : dwarf_scope__of_unit(reader, die);
		vector__push(ranges, (struct scope_range){ .start = start, .end = end, .scope = scope });
	}
}

static bool leads_further(int tag, enum search search)
{
	if (search == SEARCH_CALLS)
		return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
	return search == SEARCH_EVERYWHERE || tag == DW_TAG_namespace || tag == DW_TAG_module;
}

static void collect(struct scope_reader *reader, Dwarf_Die *parent, enum search search, int depth, range_list *ranges)
{
	int wanted = search == SEARCH_CALLS ? DW_TAG_inlined_subroutine : DW_TAG_subprogram;
	Dwarf_Die die;

	if (depth > MAX_NESTING || dwarf_child(parent, &die))
		return;
	do {
		int tag = dwarf_tag(&die);

		if (tag == wanted)
			add_child(reader, &die, ranges);
		if (leads_further(tag, search))
			collect(reader, &die, search, depth + 1, ranges);
	} while (!dwarf_siblingof(&die, &die));
}

static int compare_ranges(const void *left, const void *right)
{
	const struct scope_range *a = left, *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start)
				    : COMPARE((uintptr_t)a->scope->die.addr, (uintptr_t)b->scope->die.addr);
}

static void read_children(struct scope_reader *reader, struct dwarf_scope *scope, enum search search)
{
	AUTO_FREE range_list ranges = { 0 };

	collect(reader, &scope->die, search, 0, &ranges);
	scope->search = search;
	scope->nr_children = (u32)ranges.count;
	if (!ranges.count)
		return;
	qsort(ranges.items, ranges.count, sizeof(*ranges.items), compare_ranges);
	scope->children = arena__copy(&reader->arena, ranges.items, ranges.count * sizeof(*ranges.items));
}

static struct dwarf_scope *find_child(struct scope_reader *reader, struct dwarf_scope *scope, enum search search,
				      u64 address)
{
	if (scope->search < search)
		read_children(reader, scope, search);

	size_t after = PARTITION_POINT(scope->nr_children, at, scope->children[at].start <= address);

	return after && address < scope->children[after - 1].end ? scope->children[after - 1].scope : NULL;
}

/* libdw does not open a shared file that has nothing but strings. */
static const char *read_string(const struct scope_reader *reader, Dwarf_Attribute *attribute)
{
	const char *text = dwarf_formstring(attribute);
	struct cursor strings = reader->shared_strings;

	if (text || !dwarf_hasform(attribute, DW_FORM_GNU_strp_alt))
		return text;
	cursor__bytes(&strings, load_u32(attribute->valp));
	text = cursor__string(&strings);
	return *text ? text : NULL;
}

static const char *read_name(struct scope_reader *reader, Dwarf_Die *die)
{
	static const unsigned int names[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name };
	const char *fallback = "[unknown]";
	Dwarf_Attribute attribute;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const char *name = read_string(reader, dwarf_attr_integrate(die, names[i], &attribute));
		AUTO_FREE char *plain = name ? symbol__demangle(name) : NULL;

		if (plain)
			return arena__copy(&reader->arena, plain, strlen(plain));
		/* A linkage name that is not mangled is an alias, such as glibc's __GI_memcpy. */
		fallback = name ? name : fallback;
	}
	return fallback;
}

static struct source_line read_call_site(Dwarf_Die *unit, Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;
	Dwarf_Files *files;

	if (dwarf_formudata(dwarf_attr(die, DW_AT_call_file, &attribute), &file) ||
	    dwarf_formudata(dwarf_attr(die, DW_AT_call_line, &attribute), &line) ||
	    dwarf_getsrcfiles(unit, &files, NULL))
		return (struct source_line){ 0 };
	return (struct source_line){ .file = dwarf_filesrc(files, (size_t)file, NULL, NULL), .number = (u32)line };
}

const struct inline_call *dwarf_scope__find(struct scope_reader *reader, struct dwarf_scope *unit, u64 address)
{
	struct dwarf_scope *scope = find_child(reader, unit, SEARCH_NAMESPACES, address);
	const struct inline_call *innermost = NULL;

	/* Lambdas and some methods lie inside other functions and types, and finding those means reading the whole
	 * unit. */
	if (!scope)
		scope = find_child(reader, unit, SEARCH_EVERYWHERE, address);
	while (scope && (scope = find_child(reader, scope, SEARCH_CALLS, address))) {
		if (!scope->call.name) {
			scope->call =
				(struct inline_call){ .name = read_name(reader, &scope->die), .outer = innermost };
			if (reader->reads_lines)
				scope->call.call_site = read_call_site(&unit->die, &scope->die);
		}
		innermost = &scope->call;
	}
	return innermost;
}
