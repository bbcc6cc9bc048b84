/* One function's instructions, with their samples and the source lines that they come from. */
#pragma once

#include "util/hist/aggregation.h"
#include "util/object/disassembler.h"

#define NO_LINE SIZE_MAX

struct annotation_line {
	const char *text; /* an instruction, or a line of source code, which is "" if its file cannot be read */
	struct source_line source;
	bool is_source;

	/* For an instruction. */
	bool is_jumped_to;
	enum instruction_kind kind;
	u64 address;
	size_t target_line;	     /* of a jump within the function, or NO_LINE */
	const struct symbol *callee; /* or NULL */
	u64 samples, period;
};

struct annotation_settings {
	bool hides_source, is_intel;
};

/* A zeroed one may be freed. */
struct annotation {
	const struct symbol *symbol;
	u32 object;
	VECTOR(struct annotation_line) lines;
	u64 samples, period;

	/* Private. */
	u64 address;
	VECTOR(u32) instruction_lines;
	struct arena arena;
	struct interner source_paths;
};

/* Reads and decodes the function. For source lines, the machine's objects must have been told to read them. */
MUST_CHECK struct error *annotation__build(struct annotation *annotation, const struct machine *machine, u32 object,
					   const struct symbol *symbol, const struct annotation_settings *settings);
/* Counts its samples of one event afresh, from an aggregation that keeps instructions. */
void annotation__count(struct annotation *annotation, struct aggregation *aggregation, const struct event *event);
/* The next line in order of falling period after `line`, which may be NO_LINE. NO_LINE after the last with samples. */
size_t annotation__next_hottest(const struct annotation *annotation, size_t line);
void annotation__free(struct annotation *annotation);
