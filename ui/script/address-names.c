/* What `script` says of an address: its function, its object, its source line and the calls inlined at it. */
#include "ui/script/line.h"

#include "util/base/text.h"

#define ADDRESS_WIDTH 16

/* Above the fields, in a cached name's key. */
#define AS_FRAME (1U << 29)
#define AS_RETURN (1U << 30)
#define AS_CALL (1U << 31) /* as perf does for a stack that it unwinds, show the byte before a return address */

static const struct object_store *objects_of(const struct line_writer *writer)
{
	return &writer->resolver.machine->objects;
}

static void add_function(struct line_writer *writer, const char *name, const struct symbol *symbol, u64 address,
			 bool has_offset)
{
	text__add_name(writer->out, name ? name : symbol ? symbol->name : "[unknown]");
	if (symbol && has_offset) {
		buffer__add_text(writer->out, "+0x");
		buffer__add_hex(writer->out, MAX(address, symbol->start) - symbol->start, 0, ' ');
	}
}

void line__add_symbol(struct line_writer *writer, struct location location, bool has_offset)
{
	add_function(writer, NULL,
		     object_store__find_symbol(objects_of(writer), location.object, location.address, false),
		     location.address, has_offset);
}

void line__add_object(struct line_writer *writer, struct location location)
{
	buffer__add_char(writer->out, '(');
	text__add_name(writer->out, objects_of(writer)->items[location.object]->is.path);
	buffer__add_char(writer->out, ')');
}

static void add_source(struct line_writer *writer, const struct cached_name_key *key, struct source_line line)
{
	if (!(key->fields & (FIELD_SRCLINE | FIELD_SRCFILE)) || key->object == OBJECT_UNKNOWN)
		return;
	buffer__add_text(writer->out, "\n  ");
	if (!line.file) {
		text__add_name(writer->out, objects_of(writer)->items[key->object]->is.name);
		if (key->fields & FIELD_SRCLINE)
			buffer__format(writer->out, "[%" PRIx64 "]", key->shown);
		return;
	}
	text__add_name(writer->out, writer->options->source.shows_full_paths ? line.file : basename(line.file));
	if (key->fields & FIELD_SRCLINE)
		buffer__format(writer->out, ":%u", line.number);
}

static void format_one(struct line_writer *writer, const struct cached_name_key *key, const struct symbol *symbol,
		       struct source_position position)
{
	if (key->fields & AS_FRAME) {
		buffer__add_char(writer->out, '\t');
		buffer__add_hex(writer->out, key->shown, ADDRESS_WIDTH, ' ');
	}
	if (key->fields & FIELD_SYM) {
		buffer__add_char(writer->out, ' ');
		add_function(writer, position.inlined ? position.inlined->name : NULL, symbol,
			     key->address - !!(key->fields & AS_CALL), key->fields & FIELD_SYMOFF);
	}
	if ((key->fields & FIELD_DSO) && !position.inlined) {
		buffer__add_char(writer->out, ' ');
		line__add_object(writer, (struct location){ .object = key->object });
	}
	add_source(writer, key, position.line);
	buffer__add_text(writer->out, position.inlined ? INLINED_SUFFIX : "");
	buffer__add_text(writer->out, key->fields & AS_FRAME ? "\n" : "");
}

static void format(struct line_writer *writer, const struct cached_name_key *key)
{
	bool is_return = key->fields & AS_RETURN,
	     has_inlines = (key->fields & AS_FRAME) && writer->options->source.inlines != CHOICE_NO;
	const struct symbol *symbol =
		key->fields & FIELD_SYM
			? object_store__find_symbol(objects_of(writer), key->object, key->address, is_return)
			: NULL;
	struct source_position position = { 0 };

	if (has_inlines || (key->fields & (FIELD_SRCLINE | FIELD_SRCFILE)))
		position = object_store__find_source(objects_of(writer), key->object, key->address, is_return);
	for (; has_inlines && position.inlined; position = source_position__outer(position))
		format_one(writer, key, symbol, position);
	format_one(writer, key, symbol, (struct source_position){ .line = position.line });
}

static ALWAYS_INLINE void add_cached(struct line_writer *writer, const struct cached_name_key *key)
{
	struct cached_name *cached = name_cache__find(writer->names, key);
	size_t start = writer->out->count;

	if (cached->size) {
		buffer__add(writer->out, writer->names->text.items + cached->start, cached->size);
		return;
	}
	format(writer, key);
	name_cache__fill(writer->names, cached, writer->out->items + start, writer->out->count - start);
}

/* A JIT function's own address means nothing to a reader. */
static u64 shown_address(const struct line_writer *writer, struct location location, u64 sampled)
{
	return objects_of(writer)->items[location.object]->jit ? sampled : location.address;
}

void line__add_names(struct line_writer *writer, unsigned int fields, struct location location)
{
	u64 address = location.object == OBJECT_UNKNOWN ? 0 : location.address;

	add_cached(writer, &(struct cached_name_key){ .address = address,
						      .shown = shown_address(writer, location, (u32)address),
						      .object = location.object,
						      .fields = fields });
}

void line__add_callchain(struct line_writer *writer, unsigned int fields, const struct sample *sample)
{
	buffer__add_char(writer->out, '\n');
	for (struct callchain_walk walk = callchain__start(sample, writer->options->max_stack);
	     callchain__next(&walk);) {
		struct location location = resolver__locate(&writer->resolver, walk.cpumode, walk.address);
		bool in_kernel = walk.cpumode == PERF_RECORD_MISC_KERNEL,
		     is_call = walk.is_return && sample->was_unwound && !in_kernel && location.object != OBJECT_CUT;
		u64 shown = (in_kernel ? walk.address : shown_address(writer, location, walk.address)) - is_call;

		if (location.object != OBJECT_UNKNOWN) {
			add_cached(writer, &(struct cached_name_key){ .address = location.address,
								      .shown = shown,
								      .object = location.object,
								      .fields = fields | AS_FRAME |
										(walk.is_return ? AS_RETURN : 0) |
										(is_call ? AS_CALL : 0) });
			continue;
		}
		/* Stray addresses seldom come again, and would only fill the cache. */
		buffer__add_char(writer->out, '\t');
		buffer__add_hex(writer->out, shown, ADDRESS_WIDTH, ' ');
		line__add_names(writer, fields, location);
		buffer__add_char(writer->out, '\n');
	}
}
