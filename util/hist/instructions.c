#include "util/hist/instructions.h"

void instructions__gather(struct instructions *instructions, const struct fold *fold)
{
	for (const struct fold_worker *worker = fold->workers; worker < fold->workers + pool__size(fold->pool);
	     worker++) {
		for_each_item(tally, &worker->tallies) {
			struct instruction_key key = { .address = tally->key.code.address,
						       .object = where__object(tally->key.code.where),
						       .context = worker->contexts.items[tally->key.context].key };

			vector__push(&instructions->tallies, (struct instruction_tally){ .key = key,
											 .samples = tally->samples,
											 .period = tally->period });
		}
	}
}

void instructions__decay(struct instructions *instructions, bool to_zero)
{
	TABLE(struct instruction_tally) merged = { 0 };

	for (size_t i = 0; i < instructions->tallies.count && !to_zero; i++) {
		struct instruction_tally *sum = table__intern(&merged, &instructions->tallies.items[i].key);

		sum->samples += instructions->tallies.items[i].samples;
		sum->period += instructions->tallies.items[i].period;
	}
	instructions->tallies.count = 0;
	for_each_item(sum, &merged) {
		if (decayed(sum->period))
			vector__push(&instructions->tallies,
				     (struct instruction_tally){ .key = sum->key,
								 .samples = decayed(sum->samples),
								 .period = decayed(sum->period) });
	}
	table__free(&merged);
}
