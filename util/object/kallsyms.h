/* Kernel symbols in the format of /proc/kallsyms, and the identity of the running kernel. */
#pragma once

#include "util/event/build-id.h"
#include "util/object/symbols.h"

#define KERNEL_TEXT_START "_text"
/* Without CONFIG_KALLSYMS_ALL, only symbols from this one on are listed. On arm64, _text is below it. */
#define KERNEL_CODE_START "_stext"
#define KERNEL_TEXT_END "_etext"

struct kallsyms_entry {
	u64 address;
	char type;
	const char *name;
	size_t name_length;
	const char *module; /* with its brackets; NULL in the kernel proper */
};

/* Returns false to stop. The kernel formats each line as it is read, so stopping early saves most of the time. */
typedef bool kallsyms_visitor(void *context, const struct kallsyms_entry *entry);

/* A NULL path means the running kernel's. Visits nothing if the file cannot be read. */
void kallsyms__visit(const char *path, kallsyms_visitor *visit, void *context);

/* Where the running kernel's code is, and the BPF programs and trampolines that it has generated. */
struct kernel_layout {
	bool is_rough; /* if set beforehand, only the start is read, which takes no time */
	u64 start, end;
	const char *start_symbol; /* KERNEL_TEXT_START or KERNEL_CODE_START; NULL if neither is listed */
	struct symbol_table programs;
};

/* Fills a zeroed layout. False if the kernel hides its addresses, or has no kallsyms. */
bool kallsyms__read_layout(struct kernel_layout *layout);

struct build_id kallsyms__running_build_id(void);

/* The cause and the remedy, for when kallsyms__read_layout() fails. */
const char *kallsyms__why_hidden(void);
