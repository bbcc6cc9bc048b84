#include "util/event/tracepoint.h"

#include <event-parse.h>

#include "util/base/guard.h"
#include "util/base/notice.h"
#include "util/base/subprocess.h"
#include "util/base/text.h"

#define MAX_FORMAT_SIZE ((size_t)1 << 20)
#define MAX_BAD_FORMATS 8

struct tracepoint {
	struct tep_event *format;
	char *text;
	bool swapped;
};

struct tracepoint_set {
	char *path; /* of the recording, for messages */
	struct tep_handle *tep;
	bool is_big_endian;
	int long_size, page_size;
	char *printk_formats;
	VECTOR(struct tracepoint) tracepoints;
};

struct format_text {
	const char *system;
	struct cursor text;
};

struct format_list {
	struct format_text *items;
	size_t count, capacity;
	const struct tracepoint_set *set;
};

static void list_formats(struct format_list *formats, const char *system, struct cursor *data)
{
	for (u32 left = cursor__u32(data); left && !data->overrun; left--) {
		struct cursor text = cursor__part(data, cursor__u64(data));

		if (cursor__left(&text) && cursor__left(&text) <= MAX_FORMAT_SIZE)
			vector__push(formats, (struct format_text){ system, text });
	}
}

static struct tep_event *parse_format(struct tep_handle *tep, const struct format_text *format)
{
	struct tep_event *event = NULL;

	return tep_parse_format(tep, &event, (const char *)format->text.at, cursor__left(&format->text), format->system)
		       ? NULL
		       : event;
}

static void rehearse_format(void *context, size_t number)
{
	const struct format_list *formats = context;
	struct tep_handle *tep = tracepoint_set__new_handle(formats->set);

	parse_format(tep, &formats->items[number]);
	tep_free(tep);
}

/* libtraceevent crashes on some formats and loops on others. Such a one is tried again without its print format. */
static struct error *weed_formats(struct format_list *formats)
{
	size_t nr_failures = 0;

	for (size_t at = 0;;) {
		TRY(subprocess__try_steps(rehearse_format, formats, &at, formats->count));
		if (at == formats->count)
			break;

		struct cursor *text = &formats->items[at].text;
		const u8 *print_format =
			memmem(text->at, cursor__left(text), PRINT_FORMAT_LABEL, strlen(PRINT_FORMAT_LABEL));

		if (++nr_failures > MAX_BAD_FORMATS)
			return error__new(
				"its tracepoint formats are damaged: libtraceevent failed on them more than %d times",
				MAX_BAD_FORMATS);
		if (print_format)
			text->end = print_format + 1;
		else
			vector__splice(formats, at, 1, formats->items, 0);
	}
	if (nr_failures)
		notice__post(
			NOTICE_WARNING,
			"libtraceevent cannot read some of the tracepoint formats, so their samples show plain fields or none");
	return NULL;
}

static void skip_named_file(struct cursor *data)
{
	cursor__string(data);
	cursor__bytes(data, cursor__u64(data));
}

struct tep_handle *tracepoint_set__new_handle(const struct tracepoint_set *set)
{
	struct tep_handle *tep = memory__checked(tep_alloc());

	tep_set_file_bigendian(tep, set->is_big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_long_size(tep, set->long_size);
	tep_set_page_size(tep, set->page_size);
	/* Each line is ADDRESS : "TEXT". The library reads out of bounds on any other, and on a very short text. */
	for_each_word(line, set->printk_formats ? set->printk_formats : "", "\n") {
		const char *text = strchr(line, '"');

		if (text && strlen(text) >= strlen("\"ab\""))
			tep_register_print_string(tep, text, strtoull(line, NULL, 16));
	}
	return tep;
}

struct error *tracepoint_set__parse(const char *path, const void *bytes, size_t size, struct tracepoint_set **result)
{
	struct cursor data = cursor__over(bytes, size);
	const u8 *magic = cursor__bytes(&data, strlen(TRACING_MAGIC));

	if (!magic || memcmp(magic, TRACING_MAGIC, strlen(TRACING_MAGIC)) != 0)
		return error__new("its tracepoint formats are damaged");
	CLEANUP(tracepoint_set__cleanup) struct tracepoint_set *set = NEW(struct tracepoint_set);
	AUTO_FREE struct format_list formats = { .set = set };

