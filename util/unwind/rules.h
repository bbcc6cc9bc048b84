/* Unwind rules by object and offset. Nearly all shrink to three offsets. A cache serves one thread, and starts zeroed.
 */
#pragma once

#include "util/base/intern.h"
#include "util/object/object.h"
#include "util/unwind/architecture.h"

enum rule_kind {
	RULE_UNREAD,
	RULE_NONE,
	RULE_STUB, /* there is no frame */
	RULE_OUTERMOST,
	RULE_FROM_SP, /* the CFA is an offset from that register */
	RULE_FROM_FP,
	RULE_FULL, /* only its row can say */
};

struct rule {
	struct rule_key {
		u64 offset;
		u32 object;
		u32 word_size; /* stands for the architecture */
	} key;
	u32 row; /* an id in the cache's rows */
	s32 cfa_offset;
	s16 return_offset, fp_offset; /* from the CFA; 0 if the register still has the value */
	u8 kind;
	bool is_signal_frame;
};

struct rule_cache {
	TABLE(struct rule) rules;
	struct interner rows;
	struct buffer scratch;
	u32 id_epoch; /* the store's, for which the rules hold */
};

void rule_cache__read(struct rule_cache *cache, const struct object_store *store,
		      const struct architecture *architecture, struct rule *rule);
/* Call between stacks. */
void rule_cache__trim(struct rule_cache *cache, const struct object_store *store);
void rule_cache__free(struct rule_cache *cache);

/* The rule is valid until the next call. */
static ALWAYS_INLINE const struct rule *rule_cache__find(struct rule_cache *cache, const struct object_store *store,
							 const struct architecture *architecture, u32 object,
							 u64 offset)
{
	struct rule_key key = { .offset = offset, .object = object, .word_size = architecture->word_size };
	struct rule *rule = table__intern(&cache->rules, &key);

	if (UNLIKELY(rule->kind == RULE_UNREAD))
		rule_cache__read(cache, store, architecture, rule);
	return rule;
}

static inline const struct cfi_row *rule_cache__row(const struct rule_cache *cache, const struct rule *rule)
{
	return (const void *)interner__get(&cache->rows, rule->row);
}
