#include "util/object/stored-names.h"

#include "util/base/notice.h"
#include "util/object/jit.h"

#define VERSION 1
#define HAS_CALLS 1
#define NO_CALL 0 /* calls are numbered from 1 */

struct stored_index {
	struct interner keys;
	VECTOR(struct cursor) parts; /* by key */
};

void stored_names__free(struct stored_names *names)
{
	if (!names)
		return;
	symbol_table__free(&names->symbols);
	table__free(&names->by_address);
	free(names->calls);
	free(names);
}

const struct inline_call *stored_names__find_call(const struct stored_names *names, u64 address)
{
	const struct stored_call *found = table__find(&names->by_address, &address);

	return found ? found->call : NULL;
}

static void index_part(struct stored_index *index, struct cursor part)
{
	struct object_identity identity = { .kind = (enum object_kind)cursor__u32(&part) };
	AUTO_BUFFER(key);

	identity.anchor = cursor__u64(&part);
	identity.file.inode = cursor__u64(&part);
	identity.file.generation = cursor__u64(&part);

	struct cursor id = cursor__part(&part, cursor__u8(&part));

	identity.file.build_id = build_id__from(id.at, cursor__left(&id));
	identity.path = cursor__string(&part);
	object_identity__add_key(&identity, &key);
	if (interner__add(&index->keys, key.items, key.count) == index->parts.count)
		vector__push(&index->parts, part);
}

struct stored_index *stored_index__new(struct cursor section)
{
	struct stored_index *index = NEW(struct stored_index);
	const u8 *magic = cursor__bytes(&section, strlen(STORED_NAMES_MAGIC));

	if (!magic || memcmp(magic, STORED_NAMES_MAGIC, strlen(STORED_NAMES_MAGIC)) != 0)
		return index;

	u32 version = cursor__u32(&section);

	while (version == VERSION && cursor__left(&section))
		index_part(index, cursor__part(&section, cursor__u64(&section)));
	if (section.overrun)
		notice__post(NOTICE_WARNING, "the names in the recording are damaged, so some come from the binaries");
	else if (version != VERSION)
		notice__post(
			NOTICE_WARNING,
			"the names in the recording have version %u, which needs a newer prof, so the binaries are read",
			version);
	return index;
}

void stored_index__free(struct stored_index *index)
{
	interner__free(&index->keys);
	vector__free(&index->parts);
	free(index);
}

static void read_functions(struct cursor part, struct object *object)
{
	while (cursor__left(&part)) {
		u64 start = cursor__u64(&part), size = cursor__u64(&part), time = object->jit ? cursor__u64(&part) : 0;
		const char *name = cursor__string(&part);

		if (part.overrun)
			break;
		if (object->jit)
			jit_code__add(&object->jit->code, start, size, time, name, strlen(name));
		else
			vector__push(&object->stored->symbols,
				     (struct symbol){ .start = start, .end = start + size, .raw_name = name });
	}
	symbol_table__finish(&object->stored->symbols);
}

static void read_calls(struct cursor calls, struct cursor addresses, struct stored_names *names)
{
	u32 count = 0;

	names->calls = NEW_ARRAY(struct inline_call, cursor__left(&calls) / sizeof(u32) + 1);
	while (cursor__left(&calls)) {
		u32 outer = cursor__u32(&calls);

		names->calls[count] =
			(struct inline_call){ .name = cursor__string(&calls),
					      .outer = outer - 1 < count ? &names->calls[outer - 1] : NULL };
		count++;
	}
	while (cursor__left(&addresses)) {
		u64 address = cursor__u64(&addresses);
		u32 number = cursor__u32(&addresses);

		if (number - 1 < count)
			table__intern(&names->by_address, &address)->call = &names->calls[number - 1];
	}
}

