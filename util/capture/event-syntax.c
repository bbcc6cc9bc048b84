#include "util/capture/event-syntax.h"
#include "util/base/text.h"
#include "util/capture/event-lookup.h"
#include "util/capture/event-terms.h"

struct parser {
	const char *text, *at;
	struct event_lookup lookup;
};

typedef VECTOR(struct event_words) word_list;

static void word_list__free(word_list *list)
{
	for_each_item(words, list) {
		free(words->whole);
		free(words->name);
		free(words->terms);
		free(words->modifiers);
	}
	vector__free(list);
}

static size_t column(const struct parser *parser)
{
	return (size_t)(parser->at - parser->text);
}

static struct error *expected(const struct parser *parser, const char *what)
{
	return error__move(error__usage("expected %s", what), column(parser));
}

static bool skip(struct parser *parser, char character)
{
	bool is_there = *parser->at == character;

	parser->at += is_there;
	return is_there;
}

static void skip_spaces(struct parser *parser)
{
	parser->at += strspn(parser->at, " \t\r\n");
}

static char *take(struct parser *parser, size_t length)
{
	parser->at += length;
	return memory__string(parser->at - length, length);
}

static size_t word_length(const char *text)
{
	return strcspn(text, ":/,{} \t\r\n");
}

static struct error *take_modifiers(struct parser *parser, char **letters)
{
	size_t start = column(parser);

	*letters = take(parser, word_length(parser->at));
	return error__move(event_modifiers__check(*letters), start);
}

/* A name runs on over a colon if it is a tracepoint's, a breakpoint's or in libpfm4's own form. */
static size_t name_length(const char *text)
{
	size_t length = word_length(text), all = strcspn(text, ",{} \t\r\n");

	if (text__starts_with(text + length, "::"))
		return all;
	if (text__starts_with(text, "mem:")) {
		length += 1 + word_length(text + length + 1);
		if (text[length] == '/' && text[length + 1] >= '0' && text[length + 1] <= '9')
			length += 1 + word_length(text + length + 1);
		return length + (text[length] == ':' && strspn(text + length + 1, "rwx")
					 ? 1 + strspn(text + length + 1, "rwx")
					 : 0);
	}

	AUTO_FREE char *first = memory__string(text, length);
	AUTO_FREE char *second =
		text[length] == ':' ? memory__string(text + length + 1, word_length(text + length + 1)) : NULL;

	return second && !event_modifiers__are_letters(second) && !event_lookup__is_plain(first)
		       ? length + 1 + strlen(second)
		       : length;
}

static struct error *take_event(struct parser *parser, word_list *list)
{
	struct event_words *words = vector__at(list, list->count);

	words->column = column(parser);
	words->name = take(parser, name_length(parser->at));
	if (!*words->name)
		return expected(parser, "the name of an event");
	if (skip(parser, '/')) {
		words->terms_column = column(parser);
		words->terms = take(parser, text__span_unquoted(parser->at, "/"));
		if (!skip(parser, '/'))
			return expected(parser, "a '/' to end the terms");
	}
	if (skip(parser, ':') && !word_length(parser->at))
		return expected(parser, "event modifiers");
	TRY(take_modifiers(parser, &words->modifiers));
	words->whole = memory__string(parser->text + words->column, column(parser) - words->column);
	skip_spaces(parser);
	return NULL;
}

static struct error *take_members(struct parser *parser, word_list *members, char **modifiers)
{
	do {
		skip_spaces(parser);
		TRY(take_event(parser, members));
	} while (skip(parser, ','));
	if (!skip(parser, '}'))
		return expected(parser, "a ',' or a '}'");
	return skip(parser, ':') ? take_modifiers(parser, modifiers) : NULL;
}

/* Adds the events of `members` for the current core type. `group_name` is NULL outside a group. */
static struct error *add_members(struct parser *parser, word_list *members, const char *group_name,
				 const char *modifiers)
{
	struct event_list *events = parser->lookup.events;
	AUTO_FREE u32 *starts = NEW_ARRAY(u32, members->count + 1); /* of each member's events */
	u32 first = (u32)events->count;

	starts[0] = first;
	for (size_t i = 0; i < members->count; i++) {
		TRY(event_lookup__add(&parser->lookup, &members->items[i]));
		starts[i + 1] = (u32)events->count;
	}
	if (!event_lookup__bind_group(&parser->lookup, first))
		return NULL;
	for (size_t i = 0; i < members->count; i++) {
		struct event_words *words = &members->items[i];

		for (u32 index = starts[i]; index < starts[i + 1]; index++) {
			struct event *event = events->items[index];

			event->leader = group_name ? events->items[first] : event;
			event_modifiers__apply(event, words->modifiers, modifiers ? modifiers : "");
			if (words->has_events)
				event->request.first_twin = words->first_index + (index - starts[i]);
		}
		if (!words->has_events && starts[i] < starts[i + 1]) {
			words->has_events = true;
			words->first_index = starts[i];
		}
	}
	if (group_name) {
		events->items[first]->nr_members = (u32)events->count - first;
		events->items[first]->group_name = memory__copy_string(group_name);
	}
	return NULL;
}

static struct error *take_item(struct parser *parser)
{
	CLEANUP(word_list__free) word_list members = { 0 };
	size_t length = word_length(parser->at);
	AUTO_FREE char *group_name = parser->at[length] == '{' ? take(parser, length) : NULL;
	AUTO_FREE char *modifiers = NULL;

	TRY(skip(parser, '{') ? take_members(parser, &members, &modifiers) : take_event(parser, &members));
	parser->lookup.core = 0;
	parser->lookup.is_in_group = group_name != NULL;
	do {
		TRY(add_members(parser, &members, group_name, modifiers));
	} while (event_lookup__next_core(&parser->lookup));
	skip_spaces(parser);
	return NULL;
}

static struct error *take_list(struct parser *parser)
{
	size_t nr_before = parser->lookup.events->count;

	while (*(parser->at += strspn(parser->at, ", \t\r\n"))) {
		TRY(take_item(parser));
		if (*parser->at && *parser->at != ',' && parser->at[-1] != ' ')
			return expected(parser, "a ','");
	}
	return parser->lookup.events->count > nr_before ? NULL : expected(parser, "the name of an event");
}

struct error *event_syntax__parse(const char *text, struct event_list *events)
{
	struct parser parser = { .text = text, .at = text, .lookup.events = events };
	struct error *error = take_list(&parser);

	event_lookup__free(&parser.lookup);
	return error && error->is_usage ? error__quote(error, text) : error;
}
