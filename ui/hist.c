#include "ui/hist.h"

#include "ui/perf-keys.h"
#include "util/base/text.h"

#define NAME_SEPARATORS ", {}"

#define DEFINE_VALUE(name, member)                                                                                     \
	static u64 hist_stat__##name(const struct hist_stat *stat)                                                     \
	{                                                                                                              \
		return stat->member;                                                                                   \
	}

DEFINE_VALUE(period, self.period)
DEFINE_VALUE(samples, self.samples)
DEFINE_VALUE(children, children_period)
DEFINE_VALUE(sys, mode_periods[MODE_KERNEL])
DEFINE_VALUE(usr, mode_periods[MODE_USER])
DEFINE_VALUE(guest_sys, mode_periods[MODE_GUEST_KERNEL])
DEFINE_VALUE(guest_usr, mode_periods[MODE_GUEST_USER])
DEFINE_VALUE(weight1, self.weights[0])
DEFINE_VALUE(weight2, self.weights[1])
DEFINE_VALUE(weight3, self.weights[2])

/* clang-format off */
static const struct hpp_column columns[] = {
	{ .name = "overhead",           .title = "Overhead",  .width = 8,  .kind = HPP_PERCENT, .value = hist_stat__period },
	{ .name = "overhead_sys",       .title = "sys",       .width = 8,  .kind = HPP_PERCENT, .value = hist_stat__sys },
	{ .name = "overhead_us",        .title = "usr",       .width = 8,  .kind = HPP_PERCENT, .value = hist_stat__usr },
	{ .name = "overhead_guest_sys", .title = "guest sys", .width = 9,  .kind = HPP_PERCENT, .value = hist_stat__guest_sys },
	{ .name = "overhead_guest_us",  .title = "guest usr", .width = 9,  .kind = HPP_PERCENT, .value = hist_stat__guest_usr },
	{ .name = "overhead_children",  .title = "Children",  .width = 8,  .kind = HPP_PERCENT, .value = hist_stat__children },
	{ .name = "sample",             .title = "Samples",   .width = 12, .kind = HPP_COUNT,   .value = hist_stat__samples },
	{ .name = "period",             .title = "Period",    .width = 12, .kind = HPP_COUNT,   .value = hist_stat__period },
	{ .name = "weight1",            .title = "Weight1",   .width = 8,  .kind = HPP_AVERAGE, .value = hist_stat__weight1 },
	{ .name = "weight2",            .title = "Weight2",   .width = 8,  .kind = HPP_AVERAGE, .value = hist_stat__weight2 },
	{ .name = "weight3",            .title = "Weight3",   .width = 8,  .kind = HPP_AVERAGE, .value = hist_stat__weight3 },
};
/* clang-format on */

void hpp__add_names(struct buffer *names)
{
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		buffer__format(names, "%s, ", columns[i].name);
	sort_key__add_names(names);
}

bool hpp_column__is_children(const struct hpp_column *column)
{
	return column->value == hist_stat__children;
}

const char *hpp_column__title(const struct hpp_column *column, bool shows_children)
{
	return shows_children && column == &columns[0] ? "Self" : column->title;
}

static const struct hpp_column *find_column(const char *name, bool exactly)
{
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		if (!strncasecmp(columns[i].name, name, strlen(name) + exactly))
			return &columns[i];
	}
	return NULL;
}

bool hpp_layout__has_field(const hpp_field_list *list, struct hpp_field field)
{
	for_each_item(listed, list) {
		if (listed->column == field.column && listed->key == field.key)
			return true;
	}
	return false;
}

void hpp_layout__add_field(hpp_field_list *list, struct hpp_field field)
{
	if (!hpp_layout__has_field(list, field))
		vector__push(list, field);
}

static struct error *add_key(struct hpp_layout *layout, hpp_field_list *list, const struct sort_key *key)
{
	u32 index = 0;

	for (; index < layout->keys.count; index++) {
		const struct sort_key *known = layout->keys.items[index];

		if (known == key || (key->field && known->field == key->field && known->is_raw == key->is_raw))
			break;
	}
	if (index == MAX_SORT_KEYS)
		return error__usage("there are over %d sort keys", MAX_SORT_KEYS);
	if (index == layout->keys.count)
		vector__push(&layout->keys, key);
	hpp_layout__add_field(list, (struct hpp_field){ .key = index });
	return NULL;
}