void stored_index__fill(const struct stored_index *index, const struct buffer *key, struct object *object)
{
	u32 id;

	if (!interner__find(&index->keys, key->items, key->count, &id))
		return;

	struct cursor part = index->parts.items[id];

	object->stored = NEW(struct stored_names);
	object->stored->has_calls = cursor__u32(&part) & HAS_CALLS;
	read_functions(cursor__part(&part, cursor__u64(&part)), object);

	struct cursor calls = cursor__part(&part, cursor__u64(&part));

	read_calls(calls, cursor__part(&part, cursor__u64(&part)), object->stored);
	/* A perf map of that name may by now be another process's. */
	if (object->jit)
		object->jit->once.is_done = true;
}

void stored_names__begin_section(struct buffer *out)
{
	buffer__add_text(out, STORED_NAMES_MAGIC);
	buffer__add_u32(out, VERSION);
}

static void add_part(const struct buffer *part, struct buffer *out)
{
	buffer__add_u64(out, part->count);
	buffer__add(out, part->items, part->count);
}

static void add_functions(const struct sampled_address *addresses, size_t count, struct buffer *out)
{
	const struct symbol *last = NULL;

	for (size_t i = 0; i < count; i++) {
		const struct symbol *symbol = addresses[i].symbol;

		if (!symbol || symbol == last)
			continue;
		buffer__add_u64(out, symbol->start);
		buffer__add_u64(out, symbol->end - symbol->start);
		buffer__add_padded(out, symbol->raw_name, 1);
		last = symbol;
	}
}

static void add_jit_functions(const struct jit_code *code, struct buffer *out)
{
	for_each_item(function, &code->functions) {
		if (!function->was_hit)
			continue;
		buffer__add_u64(out, function->start);
		buffer__add_u64(out, function->size);
		buffer__add_u64(out, function->time);
		buffer__add_padded(out, code->symbols.items[function->name]->name, 1);
	}
}

/* Calls that differ only in their lines are one. An outer call comes before those in it. */
static u32 number_call(const struct inline_call *call, struct interner *calls)
{
	AUTO_BUFFER(entry);

	if (!call)
		return NO_CALL;
	buffer__add_u32(&entry, number_call(call->outer, calls));
	buffer__add_padded(&entry, call->name, 1);
	return interner__add(calls, entry.items, entry.count) + 1;
}

static void add_calls(const struct sampled_address *addresses, size_t count, struct buffer *out)
{
	CLEANUP(interner__free) struct interner calls = { 0 };
	AUTO_BUFFER(list);
	AUTO_BUFFER(by_address);

	for (const struct sampled_address *sampled = addresses; sampled < addresses + count; sampled++) {
		if (!sampled->inlined)
			continue;
		buffer__add_u64(&by_address, sampled->address - sampled->is_return);
		buffer__add_u32(&by_address, number_call(sampled->inlined, &calls));
	}
	for_each_item(call, &calls.table)
		buffer__add(&list, call->bytes, call->size);
	add_part(&list, out);
	add_part(&by_address, out);
}

void stored_names__add_object(const struct object *object, const struct sampled_address *addresses, size_t count,
			      bool has_calls, struct buffer *out)
{
	const struct file_identity *file = &object->is.file;
	AUTO_BUFFER(functions);
	AUTO_BUFFER(part);

	if (object->jit)
		add_jit_functions(&object->jit->code, &functions);
	else
		add_functions(addresses, count, &functions);
	if (!functions.count || object->is.kind == OBJECT_ONE_SYMBOL)
		return;
	buffer__add_u32(&part, object->is.kind);
	buffer__add_u64(&part, object->is.anchor);
	buffer__add_u64(&part, file->inode);
	buffer__add_u64(&part, file->generation);
	buffer__add(&part, &file->build_id.size, 1);
	buffer__add(&part, file->build_id.bytes, file->build_id.size);
	buffer__add_padded(&part, object->is.path, 1);
	buffer__add_u32(&part, has_calls ? HAS_CALLS : 0);
	add_part(&functions, &part);
	add_calls(addresses, count, &part);
	add_part(&part, out);
}
