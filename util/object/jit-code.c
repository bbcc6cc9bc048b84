#include "util/object/jit-code.h"

/* A function's own address is this bit, the id of its name, and the offset in it. */
#define OWN_ADDRESS (UINT64_C(1) << 63)
#define NAME_SHIFT 32

/* Each class takes functions 16 times as large as the one before, so a function lies in one or two buckets. */
#define NR_CLASSES 7
#define CLASS_BITS 3

static u32 class_shift(u32 size_class)
{
	return 8 + 4 * size_class;
}

static u64 bucket_key(u32 size_class, u64 address)
{
	return address >> class_shift(size_class) << CLASS_BITS | size_class;
}

static size_t count_up_to(const struct jit_code *code, const struct jit_bucket *bucket, u64 time)
{
	return PARTITION_POINT(bucket->functions.count, at,
			       code->functions.items[bucket->functions.items[at]].time <= time);
}

static void add_to_bucket(struct jit_code *code, u64 key, u32 index)
{
	struct jit_bucket *bucket = table__intern(&code->buckets, &key);

	vector__splice(&bucket->functions, count_up_to(code, bucket, code->functions.items[index].time), 0, &index, 1);
}

void jit_code__add(struct jit_code *code, u64 start, u64 size, u64 time, const char *name, size_t name_length)
{
	if (!size || size >= UINT32_MAX || start >= OWN_ADDRESS)
		return;

	u32 id = interner__add(&code->names, name, name_length), index = (u32)code->functions.count, size_class = 0;

	if (id == code->symbols.count) {
		struct symbol symbol = { .start = OWN_ADDRESS | (u64)id << NAME_SHIFT,
					 .name = interner__get(&code->names, id) };

		symbol.end = symbol.start + UINT32_MAX;
		symbol.raw_name = symbol.name;
		vector__push(&code->symbols, arena__copy(&code->arena, &symbol, sizeof(symbol)));
	}
	vector__push(&code->functions,
		     (struct jit_function){ .start = start, .time = time, .size = (u32)size, .name = id });
	while (size >> class_shift(size_class))
		size_class++;
	code->used_classes |= 1U << size_class;
	add_to_bucket(code, bucket_key(size_class, start), index);
	if (bucket_key(size_class, start + size - 1) != bucket_key(size_class, start))
		add_to_bucket(code, bucket_key(size_class, start + size - 1), index);
}

void jit_code__free(struct jit_code *code)
{
	for_each_item(bucket, &code->buckets)
		vector__free(&bucket->functions);
	table__free(&code->buckets);
	vector__free(&code->functions);
	vector__free(&code->symbols);
	interner__free(&code->names);
	arena__free(&code->arena);
}

/* The last function there by `time`. A compiler may announce code after it first runs, so failing that the next one. */
static struct jit_function *search_bucket(const struct jit_code *code, const struct jit_bucket *bucket, u64 address,
					  u64 time)
{
	size_t nr_earlier = count_up_to(code, bucket, time);

	for (size_t i = 0; i < bucket->functions.count; i++) {
		struct jit_function *function =
			&code->functions.items[bucket->functions.items[i < nr_earlier ? nr_earlier - 1 - i : i]];

		if (address - function->start < function->size)
			return function;
	}
	return NULL;
}

static bool is_better(const struct jit_function *new, const struct jit_function *old, u64 time)
{
	if (new->time == old->time)
		return new > old;
	return new->time <= time && old->time <= time ? new->time > old->time : new->time < old->time;
}

u64 jit_code__locate(struct jit_code *code, u64 address, u64 time)
{
	struct jit_function *best = NULL;

	for (u32 size_class = 0; size_class < NR_CLASSES; size_class++) {
		u64 key = bucket_key(size_class, address);
		const struct jit_bucket *bucket =
			code->used_classes >> size_class & 1 ? table__find(&code->buckets, &key) : NULL;
		struct jit_function *function = bucket ? search_bucket(code, bucket, address, time) : NULL;

		if (function && (!best || is_better(function, best, time)))
			best = function;
	}
	if (!best)
		return address;
	if (!__atomic_load_n(&best->was_hit, __ATOMIC_RELAXED))
		__atomic_store_n(&best->was_hit, true, __ATOMIC_RELAXED);
	return code->symbols.items[best->name]->start + (address - best->start);
}

const struct symbol *jit_code__find_symbol(const struct jit_code *code, u64 own_address)
{
	u64 id = (own_address ^ OWN_ADDRESS) >> NAME_SHIFT;

	return id < code->symbols.count && own_address < code->symbols.items[id]->end ? code->symbols.items[id] : NULL;
}