	set->path = memory__copy_string(path);
	tep_set_loglevel(TEP_LOG_NONE);
	cursor__string(&data); /* the version */
	set->is_big_endian = cursor__u8(&data);
	data.swapped = set->is_big_endian != tep_is_bigendian();
	set->long_size = cursor__u8(&data);
	set->page_size = (int)cursor__u32(&data);
	set->tep = tracepoint_set__new_handle(set);
	skip_named_file(&data); /* header_page */
	skip_named_file(&data); /* header_event */
	list_formats(&formats, "ftrace", &data);
	for (u32 left = cursor__u32(&data); left && !data.overrun; left--)
		list_formats(&formats, cursor__string(&data), &data);
	if (data.overrun)
		return error__new("its tracepoint formats are cut short");
	TRY(weed_formats(&formats));
	for_each_item(text, &formats) {
		GUARD_SCOPE("libtraceevent", path);
		struct tep_event *format = parse_format(set->tep, text);

		if (format)
			vector__push(&set->tracepoints,
				     (struct tracepoint){ .format = format,
							  .text = memory__string((const char *)text->text.at,
										 cursor__left(&text->text)),
							  .swapped = data.swapped });
	}
	cursor__bytes(&data, cursor__u32(&data)); /* kallsyms */
	struct cursor printk_formats = cursor__part(&data, cursor__u32(&data));

	set->printk_formats = memory__string((const char *)printk_formats.at, cursor__left(&printk_formats));
	*result = TAKE(set);
	return NULL;
}

void tracepoint_set__free(struct tracepoint_set *set)
{
	if (!set)
		return;
	tep_free(set->tep);
	for_each_item(tracepoint, &set->tracepoints)
		free(tracepoint->text);
	vector__free(&set->tracepoints);
	free(set->printk_formats);
	free(set->path);
	free(set);
}

const struct tracepoint *tracepoint_set__find(const struct tracepoint_set *set, u64 id)
{
	for_each_item(tracepoint, &set->tracepoints) {
		if ((u64)tracepoint->format->id == id)
			return tracepoint;
	}
	return NULL;
}

size_t tracepoint_set__count(const struct tracepoint_set *set)
{
	return set ? set->tracepoints.count : 0;
}

size_t tracepoint_set__index(const struct tracepoint_set *set, const struct tracepoint *tracepoint)
{
	return (size_t)(tracepoint - set->tracepoints.items);
}

const char *tracepoint_set__get_path(const struct tracepoint_set *set)
{
	return set->path;
}

const char *tracepoint__system(const struct tracepoint *tracepoint)
{
	return tracepoint->format->system;
}

const char *tracepoint__name(const struct tracepoint *tracepoint)
{
	return tracepoint->format->name;
}

const char *tracepoint__text(const struct tracepoint *tracepoint)
{
	return tracepoint->text;
}

bool tracepoint__has_print_format(const struct tracepoint *tracepoint)
{
	return !((u32)tracepoint->format->flags & TEP_EVENT_FL_FAILED);
}

const char *tracepoint__field_name(const struct tracepoint *tracepoint, size_t index)
{
	const struct tep_format_field *lists[] = { tracepoint->format->format.common_fields,
						   tracepoint->format->format.fields };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		for (const struct tep_format_field *field = lists[i]; field; field = field->next) {
			if (!index--)
				return field->name;
		}
	}
	return NULL;
}

struct tracepoint_field tracepoint__field(const struct tracepoint *tracepoint, const char *name)
{
	const struct tep_format_field *field = tep_find_any_field(tracepoint->format, name);

	if (!field || field->offset < 0 || field->size < 0)
		return (struct tracepoint_field){ 0 };
	return (struct tracepoint_field){
		.offset = (u32)field->offset,
		.size = (u32)field->size,
		.is_signed = field->flags & TEP_FIELD_IS_SIGNED,
		.is_text = field->flags & TEP_FIELD_IS_STRING,
		.is_array = field->flags & TEP_FIELD_IS_ARRAY,
		.is_pointer = field->flags & TEP_FIELD_IS_POINTER,
		.is_dynamic = field->flags & TEP_FIELD_IS_DYNAMIC,
		.is_relative = field->flags & TEP_FIELD_IS_RELATIVE,
		.swapped = tracepoint->swapped,
	};
}

static void visit_flags(const struct tep_print_arg *argument, void (*visit)(void *, u64, const char *), void *context)
{
	for (; argument; argument = argument->next) {
		if (argument->type == TEP_PRINT_OP) {
			visit_flags(argument->op.left, visit, context);
			visit_flags(argument->op.right, visit, context);
		} else if (argument->type == TEP_PRINT_FLAGS) {
			for (const struct tep_print_flag_sym *flag = argument->flags.flags; flag; flag = flag->next)
				visit(context, flag->value ? strtoull(flag->value, NULL, 0) : 0,
				      flag->str ? flag->str : "");
		}
	}
}

void tracepoint__visit_flags(const struct tracepoint *tracepoint, void (*visit)(void *, u64, const char *),
			     void *context)
{
	if (tracepoint__has_print_format(tracepoint))
		visit_flags(tracepoint->format->print_fmt.args, visit, context);
}
