#include "util/event/trace-printer.h"

#include <event-parse.h>
#include <pthread.h>
#include <sys/mman.h>

#include "util/base/guard.h"
#include "util/base/intern.h"
#include "util/base/text.h"
#include "util/event/print-format.h"

#define UNPRINTABLE "[cannot be printed]"
#define MAX_REMEMBERED 65536
/* libtraceevent follows a record's offsets, which have 16 bits, and lengths without checking them. */
#define SAFETY_MARGIN ((size_t)3 << 16)
#define FENCE_SIZE ((size_t)1 << 16)
#define MAX_WIDTH_DIGITS 4

/* libtraceevent's parser keeps its place in global variables. */
static pthread_mutex_t parser_lock = PTHREAD_MUTEX_INITIALIZER;

struct complex_piece {
	struct tep_event *event; /* the tracepoint's fields, with this piece alone for a print format */
	VECTOR(struct tracepoint_field) inputs;
};

struct program {
	bool is_compiled;
	u64 size; /* of the raw data that holds every field */
	print_piece_list pieces;
	struct complex_piece *complex; /* by piece */
};

struct trace_printer {
	const struct tracepoint_set *set;
	trace_function_finder *find_function;
	void *context;
	struct tep_handle *tep;
	int next_id;
	struct program *programs; /* by tracepoint */
	struct arena arena;

	struct interner questions, answers;
	VECTOR(u32) answer_ids; /* by question */
	struct buffer scratch, function_name;
	u8 *padded_record;
	struct trace_seq printed;
};

static char *resolve_function(void *context, unsigned long long *address, char **module)
{
	struct trace_printer *printer = context;
	u64 start = 0;
	const char *name = printer->find_function ? printer->find_function(printer->context, *address, &start) : NULL;

	if (!name)
		return NULL;
	*address = start;
	*module = NULL;
	printer->function_name.count = 0;
	buffer__add_padded(&printer->function_name, name, 1);
	return printer->function_name.items;
}

struct trace_printer *trace_printer__new(const struct tracepoint_set *set, trace_function_finder *find, void *context)
{
	struct trace_printer *printer = NEW(struct trace_printer);

	*printer = (struct trace_printer){ .set = set, .find_function = find, .context = context, .next_id = 1 };
	printer->programs = NEW_ARRAY(struct program, tracepoint_set__count(set));
	trace_seq_init(&printer->printed);
	return printer;
}

