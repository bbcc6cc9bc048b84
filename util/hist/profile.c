#include "util/hist/profile.h"

u32 profile__copy_context(struct profile *profile, struct context_key context, const struct interner *details)
{
	if (details->table.count)
		context.details = interner__add(&profile->details, details->table.items[context.details].bytes,
						details->table.items[context.details].size);
	return context_table__intern(&profile->contexts, &context);
}

static u32 copy_place(struct profile *profile, const struct profile *old, u32 index)
{
	const struct place *original = &old->places.items[index];
	u32 function = original->function == index ? 0 : copy_place(profile, old, original->function);
	struct place *place = table__intern(&profile->places, &original->key);

	*place = *original;
	place->function = original->function == index ? table__index(&profile->places, place) : function;
	return table__index(&profile->places, place);
}

static u32 copy_stack(struct profile *profile, const struct profile *old, u32 number)
{
	const struct frame *frame = profile__frame(old, number);

	if (!frame)
		return NO_FRAME;

	struct frame_key key = { .caller = copy_stack(profile, old, frame->key.caller),
				 .place = copy_place(profile, old, frame->key.place) };
	const struct frame *copy = table__intern(&profile->frames, &key);

	return table__index(&profile->frames, copy) + 1;
}

void profile__decay(struct profile *profile)
{
	CLEANUP(profile__free) struct profile old = *profile;

	memset(profile, 0, sizeof(*profile));
	for_each_item(tally, &old.tallies) {
		struct tally_key key = tally->key;

		if (!decayed(tally->period))
			continue;
		key.place = copy_place(profile, &old, key.place);
		key.frame = copy_stack(profile, &old, key.frame);
		key.context = profile__copy_context(profile, old.contexts.items[key.context].key, &old.details);
		*table__intern(&profile->tallies, &key) =
			(struct tally){ key, decayed(tally->samples), decayed(tally->period) };
		vector__push(&profile->absorbed, *vector__last(&profile->tallies));
	}
}

void profile__free(struct profile *profile)
{
	table__free(&profile->places);
	table__free(&profile->frames);
	table__free(&profile->tallies);
	table__free(&profile->contexts);
	vector__free(&profile->absorbed);
	vector__free(&profile->fresh_weights);
	interner__free(&profile->details);
}
