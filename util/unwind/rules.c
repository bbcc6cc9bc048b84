#include "util/unwind/rules.h"

#include <dwarf.h>

#define MAX_RULES (1 << 18)

/* Whether a register keeps its value, or is saved at an offset from the CFA. */
static bool shrink_saved(const struct cfi_row *row, u32 number, s16 *offset)
{
	const struct cfi_op *ops = row->ops + row->starts[number];
	size_t count = cfi_row__nr_ops(row, number);

	if (count != 2)
		return !count;
	*offset = (s16)ops[1].first;
	return ops[0].code == DW_OP_call_frame_cfa && ops[1].code == DW_OP_plus_uconst && *offset &&
	       *offset == (s64)ops[1].first;
}

/* libdw spells out that the caller's sp is the CFA. */
static bool has_usual_sp(const struct cfi_row *row, u32 sp)
{
	const struct cfi_op *ops = row->ops + row->starts[sp];
	size_t count = cfi_row__nr_ops(row, sp);

	return !count || (count == 2 && ops[0].code == DW_OP_call_frame_cfa && ops[1].code == DW_OP_stack_value);
}

static enum rule_kind shrink(const struct cfi_row *row, const struct architecture *architecture, struct rule *rule)
{
	const struct cfi_op *cfa = row->ops + row->starts[CFI_CFA];

	if (row->is_outermost)
		return RULE_OUTERMOST;
	if (cfi_row__nr_ops(row, CFI_CFA) != 1 || cfa->code != DW_OP_bregx || (s32)cfa->second != (s64)cfa->second ||
	    !has_usual_sp(row, architecture->sp) || !shrink_saved(row, architecture->fp, &rule->fp_offset) ||
	    !shrink_saved(row, row->return_register, &rule->return_offset) ||
	    (!rule->return_offset && row->return_register != architecture->link))
		return RULE_FULL;
	rule->cfa_offset = (s32)cfa->second;
	return cfa->first == architecture->sp	? RULE_FROM_SP
	       : cfa->first == architecture->fp ? RULE_FROM_FP
						: RULE_FULL;
}

void rule_cache__read(struct rule_cache *cache, const struct object_store *store,
		      const struct architecture *architecture, struct rule *rule)
{
	struct cfi *cfi = object_store__find_cfi(store, rule->key.object);
	enum cfi_answer answer =
		cfi ? cfi__find(cfi, rule->key.offset, architecture->nr_registers, &cache->scratch) : CFI_NOTHING;

	if (answer != CFI_ROW) {
		rule->kind = answer == CFI_STUB ? RULE_STUB : RULE_NONE;
		return;
	}
	rule->row = interner__add(&cache->rows, cache->scratch.items, cache->scratch.count);
	rule->is_signal_frame = rule_cache__row(cache, rule)->is_signal_frame;
	rule->kind = (u8)shrink(rule_cache__row(cache, rule), architecture, rule);
}

void rule_cache__trim(struct rule_cache *cache, const struct object_store *store)
{
	if (cache->rules.count > MAX_RULES || cache->id_epoch != store->id_epoch)
		table__clear(&cache->rules);
	cache->id_epoch = store->id_epoch;
}

void rule_cache__free(struct rule_cache *cache)
{
	table__free(&cache->rules);
	interner__free(&cache->rows);
	buffer__free(&cache->scratch);
}
