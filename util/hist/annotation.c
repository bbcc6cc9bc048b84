#include "util/hist/annotation.h"

#include "util/base/file.h"
#include "util/base/guard.h"
#include "util/base/text.h"
#include "util/object/code.h"

struct source_file {
	const char *key; /* its path, as DWARF has it */
	struct buffer text;
	VECTOR(size_t) starts; /* of its lines */
};

struct builder {
	struct annotation *annotation;
	const struct object_store *objects;
	TABLE(struct source_file) files;
	struct source_line last_source;
	VECTOR(u64) targets; /* by instruction */
	struct buffer text;
};

static void builder__free(struct builder *builder)
{
	for_each_item(file, &builder->files) {
		buffer__free(&file->text);
		vector__free(&file->starts);
	}
	table__free(&builder->files);
	vector__free(&builder->targets);
	buffer__free(&builder->text);
}

static void read_source(const struct builder *builder, struct source_file *file)
{
	const char *symfs = builder->objects->sources.options.symfs;
	AUTO_FREE char *rooted = symfs ? memory__format("%s/%s", symfs, file->key) : NULL;
	AUTO_CLOSE int fd = rooted ? file__open_regular(rooted) : -1;

	fd = fd < 0 ? file__open_regular(file->key) : fd;
	if (fd >= 0)
		file__read_all(fd, &file->text);
	vector__push(&file->starts, 0);
	for (size_t at = 0; at < file->text.count; at++) {
		if (file->text.items[at] == '\n')
			vector__push(&file->starts, at + 1);
	}
}