/* A read that runs on past the margin faults at a fence, and does not print prof's own memory. */
static u8 *map_padded_record(void)
{
	u8 *fenced = mmap(NULL, SAFETY_MARGIN + 2 * FENCE_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return memory__checked(fenced == MAP_FAILED ||
					       mprotect(fenced + FENCE_SIZE, SAFETY_MARGIN, PROT_READ | PROT_WRITE)
				       ? NULL
				       : fenced + FENCE_SIZE);
}

/* libtraceevent takes hours to pad a conversion to a huge width, which "%*d" would let a record choose. */
static bool may_be_huge(const char *source)
{
	for (const char *at = source; (at = strchr(at, '%'));) {
		size_t length = strspn(++at, "-+ #0123456789.*hlLzZ");
		const char *star = memchr(at, '*', length);

		if (star && at[length] != 'p' && !(at[length] == 's' && star[-1] == '.'))
			return true;
		for (const char *end = at + length; at < end; at++) {
			if (strspn(at, "0123456789") > MAX_WIDTH_DIGITS)
				return true;
		}
		at += *at == '%';
	}
	return false;
}

/* `fields` is the part of a format from "format:" up to its print format. */
static struct tep_event *parse_piece(struct trace_printer *printer, const struct tracepoint *tracepoint,
				     const char *fields, const char *source)
{
	AUTO_FREE char *text = memory__format("name: %s\nID: %d\n%s" PRINT_FORMAT_LABEL "%s\n",
					      tracepoint__name(tracepoint), printer->next_id++, fields, source);
	GUARD_SCOPE("libtraceevent", tracepoint_set__get_path(printer->set));
	struct tep_event *event = NULL;

	pthread_mutex_lock(&parser_lock);
	if (!printer->tep) {
		printer->tep = tracepoint_set__new_handle(printer->set);
		printer->padded_record = map_padded_record();
		tep_set_function_resolver(printer->tep, resolve_function, printer);
	}
	tep_parse_format(printer->tep, &event, text, strlen(text), tracepoint__system(tracepoint));
	pthread_mutex_unlock(&parser_lock);
	return event;
}

static void compile(struct trace_printer *printer, const struct tracepoint *tracepoint, struct program *program)
{
	const char *text = tracepoint__text(tracepoint), *label = strstr(text, PRINT_FORMAT_LABEL), *name;
	const char *start = strstr(text, "\nformat:");
	AUTO_FREE char *fields =
		start ? memory__string(start + 1, label > start ? (size_t)(label - start - 1) : strlen(start)) : NULL;

	program->is_compiled = true;
	for (size_t i = 0; (name = tracepoint__field_name(tracepoint, i)); i++) {
		struct tracepoint_field field = tracepoint__field(tracepoint, name);

		program->size = MAX(program->size, tracepoint_field__end(&field));
	}
	print_format__split(tracepoint, label ? label + strlen(PRINT_FORMAT_LABEL) : "", &printer->arena,
			    &program->pieces);
	program->complex = NEW_ARRAY(struct complex_piece, program->pieces.count);
	for (size_t i = 0; i < program->pieces.count && fields; i++) {
		const struct print_piece *piece = &program->pieces.items[i];
		struct complex_piece *complex = &program->complex[i];

		if (piece->kind != PIECE_COMPLEX)
			continue;
		complex->event =
			may_be_huge(piece->source) ? NULL : parse_piece(printer, tracepoint, fields, piece->source);
		bool prints_all = complex->event && ((u32)complex->event->flags & TEP_EVENT_FL_FAILED);

		for (size_t at = 0; (name = tracepoint__field_name(tracepoint, at)); at++) {
			if (prints_all || print_format__mentions(piece->source, name))
				vector__push(&complex->inputs, tracepoint__field(tracepoint, name));
		}
	}
}

static void ask_library(struct trace_printer *printer, const struct tracepoint *tracepoint,
			const struct complex_piece *piece, const u8 *raw, u32 size)
{
	GUARD_SCOPE("libtraceevent", tracepoint_set__get_path(printer->set));
	struct tep_record record = { .data = memcpy(printer->padded_record, raw, size), .size = (int)size };
	u16 id = (u16)piece->event->id;

	/* The library finds the event by the first field. */
	if (tracepoint__field(tracepoint, "common_type").swapped)
		id = __builtin_bswap16(id);
	memcpy(record.data, &id, sizeof(id));
	trace_seq_reset(&printer->printed);
	tep_print_event(printer->tep, &printer->printed, &record, "%s", TEP_PRINT_INFO);
	memset(record.data, 0, size);
}

static void add_complex(struct trace_printer *printer, const struct tracepoint *tracepoint,
			const struct complex_piece *piece, const u8 *raw, u32 size, struct buffer *out)
{
	struct buffer *question = &printer->scratch;

	if (!piece->event) {
		buffer__add_text(out, UNPRINTABLE);
		return;
	}
	if (printer->answer_ids.count >= MAX_REMEMBERED) {
		interner__free(&printer->questions);
		interner__free(&printer->answers);
		printer->answer_ids.count = 0;
	}
	question->count = 0;
	buffer__add_u64(question, (u64)piece->event->id);
	for_each_item(input, &piece->inputs) {
		u32 length;
		const char *bytes = tracepoint_field__bytes(input, raw, size, &length);

		/* An array with no size runs to the end of the record. */
		buffer__add(question, bytes, input->size ? length : size - input->offset);
		if (input->is_dynamic)
			buffer__add_u32(question, length);
	}
	u32 id = interner__add(&printer->questions, question->items, question->count);

	if (id == printer->answer_ids.count) {
		ask_library(printer, tracepoint, piece, raw, size);
		question->count = 0;
		text__add_printable(question, printer->printed.buffer, printer->printed.len);
		vector__push(&printer->answer_ids,
			     interner__add(&printer->answers, buffer__text(question), question->count));
	}
	const struct interned *answer = &printer->answers.table.items[printer->answer_ids.items[id]];

	buffer__add(out, answer->bytes, answer->size);
}

static void add_text(const struct tracepoint_field *field, const u8 *raw, u32 size, struct buffer *out)
{
	u32 length;
	const char *text = tracepoint_field__bytes(field, raw, size, &length);

	text__add_printable(out, text, strnlen(text, length));
}

/* As in libtraceevent, a field is widened without its sign, and the conversion decides. */
static void add_number(const struct print_piece *piece, const u8 *raw, struct buffer *out)
{
	u64 value = tracepoint_field__number(&piece->field, raw);
	s64 as_signed = piece->bits == 32 ? (s32)value : (s64)value;

	if (piece->kind == PIECE_POINTER) {
		buffer__add_text(out, value ? "0x" : "(nil)");
		if (value)
			buffer__add_hex(out, value, 0, ' ');
		return;
	}
	if (piece->bits == 32)
		value = (u32)value;
	if (piece->kind == PIECE_HEX)
		buffer__add_hex(out, value, piece->width, piece->fill);
	else if (piece->kind == PIECE_UNSIGNED || as_signed >= 0)
		buffer__add_decimal(out, value, piece->width, piece->fill);
	else
		buffer__format(out, piece->fill == '0' ? "%0*" PRId64 : "%*" PRId64, (int)piece->width, as_signed);
}

void trace_printer__add(struct trace_printer *printer, const struct tracepoint *tracepoint, const u8 *raw, u32 size,
			struct buffer *out)
{
	struct program *program = &printer->programs[tracepoint_set__index(printer->set, tracepoint)];

	if (UNLIKELY(!program->is_compiled))
		compile(printer, tracepoint, program);
	if (UNLIKELY(size < MAX(program->size, sizeof(u16)))) {
		buffer__add_text(out, "[too short for its format]");
		return;
	}
	for_each_item(piece, &program->pieces) {
		buffer__add(out, piece->literal, piece->literal_size);
		if (piece->kind == PIECE_TEXT)
			add_text(&piece->field, raw, size, out);
		else if (piece->kind == PIECE_COMPLEX)
			add_complex(printer, tracepoint, &program->complex[piece - program->pieces.items], raw, size,
				    out);
		else if (piece->kind != PIECE_NOTHING)
			add_number(piece, raw, out);
	}
}

static void add_raw_field(const struct tracepoint_field *field, const u8 *raw, u32 size, struct buffer *out)
{
	u32 length;

	if (field->is_text) {
		add_text(field, raw, size, out);
	} else if (field->is_array) {
		const char *bytes = tracepoint_field__bytes(field, raw, size, &length);

		for (u32 i = 0; i < length; i++)
			buffer__add_hex(out, (u8)bytes[i], 2, '0');
	} else {
		u64 value = tracepoint_field__number(field, raw), sign = UINT64_C(1) << (field->size * 8 - 1) % 64;

		if (field->is_signed)
			buffer__add_signed(out, (s64)((value ^ sign) - sign), 0);
		else
			buffer__format(out, field->is_pointer ? "0x%" PRIx64 : "%" PRIu64, value);
	}
}

void trace_printer__add_field(struct trace_printer *printer, const struct tracepoint *tracepoint, const char *name,
			      bool is_raw, const u8 *raw, u32 size, struct buffer *out)
{
	struct tracepoint_field field = tracepoint__field(tracepoint, name);
	AUTO_BUFFER(line);

	if (tracepoint_field__end(&field) > size)
		return;
	/* A name may hold spaces, so it is never cut out of the line. */
	if (!is_raw && !field.is_text)
		trace_printer__add(printer, tracepoint, raw, size, &line);
	for_each_word(word, buffer__text(&line), " ") {
		if (text__starts_with(word, name) && word[strlen(name)] == '=') {
			buffer__add_text(out, word + strlen(name) + 1);
			return;
		}
	}
	add_raw_field(&field, raw, size, out);
}

void trace_printer__free(struct trace_printer *printer)
{
	if (!printer)
		return;
	for (size_t i = 0; i < tracepoint_set__count(printer->set); i++) {
		struct program *program = &printer->programs[i];

		for (size_t piece = 0; piece < program->pieces.count; piece++)
			vector__free(&program->complex[piece].inputs);
		vector__free(&program->pieces);
		free(program->complex);
	}
	if (printer->tep) {
		tep_reset_function_resolver(printer->tep);
		tep_free(printer->tep);
	}
	trace_seq_destroy(&printer->printed);
	interner__free(&printer->questions);
	interner__free(&printer->answers);
	vector__free(&printer->answer_ids);
	buffer__free(&printer->scratch);
	buffer__free(&printer->function_name);
	arena__free(&printer->arena);
	if (printer->padded_record)
		munmap(printer->padded_record - FENCE_SIZE, SAFETY_MARGIN + 2 * FENCE_SIZE);
	free(printer->programs);
	free(printer);
}
