/* The keys of --sort. A key turns what is known about some samples into a value, and rows are told apart by values. */
#pragma once

#include "util/event/trace-printer.h"
#include "util/hist/profile.h"

/* Strings are interned, so equal values are equal bytes. */
struct sort_value {
	const char *text;  /* NULL if there is none, as for an address with no name */
	const char *scope; /* of a symbol: the letter of its privilege level, then the name of its object */
	u64 number;
};

typedef VECTOR(const char *) string_list;

/* What keys need besides the samples. */
struct sort_environment {
	const struct recording *recording;
	struct machine *machine;
	struct interner *strings;
	struct trace_printer *printer;
	const char *kernel_name; /* in place of the recording's, or NULL */
	bool matches_by_name;	 /* symbols of one name are one, wherever they lie */
	bool has_nanoseconds;

	/* Private. Most values are one of a few strings, so those are interned once. */
	string_list thread_names, object_names; /* by id */
	string_list scopes;			/* by object and cpumode */
	s32 *nodes;				/* by CPU */
	struct buffer scratch;
};

void sort_environment__free(struct sort_environment *environment);
/* Call it when the ids of objects or thread names may be reused. */
void sort_environment__clear_id_caches(struct sort_environment *environment);

struct subject {
	const struct context_key *context;
	const struct place *place, *target, *parent; /* the last two may be NULL */
	const struct details *details;
	size_t raw_size; /* of the tracepoint data after the details */
};

enum sort_alignment {
	ALIGN_LEFT,
	ALIGN_LEFT_RAGGED, /* not padded at the end of a line */
	ALIGN_RIGHT,
};

struct sort_key {
	const char *name, *alias, *title;
	unsigned int needs;
	enum sort_alignment alignment;
	u32 min_width;
	bool is_number; /* ordered and exported by `number` */
	struct sort_value (*value)(const struct sort_key *key, struct sort_environment *environment,
				   const struct subject *subject);
	/* For a table. NULL for the plain text. */
	void (*format)(const struct sort_value *value, struct buffer *out);

	/* A tracepoint's field: it has a column only for this event. */
	const struct event *event;
	const char *field;
	bool is_raw;
};

typedef VECTOR(const struct sort_key *) sort_key_list;

/* Takes a unique prefix too, as perf does. NULL for an unknown name. */
const struct sort_key *sort_key__find(const char *name, bool exactly);
void sort_key__add_names(struct buffer *names);

/*
 * Adds the keys for "FIELD", "EVENT.FIELD", "EVENT.*" or "trace_fields", each with an optional "/raw". They are
 * allocated in `arena`. Adds nothing if no tracepoint has such a field.
 */
void sort_key__find_fields(const char *name, const struct event_list *events, struct arena *arena, sort_key_list *keys);

int sort_key__compare(const struct sort_key *key, const struct sort_value *a, const struct sort_value *b);

/* Adds the value as a table shows it, with control characters escaped. */
void sort_key__format(const struct sort_key *key, const struct sort_value *value, struct buffer *out);
/* For JSON and CSV: with nothing escaped, and no privilege level. */
void sort_key__add_plain(const struct sort_key *key, const struct sort_value *value, struct buffer *out);
/* The least width of a column that holds this value, whose text is `length` long. */
size_t sort_key__width(const struct sort_key *key, const struct sort_value *value, size_t length);
