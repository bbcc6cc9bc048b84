#include "util/base/sort.h"

#define MAX_MERGED_RUNS 32
#define DIGIT_BITS 11
#define DIGIT_VALUES (1U << DIGIT_BITS)

static void trade(keyed_vector *vector, keyed_vector *scratch)
{
	keyed_vector sorted = *scratch;

	sorted.count = vector->count;
	*scratch = *vector;
	*vector = sorted;
}

static void merge(const struct keyed *left, const struct keyed *middle, const struct keyed *end, struct keyed *out)
{
	const struct keyed *right = middle;

	/* No branch on the comparison: runs from different CPUs interleave unpredictably. */
	while (left < middle && right < end) {
		bool take_right = right->key < left->key;

		*out++ = *(take_right ? right : left);
		right += take_right;
		left += !take_right;
	}
	memcpy(out, left, (size_t)(middle - left) * sizeof(*out));
	memcpy(out + (middle - left), right, (size_t)(end - right) * sizeof(*out));
}

/* Run i is items starts[i] to starts[i + 1]. */
static void merge_runs(keyed_vector *vector, keyed_vector *scratch, size_t *starts, size_t nr_runs)
{
	while (nr_runs > 1) {
		size_t merged = 0;

		for (size_t run = 0; run < nr_runs; run += 2) {
			merge(vector->items + starts[run], vector->items + starts[run + 1],
			      vector->items + starts[MIN(run + 2, nr_runs)], scratch->items + starts[run]);
			starts[merged++] = starts[run];
		}
		starts[merged] = vector->count;
		nr_runs = merged;
		trade(vector, scratch);
	}
}

static void radix_sort(keyed_vector *vector, keyed_vector *scratch)
{
	u64 varying = 0;

	for (size_t i = 0; i < vector->count; i++)
		varying |= vector->items[i].key ^ vector->items[0].key;
	while (varying) {
		int shift = __builtin_ctzll(varying);
		size_t offsets[DIGIT_VALUES] = { 0 }, total = 0;

		for (size_t i = 0; i < vector->count; i++)
			offsets[(vector->items[i].key >> shift) % DIGIT_VALUES]++;
		for (u32 digit = 0; digit < DIGIT_VALUES; digit++) {
			size_t count = offsets[digit];

			offsets[digit] = total;
			total += count;
		}
		for (size_t i = 0; i < vector->count; i++)
			scratch->items[offsets[(vector->items[i].key >> shift) % DIGIT_VALUES]++] = vector->items[i];
		trade(vector, scratch);
		varying &= ~((u64)(DIGIT_VALUES - 1) << shift);
	}
}

void keyed__sort(keyed_vector *vector, keyed_vector *scratch)
{
	size_t starts[MAX_MERGED_RUNS + 2] = { 0 }, nr_runs = 1;

	for (size_t i = 1; i < vector->count && nr_runs <= MAX_MERGED_RUNS; i++) {
		if (vector->items[i].key < vector->items[i - 1].key)
			starts[nr_runs++] = i;
	}
	if (nr_runs == 1)
		return;
	starts[nr_runs] = vector->count;
	vector__reserve(scratch, vector->count);
	if (nr_runs <= MAX_MERGED_RUNS)
		merge_runs(vector, scratch, starts, nr_runs);
	else
		radix_sort(vector, scratch);
}
