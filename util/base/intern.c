#include "util/base/intern.h"

u32 interner__add(struct interner *interner, const void *bytes, size_t size)
{
	for (u64 key = hash__bytes(bytes, size);; key++) {
		struct interned *item = table__intern(&interner->table, &key);

		if (!item->bytes) {
			item->bytes = arena__copy(&interner->arena, bytes, size);
			item->size = size;
		} else if (item->size != size || memcmp(item->bytes, bytes, size) != 0) {
			continue;
		}
		return table__index(&interner->table, item);
	}
}

bool interner__find(const struct interner *interner, const void *bytes, size_t size, u32 *id)
{
	const struct interned *item;

	for (u64 key = hash__bytes(bytes, size); (item = table__find(&interner->table, &key)); key++) {
		*id = table__index(&interner->table, item);
		if (item->size == size && !memcmp(item->bytes, bytes, size))
			return true;
	}
	return false;
}

void interner__seal(struct interner *interner)
{
	table__free(&interner->table);
}

void interner__free(struct interner *interner)
{
	table__free(&interner->table);
	arena__free(&interner->arena);
}
