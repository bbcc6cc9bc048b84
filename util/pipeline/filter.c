#include "util/pipeline/filter.h"

#include "util/base/file.h"
#include "util/base/text.h"

#define FILE_PREFIX "file://"
#define WHOLE (100 * UINT64_C(1000000000)) /* 100%, in billionths */

void filter_options__free(struct filter_options *options)
{
	free(options->comms);
	free(options->dsos);
	free(options->symbols);
	free(options->pids);
	free(options->tids);
	free(options->cpus);
}

/* Commas inside brackets belong to a name, as in std::pair<int, int>::swap. */
static size_t name_length(const char *text)
{
	size_t length = 0;

	for (int depth = 0; text[length] && (text[length] != ',' || depth > 0); length++) {
		bool is_operator = length >= strlen("operator") &&
				   !strncmp(text + length - strlen("operator"), "operator", strlen("operator"));

		if (is_operator)
			length += strspn(text + length + 1, "<>=");
		else
			depth += (text[length] == '<') - (text[length] == '>');
	}
	return length;
}

static struct error *load_names(struct name_list *list, const char *path)
{
	size_t count_before = list->count;
	AUTO_BUFFER(contents);

	TRY(file__load(path, &contents));
	for_each_word(line, contents.items, "\r\n") {
		const char *name = text__trim(line);

		if (*name)
			vector__push(list, memory__copy_string(name));
	}
	/* An empty list would select everything. */
	return list->count > count_before ? NULL : error__new("%s holds no names", path);
}

static struct error *parse_names(struct name_list *list, const char *text)
{
	while (text && *(text += strspn(text, ", "))) {
		AUTO_FREE char *word = memory__string(text, name_length(text));

		text += strlen(word);
		const char *name = text__trim(word);

		if (text__starts_with(name, FILE_PREFIX))
			TRY(load_names(list, name + strlen(FILE_PREFIX)));
		else
			vector__push(list, memory__copy_string(name));
	}
	return NULL;
}

static bool parse_seconds(char *text, struct time_span *span)
{
	const char *first = strsep(&text, ",");

	*span = (struct time_span){ .last = UINT64_MAX };
	return (!*first || text__to_billionths(first, &span->first)) &&
	       (!text || !*text || text__to_billionths(text, &span->last)) && span->first <= span->last;
}

static bool parse_percent(char *text, u64 *billionths)
{
	char *sign = strchr(text, '%');

	if (!sign || sign[1])
		return false;
	*sign = '\0';
	return text__to_billionths(text, billionths) && *billionths <= WHOLE;
}

/* "A%-B%", or "A%/N" for the Nth slice of that size, or "A%" for the first. */
static bool parse_share(char *text, u64 *from, u64 *to)
{
	bool is_range = strchr(text, '-');
	char *first = strsep(&text, "-/");
	u64 size, number = 1;

	if (is_range)
		return parse_percent(first, from) && parse_percent(text, to) && *from <= *to;
	if (!parse_percent(first, &size) || !size || (text && !text__to_u64(text, WHOLE / size, &number)) || !number)
		return false;
	*from = size * (number - 1);
	*to = size * number;
	return true;
}

static struct error *parse_times(struct filter *filter, const char *text, const struct recording *recording)
{
	struct cursor feature = recording__feature(recording, FEATURE_SAMPLE_TIME);
	u64 start = cursor__u64(&feature), length = cursor__u64(&feature) - start, from, to;
	bool is_relative = strchr(text, '%');
	struct time_span span;

	if (is_relative && !start)
		return error__new("%s does not say when its samples begin and end, so give --time in seconds",
				  recording->name);
	for_each_word(word, text, is_relative ? ", " : " ") {
		if (is_relative ? !parse_share(word, &from, &to) : !parse_seconds(word, &span))
			return error__usage(
				"--time: '%s' is not START,STOP in seconds, or a share such as 10%%/2 or 0%%-10%%",
				text);
		/* Neighbouring slices do not share their border. */
		if (is_relative)
			span = (struct time_span){ .first = start + (u64)((double)from / WHOLE * (double)length + 0.5),
						   .last = start + (u64)((double)to / WHOLE * (double)length + 0.5) -
							   (to != WHOLE) };
		vector__push(&filter->times, span);
	}
	return NULL;
}

static struct error *parse_cpus(struct filter *filter, const char *list, const struct recording *recording)
{
	TRY(id_set__parse_cpus(&filter->cpus, list));
	for_each_item(event, &recording->events) {
		if (!event__has(*event, PERF_SAMPLE_CPU))
			return error__new("%s does not say on which CPU samples were taken. Record with --sample-cpu.",
					  recording->name);
	}
	return NULL;
}

struct error *filter__init(struct filter *filter, const struct filter_options *options,
			   const struct recording *recording)
{
	TRY(parse_names(&filter->comms, options->comms));
	TRY(parse_names(&filter->dsos, options->dsos));
	TRY(parse_names(&filter->symbols, options->symbols));
	if (options->pids)
		TRY(error__prefix(id_set__parse_tasks(&filter->pids, options->pids), "--pid"));
	if (options->tids)
		TRY(error__prefix(id_set__parse_tasks(&filter->tids, options->tids), "--tid"));
	if (options->cpus)
		TRY(error__prefix(parse_cpus(filter, options->cpus, recording), "--cpu"));
	return options->time ? parse_times(filter, options->time, recording) : NULL;
}

bool name_list__selects(const struct name_list *list, const char *name)
{
	for_each_item(item, list) {
		if (name && text__equal(*item, name))
			return true;
	}
	return !list->count;
}

bool filter__selects_code(const struct filter *filter, const struct object *object, const char *symbol)
{
	return (name_list__selects(&filter->dsos, object->is.name) ||
		name_list__selects(&filter->dsos, object->is.path)) &&
	       name_list__selects(&filter->symbols, symbol);
}

static void free_names(struct name_list *list)
{
	for_each_item(item, list)
		free(*item);
	vector__free(list);
}

void filter__free(struct filter *filter)
{
	free_names(&filter->comms);
	free_names(&filter->dsos);
	free_names(&filter->symbols);
	vector__free(&filter->pids);
	vector__free(&filter->tids);
	vector__free(&filter->cpus);
	vector__free(&filter->times);
}
