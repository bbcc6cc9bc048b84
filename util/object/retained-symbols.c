#include "util/object/retained-symbols.h"

/* The name follows the symbol in one allocation. */
static struct symbol *copy_symbol(const struct symbol *symbol)
{
	size_t name_size = strlen(symbol->name) + 1;
	struct symbol *copy = memory__resize(NULL, 1, sizeof(*copy) + name_size);

	*copy = *symbol;
	copy->name = copy->raw_name = memcpy(copy + 1, symbol->name, name_size);
	return copy;
}

const struct symbol *retained_symbols__intern(struct retained_symbols *retained, const struct symbol *symbol)
{
	pthread_mutex_lock(&retained->lock);

	struct retained_symbol *entry = table__intern(&retained->by_start, &symbol->start);

	if (!entry->copy)
		entry->copy = copy_symbol(symbol);

	const struct symbol *copy = entry->copy;

	pthread_mutex_unlock(&retained->lock);
	return copy;
}

void retained_symbols__free(struct retained_symbols *retained)
{
	for_each_item(entry, &retained->by_start)
		free(entry->copy);
	table__free(&retained->by_start);
}
