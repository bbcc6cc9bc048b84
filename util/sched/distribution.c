#include "util/sched/distribution.h"

#include "util/base/vector.h"

#define THREE_DIGITS 1000

static u64 bucket_width(u64 time)
{
	u64 width = 1;

	for (; time >= THREE_DIGITS; time /= 10)
		width *= 10;
	return width;
}

void distribution__add(struct distribution *distribution, u64 time)
{
	u64 least = time - time % bucket_width(time);

	table__intern(&distribution->buckets, &least)->count++;
}

void distribution__merge(struct distribution *sum, const struct distribution *part)
{
	for_each_item(bucket, &part->buckets)
		table__intern(&sum->buckets, &bucket->key)->count += bucket->count;
}

static int compare_buckets(const void *left, const void *right)
{
	return COMPARE(((const struct distribution_bucket *)left)->key,
		       ((const struct distribution_bucket *)right)->key);
}

/* Each count becomes the count of all up to its bucket. */
void distribution__finish(struct distribution *distribution)
{
	struct distribution_bucket *buckets = distribution->buckets.items;

	table__seal(&distribution->buckets);
	if (buckets)
		qsort(buckets, distribution->buckets.count, sizeof(*buckets), compare_buckets);
	for (u32 i = 1; buckets && i < distribution->buckets.count; i++)
		buckets[i].count += buckets[i - 1].count;
}

u64 distribution__quantile(const struct distribution *distribution, u32 thousandths)
{
	const struct distribution_bucket *buckets = distribution->buckets.items;
	u32 count = distribution->buckets.count;

	if (!count)
		return 0;

	u64 rank = (buckets[count - 1].count * thousandths + 999) / 1000;
	u64 least = buckets[PARTITION_POINT(count, at, buckets[at].count < rank)].key;

	return least + bucket_width(least) / 2;
}

u64 distribution__count_below(const struct distribution *distribution, u64 limit)
{
	size_t after = PARTITION_POINT(distribution->buckets.count, at, distribution->buckets.items[at].key < limit);

	return after ? distribution->buckets.items[after - 1].count : 0;
}

void distribution__free(struct distribution *distribution)
{
	table__free(&distribution->buckets);
}
