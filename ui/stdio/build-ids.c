#include "ui/stdio/build-ids.h"

#include "ui/output.h"
#include "util/base/text.h"
#include "util/object/elf-file.h"
#include "util/object/kallsyms.h"
#include "util/pipeline/hits.h"

struct lister {
	struct export export;
	struct buffer text;
	struct interner listed;
	bool shows_paths;
};

static void lister__free(struct lister *lister)
{
	export__free(&lister->export);
	buffer__free(&lister->text);
	interner__free(&lister->listed);
}

static struct error *add(struct lister *lister, const struct build_id *id, const char *path)
{
	u32 nr_listed = lister->listed.table.count;
	AUTO_BUFFER(digits);

	build_id__add_text(id, &digits);
	AUTO_FREE char *line = memory__format("%-40s %s", buffer__text(&digits), path);

	if (!id->size || interner__add_string(&lister->listed, line) < nr_listed)
		return NULL;
	text__add_name(&lister->text, lister->shows_paths ? line : digits.items);
	buffer__add_char(&lister->text, '\n');
	if (lister->export.format == FORMAT_TEXT)
		return NULL;
	export__text(&lister->export, "build_id", digits.items);
	export__text(&lister->export, "path", path);
	return export__end_row(&lister->export);
}

static struct error *finish(struct lister *lister)
{
	return lister->export.format == FORMAT_TEXT ? output__flush(&lister->text) : export__end_table(&lister->export);
}

static struct error *add_mapped(struct lister *lister, struct analysis *analysis, bool needs_hits)
{
	const struct object_store *objects = &analysis->machine->objects;
	CLEANUP(hit_table__free) hit_table hits = { 0 };

	TRY(hits__collect(analysis, &hits));

	AUTO_FREE bool *was_hit = NEW_ARRAY(bool, objects->count);

	for_each_item(hit, &hits)
		was_hit[hit->key.object] = true;
	for_each_item(object, objects) {
		if (was_hit[(*object)->id] || !needs_hits)
			TRY(add(lister, &(*object)->is.file.build_id, (*object)->is.path));
	}
	return NULL;
}

struct error *build_ids__print(struct analysis *analysis, const struct build_ids_options *options)
{
	CLEANUP(lister__free) struct lister lister = { .export.format = options->format, .shows_paths = true };
	const struct recording *recording = analysis->recording;
	bool are_in_stream = analysis->reader->is_pipe || options->needs_hits;

	export__text(&lister.export, "build_id", NULL);
	export__text(&lister.export, "path", NULL);
	export__end_header(&lister.export);
	for_each_item(event, &recording->events)
		are_in_stream |= (*event)->attr.build_id;
	if (are_in_stream)
		TRY(add_mapped(&lister, analysis, options->needs_hits));
	for (size_t i = 0; i < recording->build_ids.count && !options->needs_hits; i++) {
		const struct named_build_id *entry = &recording->build_ids.items[i];

		TRY(add(&lister, &entry->id, entry->path));
	}
	return finish(&lister);
}

static struct error *print_one(const struct build_id *id, const char *path, enum output_format format)
{
	CLEANUP(lister__free) struct lister lister = { .export.format = format };

	if (!id->size)
		return error__new("%s has no build id", path);
	TRY(add(&lister, id, path));
	return finish(&lister);
}

struct error *build_ids__print_running_kernel(enum output_format format)
{
	struct build_id id = kallsyms__running_build_id();

	return print_one(&id, KERNEL_NAME, format);
}

struct error *build_ids__print_elf(const char *path, enum output_format format, bool *is_elf)
{
	CLEANUP(elf_file__cleanup) struct elf_file *file = elf_file__open(path);

	*is_elf = file;
	return file ? print_one(&file->build_id, path, format) : NULL;
}
