/* Copies of the symbols that lookups have returned, which stay valid when their symbol table is freed. */
#pragma once

#include "util/base/table.h"
#include "util/object/symbols.h"

struct retained_symbol {
	u64 key; /* the symbol's start */
	struct symbol *copy;
};

/* A zeroed one is empty. */
struct retained_symbols {
	pthread_mutex_t lock;
	TABLE(struct retained_symbol) by_start;
};

/* Returns the copy of `symbol`, which must have been demangled. Thread-safe. */
const struct symbol *retained_symbols__intern(struct retained_symbols *retained, const struct symbol *symbol);
void retained_symbols__free(struct retained_symbols *retained);
