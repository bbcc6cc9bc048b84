#include "util/object/symbols.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

#include "util/base/buffer.h"
#include "util/base/guard.h"
#include "util/base/sort.h"

#define MAX_DEMANGLED_LENGTH 65536

static bool is_better_alias(const struct symbol *new, const struct symbol *old)
{
	if (new->is_unsized != old->is_unsized || new->is_unsized)
		return old->is_unsized;
	if (new->binding != old->binding)
		return new->binding > old->binding;
	size_t new_underscores = strspn(new->raw_name, "_"), old_underscores = strspn(old->raw_name, "_");

	if (new_underscores != old_underscores)
		return new_underscores < old_underscores;
	return strlen(new->raw_name) > strlen(old->raw_name);
}

static bool is_sorted(const struct symbol_table *table)
{
	for (size_t i = 1; i < table->count; i++) {
		if (table->items[i].start < table->items[i - 1].start)
			return false;
	}
	return true;
}

static void sort_by_start(struct symbol_table *table)
{
	AUTO_FREE keyed_vector order = { 0 };
	AUTO_FREE keyed_vector scratch = { 0 };
	struct symbol *unsorted = table->items;

	vector__reserve(&order, table->count);
	for_each_item(symbol, table)
		order.items[order.count++] = (struct keyed){ .key = symbol->start, .pointer = symbol };
	keyed__sort(&order, &scratch);
	table->items = memory__resize(NULL, table->count, sizeof(*table->items));
	table->capacity = table->count;
	for (size_t i = 0; i < table->count; i++)
		table->items[i] = *(const struct symbol *)order.items[i].pointer;
	free(unsorted);
}

void symbol_table__finish(struct symbol_table *table)
{
	struct symbol *last = NULL;
	size_t nr_kept = 0;

	/* kallsyms comes in order, and copying it would be a quarter of a small report. */
	if (!is_sorted(table))
		sort_by_start(table);
	table->starts = memory__resize(table->starts, table->count, sizeof(*table->starts));
	for_each_item(symbol, table) {
		if (last && last->start == symbol->start) {
			if (is_better_alias(symbol, last))
				*last = *symbol;
			continue;
		}
		if (last && last->is_unsized)
			last->end = MIN(last->end, symbol->start);
		table->starts[nr_kept] = symbol->start;
		last = &table->items[nr_kept++];
		*last = *symbol;
	}
	table->count = nr_kept;
}

struct demangling {
	struct buffer plain;
	jmp_buf on_overflow;
};

/*
 * A name may refer back to its own parts, and so stand for a text that doubles with every few bytes. The callback
 * cannot return an error, so it jumps out. That is safe: the demanglers hold no lock and have no global state.
 */
static void add_piece(const char *piece, size_t size, void *context)
{
	struct demangling *job = context;

	buffer__add(&job->plain, piece, size);
	if (job->plain.count > MAX_DEMANGLED_LENGTH)
		longjmp(job->on_overflow, 1);
}

/* Rust first: its older names are valid C++ names too. */
static bool demangle(const char *mangled, struct demangling *job)
{
	if (setjmp(job->on_overflow))
		return false;
	if (rust_demangle_callback(mangled, DMGL_NO_OPTS, add_piece, job))
		return true;
	job->plain.count = 0;
	return cplus_demangle_v3_callback(mangled, DMGL_NO_OPTS, add_piece, job);
}

char *symbol__demangle(const char *name)
{
	if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R'))
		return NULL;
	/* A suffix such as @plt or @@GLIBCXX_3.4 is not part of the mangled name. */
	const char *suffix = strchrnul(name, '@');
	AUTO_FREE char *mangled = memory__string(name, (size_t)(suffix - name));
	struct demangling job = { 0 };

	if (demangle(mangled, &job))
		buffer__add(&job.plain, suffix, strlen(suffix) + 1);
	else
		buffer__free(&job.plain);
	return job.plain.items;
}

void symbol_table__demangle(struct symbol_table *table, struct symbol *symbol)
{
	GUARD_SCOPE("libiberty", table->path ? table->path : symbol->raw_name);
	AUTO_FREE char *plain = symbol__demangle(symbol->raw_name);

	pthread_mutex_lock(&table->names_lock);
	if (!symbol->name)
		__atomic_store_n(&symbol->name,
				 plain ? arena__copy(&table->names, plain, strlen(plain)) : symbol->raw_name,
				 __ATOMIC_RELEASE);
	pthread_mutex_unlock(&table->names_lock);
}

void symbol_table__free(struct symbol_table *table)
{
	vector__free(table);
	free(TAKE(table->starts));
	arena__free(&table->names);
}