static bool has_key_or_column(const char *name, bool exactly)
{
	return sort_key__find(name, exactly) || find_column(name, exactly);
}

/* For a name that has_key_or_column() accepts. */
static struct error *add_key_or_column(struct hpp_layout *layout, hpp_field_list *list, const char *name, bool exactly)
{
	const struct sort_key *key = sort_key__find(name, exactly);

	if (key)
		return add_key(layout, list, key);
	hpp_layout__add_field(list, (struct hpp_field){ .column = find_column(name, exactly) });
	return NULL;
}

/* Tries a whole name, then a tracepoint's field, then what perf expands `name` to, then the start of a name of prof's.
 */
static struct error *add_named(struct hpp_layout *layout, hpp_field_list *list, const char *name, bool is_output_field,
			       const struct event_list *events)
{
	const char *perf_name = perf_keys__expand_name(name, is_output_field);
	AUTO_FREE sort_key_list keys = { 0 };
	AUTO_BUFFER(names);

	if (has_key_or_column(name, true))
		return add_key_or_column(layout, list, name, true);
	sort_key__find_fields(name, events, &layout->arena, &keys);
	for_each_item(field, &keys)
		TRY(add_key(layout, list, *field));
	if (keys.count)
		return NULL;
	if (perf_name && has_key_or_column(perf_name, true))
		return add_key_or_column(layout, list, perf_name, true);
	if (!perf_name && has_key_or_column(name, false))
		return add_key_or_column(layout, list, name, false);
	hpp__add_names(&names);
	buffer__add_text(&names, ", or a tracepoint's [EVENT.]FIELD");
	if (perf_name)
		return error__usage("'%s' selects perf's key '%s', which prof does not have. The keys are: %s", name,
				    perf_name, buffer__text(&names));
	return error__usage("unknown key '%s'. The keys are: %s", name, buffer__text(&names));
}

struct error *hpp_layout__add(struct hpp_layout *layout, hpp_field_list *list, const char *names,
			      const struct event_list *events)
{
	for_each_word(name, names, NAME_SEPARATORS)
		TRY(add_named(layout, list, name, false, events));
	return NULL;
}

struct error *hpp_layout__add_output_fields(struct hpp_layout *layout, hpp_field_list *list, const char *names,
					    const struct event_list *events)
{
	for_each_word(name, names, NAME_SEPARATORS)
		TRY(add_named(layout, list, name, true, events));
	return NULL;
}

void hpp_layout__free(struct hpp_layout *layout)
{
	vector__free(&layout->shown);
	vector__free(&layout->order);
	vector__free(&layout->keys);
	arena__free(&layout->arena);
}

double hpp_column__real(const struct hpp_column *column, const struct hist_stat *stat, u64 total_period)
{
	double value = (double)column->value(stat);

	if (column->kind == HPP_AVERAGE)
		return stat->self.samples ? value / (double)stat->self.samples : 0;
	return total_period ? 100.0 * value / (double)total_period : 0;
}

const char *hpp__percent_color(double percent)
{
	return percent >= HOT_PERCENT ? "\033[31m" : percent > WARM_PERCENT ? "\033[32m" : "";
}

void hpp_column__format(const struct hpp_column *column, const struct hist_stat *stat, u64 total_period, u32 width,
			struct hpp_style style, struct buffer *out)
{
	u32 digits = width - MIN(width, column->kind == HPP_PERCENT ? 2 : 1);

	if (hpp_column__is_children(column) && !style.has_children) {
		buffer__format(out, " %*s", (int)digits + 1, "N/A");
	} else if (column->kind == HPP_COUNT) {
		buffer__add_char(out, ' ');
		buffer__add_decimal(out, column->value(stat), digits, ' ');
	} else if (column->kind == HPP_AVERAGE) {
		buffer__add_char(out, ' ');
		buffer__add_fixed(out, hpp_column__real(column, stat, total_period), digits, 1);
	} else {
		double percent = hpp_column__real(column, stat, total_period);
		const char *color = style.has_color ? hpp__percent_color(percent) : "";

		buffer__add_text(out, color);
		buffer__add_char(out, ' ');
		buffer__add_fixed(out, percent, digits, 2);
		buffer__add_text(out, *color ? "%" COLOR_RESET : "%");
	}
}
