/* The functions of one object, by address. A zeroed table is empty. */
#pragma once

#include <pthread.h>

#include "util/base/arena.h"
#include "util/base/vector.h"

enum symbol_binding {
	SYMBOL_WEAK,
	SYMBOL_LOCAL,
	SYMBOL_GLOBAL
};

struct symbol {
	u64 start, end;
	const char *raw_name;
	const char *name; /* demangled; NULL until symbol_table__find has returned this symbol */
	u8 binding;
	bool is_unsized; /* it ends at the next symbol, or at `end` if that comes first */
};

struct symbol_table {
	struct symbol *items;
	size_t count, capacity;
	u64 *starts;	  /* apart, so that a search stays in the cache */
	const char *path; /* of the object, for a crash message; may be NULL */
	struct arena names;
	pthread_mutex_t names_lock; /* zero is glibc's initial state */
};

/* After the last symbol is added: sorts them, and keeps the alias that perf would show. */
void symbol_table__finish(struct symbol_table *table);
void symbol_table__free(struct symbol_table *table);

/* The C++ or Rust name without its parameters, for the caller to free. NULL if `name` is not mangled. */
char *symbol__demangle(const char *name);
void symbol_table__demangle(struct symbol_table *table, struct symbol *symbol);

/* Any number of threads may search a finished table. Only the symbols that are found get demangled. */
static inline const struct symbol *symbol_table__find(struct symbol_table *table, u64 address)
{
	size_t after = PARTITION_POINT(table->count, at, table->starts[at] <= address);

	if (!after || address >= table->items[after - 1].end)
		return NULL;
	if (UNLIKELY(!__atomic_load_n(&table->items[after - 1].name, __ATOMIC_ACQUIRE)))
		symbol_table__demangle(table, &table->items[after - 1]);
	return &table->items[after - 1];
}
