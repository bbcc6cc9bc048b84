/* The binaries of a recording. Each exists once, however many processes map it, and is read only when asked about. */
#pragma once

#include <time.h>

#include "util/base/intern.h"
#include "util/base/once.h"
#include "util/base/pool.h"
#include "util/event/record.h"
#include "util/object/retained-symbols.h"
#include "util/object/source.h"
#include "util/object/symbols.h"

enum object_kind {
	OBJECT_NAMELESS, /* nothing can name its addresses */
	OBJECT_FILE,
	OBJECT_VDSO,
	OBJECT_KERNEL,
	OBJECT_MODULE,
	OBJECT_ONE_SYMBOL, /* it is its own symbol, as a BPF program is */
	OBJECT_JIT,	   /* a process's anonymous code */
};

/* Why addresses in an object may have no name. */
enum object_problem {
	OBJECT_FINE,
	OBJECT_MISSING,
	OBJECT_CHANGED,
	OBJECT_STRIPPED,
	OBJECT_OTHER_KERNEL,
	OBJECT_UNKNOWN_KERNEL,
	OBJECT_HIDDEN,
	OBJECT_NO_KERNEL_ADDRESS,
	OBJECT_UNLOADED_MODULE,
	OBJECT_OTHER_VDSO,
	OBJECT_UNLISTED_JIT,
	OBJECT_FOREIGN_JIT,
};

struct object_identity {
	enum object_kind kind;
	const char *path;
	const char *name; /* what a table shows; NULL for the last part of the path */
	struct file_identity file;
	/* The kernel: the name and address of one symbol. A JIT compiler: its pid. A 32-bit vdso: 32. */
	const char *anchor_name;
	u64 anchor;
};

/* Addresses in an object are file offsets, except in the kernel proper, where they are as recorded, and in JIT code. */
struct object {
	u32 id;
	struct object_identity is;
	_Atomic enum object_problem problem;
	atomic_bool has_unnamed;     /* an address was asked about, and had no name */
	struct stored_names *stored; /* from the recording itself, or NULL */

	/* Aliases are the paths that were recorded with equal contents. */
	struct object *first_alias; /* the earliest, which may be this one */
	u32 nr_aliases;		    /* in the first, counting itself */
	struct object *owner;	    /* holds what was read from this one's file; see object_loader__find_owner() */
	struct once owner_once;

	_Atomic unsigned int wants; /* these two are the loader's */
	unsigned int sent_for;
	struct once symbols_once, source_once, cfi_once;
	struct symbol_table symbols;
	struct elf_file *symbol_files[2]; /* that the symbols' names point into */
	struct debug_info *debug_info;
	bool debug_info_maps_file; /* rather than a copy in memory */
	struct cfi *cfi;
	struct jit *jit;

	/* For object-eviction.h. */
	bool is_pinned;				  /* it keeps its id until the store is freed */
	bool is_free;				  /* its id is waiting for reuse */
	struct retained_symbols retained_symbols; /* they outlive `symbols` */

	char *strings; /* of `is` */
};

#define OBJECT_UNKNOWN 0 /* the id that stands for an address in no mapping */
#define OBJECT_CUT 1	 /* ... and for the missing rest of a stack */

struct symbol_options {
	const char *symfs, *kallsyms, *vmlinux;
};

/* Where names may come from. */
struct object_sources {
	struct symbol_options options;
	bool trusts_anyone;	    /* so another user's perf map is read */
	const char *kernel_release; /* the recording's, or "" */
	time_t finished_at;	    /* of the recording, or 0 */
	struct cursor stored_names;
	struct live_files *live; /* while the recording is being made, or NULL */
	bool is_capturing;	 /* the store lasts as long as a capture, so it must not keep any file open or mapped */
	struct pool *pool;	 /* it must outlast the store */
};

struct alias_entry {
	struct content_key key;
	struct object *first;
};

struct object_store {
	struct object **items; /* by id */
	size_t count, capacity;
	struct object_sources sources;
	struct object *kernel;
	u32 max_aliases; /* if not 0, all further paths of one binary are one object */
	u32 id_epoch;	 /* changes when ids are freed, which invalidates caches by id */

	/* Private. */
	bool reads_lines;
	atomic_bool has_new_wants, is_closing;
	struct interner identities;
	VECTOR(u32) ids_by_identity, free_ids;
	TABLE(struct alias_entry) aliases;
	struct stored_index *stored;
};

void object_store__init(struct object_store *store, const struct object_sources *sources);
void object_store__free(struct object_store *store);
struct object *object_store__intern(struct object_store *store, const struct object_identity *identity);
/* Adds the bytes that tell one object from all others. */
void object_identity__add_key(const struct object_identity *identity, struct buffer *key);

/* For object-eviction.c. After removals, the index must be rebuilt before the next object_store__intern(). */
void object__unload(struct object *object);
void object_store__remove(struct object_store *store, struct object *object);
void object_store__rebuild_index(struct object_store *store);

/* Until this, the source of an address has only its inlined calls. It invalidates earlier source positions, and must
 * not run concurrently with lookups. */
void object_store__start_reading_lines(struct object_store *store);

/*
 * Frees the debug info, which is read again if need be. During a capture it frees only what maps a file. Earlier source
 * positions become invalid.
 */
void object_store__drop_sources(struct object_store *store);

/*
 * Any number of threads may ask these, and the first to need a part of an object reads it. A return address stands for
 * the call before it, which may be in another function, inlined call or line.
 */
const struct symbol *object_store__find_symbol(const struct object_store *store, u32 id, u64 address, bool is_return);
struct source_position object_store__find_source(const struct object_store *store, u32 id, u64 address, bool is_return);
bool object_store__has_source(const struct object_store *store, u32 id);
/* NULL if the object's file is not to be had. */
struct cfi *object_store__find_cfi(const struct object_store *store, u32 id);

/* Posts a notice for each reason why addresses had no name. */
void object_store__report_problems(const struct object_store *store);