static const char *copy_source(struct builder *builder, struct source_line source)
{
	struct source_file *file = table__intern(&builder->files, &source.file);

	if (!file->starts.count)
		read_source(builder, file);
	if (!file->text.count || source.number - 1 >= file->starts.count)
		return "";

	const char *line = file->text.items + file->starts.items[source.number - 1];

	line += strspn(line, " \t");

	char *copy = arena__copy(&builder->annotation->arena, line, strcspn(line, "\r\n"));

	for (char *tab = copy; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	return copy;
}

/* A target outside the function is in the same segment, so its offset in the object is as far away. */
static const struct symbol *add_target(struct builder *builder, u64 target)
{
	const struct annotation *annotation = builder->annotation;
	u64 offset = target - annotation->address + annotation->symbol->start;
	const struct symbol *symbol =
		offset - annotation->symbol->start < annotation->symbol->end - annotation->symbol->start
			? annotation->symbol
			: object_store__find_symbol(builder->objects, annotation->object, offset, false);

	buffer__add_hex(&builder->text, target, 0, ' ');
	if (symbol)
		buffer__format(&builder->text, " <%s", symbol->name);
	if (symbol && offset != symbol->start)
		buffer__format(&builder->text, "+0x%" PRIx64, offset - symbol->start);
	buffer__add_text(&builder->text, symbol ? ">" : "");
	return symbol;
}

static void add_instruction(struct builder *builder, const struct instruction *instruction, u64 address,
			    bool shows_source)
{
	struct annotation *annotation = builder->annotation;
	struct annotation_line line = { .address = address, .kind = instruction->kind, .target_line = NO_LINE };
	const struct symbol *target = instruction->has_target ? add_target(builder, instruction->target) : NULL;

	line.callee = target != annotation->symbol || line.kind == INSTRUCTION_CALL ? target : NULL;
	while (builder->text.count && *vector__last(&builder->text) == ' ')
		builder->text.count--;
	line.text = arena__copy(&annotation->arena, builder->text.items, builder->text.count);
	if (shows_source)
		line.source =
			object_store__find_source(builder->objects, annotation->object,
						  address - annotation->address + annotation->symbol->start, false)
				.line;
	/* The debug info may be freed before the annotation. */
	if (line.source.file)
		line.source.file = interner__string(&annotation->source_paths, line.source.file);
	if (line.source.file && line.source.number &&
	    (line.source.file != builder->last_source.file || line.source.number != builder->last_source.number)) {
		vector__push(&annotation->lines, (struct annotation_line){ .text = copy_source(builder, line.source),
									   .source = line.source,
									   .is_source = true,
									   .target_line = NO_LINE });
		builder->last_source = line.source;
	}
	vector__push(&builder->targets,
		     line.kind == INSTRUCTION_JUMP && target == annotation->symbol ? instruction->target : UINT64_MAX);
	vector__push(&annotation->instruction_lines, (u32)annotation->lines.count);
	vector__push(&annotation->lines, line);
}

/* The line of the instruction that holds an address of the function. */
static size_t line_at(const struct annotation *annotation, u64 address)
{
	const u32 *lines = annotation->instruction_lines.items;

	return lines[PARTITION_POINT(annotation->instruction_lines.count, at,
				     annotation->lines.items[lines[at]].address <= address) -
		     1];
}

struct error *annotation__build(struct annotation *annotation, const struct machine *machine, u32 object,
				const struct symbol *symbol, const struct annotation_settings *settings)
{
	CLEANUP(builder__free) struct builder builder = { .annotation = annotation, .objects = &machine->objects };
	CLEANUP(disassembler__cleanup) struct disassembler *disassembler = NULL;
	CLEANUP(code__free) struct code code = { 0 };

	annotation->symbol = symbol;
	annotation->object = object;
	TRY(error__prefix(code__read(&code, &machine->objects, object, symbol), "cannot annotate %s", symbol->name));
	TRY(error__prefix(disassembler__new(code.machine, settings->is_intel, &disassembler), "cannot annotate %s",
			  symbol->name));
	annotation->address = code.address;
	for (size_t at = 0; at < code.bytes.count;) {
		GUARD_SCOPE("the disassembler", machine->objects.items[object]->is.path);

		builder.text.count = 0;

		struct instruction instruction =
			disassembler__decode(disassembler, (const u8 *)code.bytes.items + at, code.bytes.count - at,
					     code.address + at, &builder.text);

		add_instruction(&builder, &instruction, code.address + at, !settings->hides_source);
		at += instruction.size;
	}
	for (size_t i = 0; i < builder.targets.count; i++) {
		if (builder.targets.items[i] == UINT64_MAX)
			continue;

		size_t target = line_at(annotation, builder.targets.items[i]);

		annotation->lines.items[annotation->instruction_lines.items[i]].target_line = target;
		annotation->lines.items[target].is_jumped_to = true;
	}
	return NULL;
}

void annotation__count(struct annotation *annotation, struct aggregation *aggregation, const struct event *event)
{
	const struct symbol *symbol = annotation->symbol;

	annotation->samples = annotation->period = 0;
	for_each_item(line, &annotation->lines)
		line->samples = line->period = 0;
	for_each_item(tally, &aggregation->instructions.tallies) {
		u64 offset = tally->key.address - symbol->start;

		if (tally->key.object != annotation->object || offset >= symbol->end - symbol->start ||
		    tally->key.context.event != event->index ||
		    !hists__selects_thread(&aggregation->hists, &tally->key.context))
			continue;

		struct annotation_line *line =
			&annotation->lines.items[line_at(annotation, annotation->address + offset)];

		line->samples += tally->samples;
		line->period += tally->period;
		annotation->samples += tally->samples;
		annotation->period += tally->period;
	}
}

static bool is_hotter(const struct annotation_line *a, const struct annotation_line *b)
{
	return a->period != b->period ? a->period > b->period : a < b;
}

size_t annotation__next_hottest(const struct annotation *annotation, size_t after)
{
	const struct annotation_line *found = NULL;

	for_each_item(line, &annotation->lines) {
		if (line->period && (after == NO_LINE || is_hotter(&annotation->lines.items[after], line)) &&
		    (!found || is_hotter(line, found)))
			found = line;
	}
	return found ? (size_t)(found - annotation->lines.items) : NO_LINE;
}

void annotation__free(struct annotation *annotation)
{
	vector__free(&annotation->lines);
	vector__free(&annotation->instruction_lines);
	arena__free(&annotation->arena);
	interner__free(&annotation->source_paths);
}
