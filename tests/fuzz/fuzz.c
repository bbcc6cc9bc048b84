// libFuzzer's entry point for each of prof's parsers. FUZZ_TARGET names one. It runs in a folder that seeds.py has
// made.
#include <fcntl.h>
#include <stdio.h>
#include <traceevent/event-parse.h>

#include "builtin.h"
#include "ui/output.h"
#include "util/base/file.h"
#include "util/base/subprocess.h"
#include "util/base/text.h"
#include "util/capture/attributes.h"
#include "util/event/trace-printer.h"
#include "util/machine/machine.h"
#include "util/object/jit-files.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size);

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the sanitizer and the linker choose these
// names
const char *__lsan_default_suppressions(void);
struct error *__real_options__parse(const struct option *options, char ***arguments, bool allow_mixed,
				    bool *wants_help);
struct error *__wrap_options__parse(const struct option *options, char ***arguments, bool allow_mixed,
				    bool *wants_help);
void __real_tep_print_event(struct tep_handle *tep, struct trace_seq *output, struct tep_record *record,
			    const char *format, ...);
void __wrap_tep_print_event(struct tep_handle *tep, struct trace_seq *output, struct tep_record *record,
			    const char *format, ...);

const char *__lsan_default_suppressions(void)
{
	return "leak:libtraceevent\nleak:libdw\nleak:libelf\nleak:libpfm\n";
}

// Help would exit.
struct error *__wrap_options__parse(const struct option *options, char ***arguments, bool allow_mixed, bool *wants_help)
{
	TRY(__real_options__parse(options, arguments, allow_mixed, wants_help));
	return *wants_help ? error__new("help") : NULL;
}

static bool survives_in_child(void (*step)(void *context, size_t index), void *context)
{
	size_t completed_count = 0;

	return error__succeeded(subprocess__try_steps(step, context, &completed_count, 1)) && completed_count;
}

struct print_arguments {
	struct tep_handle *tep;
	struct trace_seq *output;
	struct tep_record *record;
};

static bool is_printer_known_safe; // for the current input

static void print_event(void *context, size_t index)
{
	const struct print_arguments *arguments = context;

	__real_tep_print_event(arguments->tep, arguments->output, arguments->record, "%s", TEP_PRINT_INFO);
}

// libtraceevent's printer crashes on many inputs, such as a division by zero. That ends prof with an error, but must
// not end the fuzzer, so a call that fails in a child process is skipped. prof passes no other format than
// print_event's.
void __wrap_tep_print_event(struct tep_handle *tep, struct trace_seq *output, struct tep_record *record,
			    const char *format, ...)
{
	struct print_arguments arguments = { tep, output, record };

	if (is_printer_known_safe || survives_in_child(print_event, &arguments))
		print_event(&arguments, 0);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static int store(const char *path, const u8 *bytes, size_t size)
{
	unlink(path);

	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (fd < 0 || file__write(fd, bytes, size))
		abort();
	return fd;
}

// None of these runs another program or writes a file, whatever its options.
static void run(const char *line, const char *separators)
{
	static const struct command *const commands[] = {
		&report_command, &script_command,	&diff_command, &annotate_command,
		&evlist_command, &buildid_list_command, NULL
	};
	static const struct command *const trusted[] = { &sched_command, &export_command, &flamegraph_command, NULL };
	AUTO_FREE char *copy = memory__copy_string(line);
	AUTO_VECTOR(char *) words = { 0 };

	for (char *rest = copy; rest;)
		vector__push(&words, strsep(&rest, separators));
	vector__push(&words, NULL);
	for (int is_trusted = 0; is_trusted <= text__equal(separators, " "); is_trusted++)
		error__free(
			command__dispatch(&(struct invocation){ .command_line = words.items, .arguments = words.items },
					  is_trusted ? trusted : commands, false));
}

static void fuzz_recording(const u8 *bytes, size_t size)
{
	static const char *const lines[] = {
		"report --symfs root",
		"report --symfs root --no-children --hierarchy -s comm,dso,sym,cpu,node,data_node,socket,cgroup",
		"report --symfs root --header -I -s trace",
		"report --stats",
		"report --symfs root --off-cpu",
		"script --symfs root --show-task-events --show-mmap-events --show-lost-events",
		"script --symfs root -F +addr,+brstack,+srcline",
		"evlist -v",
		"buildid-list",
		"sched latency --histogram",
		"sched timehist -S -w -M -V --symfs root",
		"sched map",
		"sched why",
		"export --format pprof --symfs root",
		"export --format trace",
		"flamegraph -o - --symfs root",
	};

	if (!size)
		return;

	AUTO_CLOSE int fd = store("input", bytes, size - 1);
	AUTO_FREE char *line = memory__format("%s -i input", lines[bytes[size - 1] % ARRAY_SIZE(lines)]);

	run(line, " ");
}

// The recording has stacks that were copied from that program, so this also runs its unwind rules.
static void fuzz_elf(const u8 *bytes, size_t size)
{
	AUTO_CLOSE int fd = store("root/fuzzed", bytes, size);

	run(size % 2 ? "script -i stacks --symfs root -F +srcline" : "annotate -i stacks --symfs root --no-source",
	    " ");
}

struct tracing_input {
	const struct tracepoint_set *set;
	const u8 *raw;
	u32 raw_size;
};

static void print_tracepoints(void *context, size_t index)
{
	const struct tracing_input *input = context;
	struct trace_printer *printer = trace_printer__new(input->set, NULL, NULL);
	AUTO_BUFFER(out);

	for (u64 id = 300; id < 310; id++) {
		const struct tracepoint *tracepoint = tracepoint_set__find(input->set, id);
		const char *name;

		if (tracepoint)
			trace_printer__add(printer, tracepoint, input->raw, input->raw_size, &out);
		for (size_t i = 0; tracepoint && i < 20 && (name = tracepoint__field_name(tracepoint, i)); i++)
			trace_printer__add_field(printer, tracepoint, name, true, input->raw, input->raw_size, &out);
	}
	trace_printer__free(printer);
}

static void fuzz_tracing(const u8 *bytes, size_t size)
{
	CLEANUP(tracepoint_set__cleanup) struct tracepoint_set *set = NULL;
	u32 raw_size = (u32)MIN(size, 200);

	if (!error__succeeded(tracepoint_set__parse("input", bytes, size, &set)))
		return;

	struct tracing_input input = { set, bytes + size - raw_size, raw_size };

	// One child process for the whole input is cheaper than one for each call, and most inputs survive it.
	is_printer_known_safe = true;
	if (!survives_in_child(print_tracepoints, &input))
		is_printer_known_safe = false;
	print_tracepoints(&input, 0);
}

static void fuzz_names(const u8 *bytes, size_t size)
{
	static const struct object_identity identities[] = { { OBJECT_FILE, "/absent" },
							     { OBJECT_JIT, "/tmp/perf-7.map", .anchor = 7 } };
	CLEANUP(recording__free) struct recording recording = { .name = "" };

	buffer__add(&recording.names, bytes, size);

	CLEANUP(pool__cleanup) struct pool *pool = pool__new(1);
	CLEANUP(machine__cleanup) struct machine *machine =
		machine__new(&recording, (struct object_sources){ .options.symfs = "root", .pool = pool });

	for (size_t i = 0; i < ARRAY_SIZE(identities); i++) {
		u32 id = object_store__intern(&machine->objects, &identities[i])->id;

		for (u64 address = 0x1000; address < 0x1100; address += 0x10) {
			struct source_position position =
				object_store__find_source(&machine->objects, id, address, false);

			object_store__find_symbol(&machine->objects, id, address, address & 0x10);
			while (position.inlined)
				position = source_position__outer(position);
		}
	}
}

static void read_jit(void (*read)(struct jit_file *, int, struct jit_code *), const u8 *bytes, size_t size)
{
	CLEANUP(jit_file__free) struct jit_file file = { 0 };
	CLEANUP(jit_code__free) struct jit_code code = { 0 };
	AUTO_CLOSE int fd = store("input", bytes, size / 2);

	read(&file, fd, &code);
	file__write(fd, bytes + size / 2, size - size / 2);
	read(&file, fd, &code);
	for (size_t i = 0; i < MIN(code.functions.count, 100); i++)
		jit_code__find_symbol(&code, jit_code__locate(&code, code.functions.items[i].start + i % 2, i));
}

static void fuzz_perf_map(const u8 *bytes, size_t size)
{
	read_jit(jit_file__read_map, bytes, size);
}

static void fuzz_jitdump(const u8 *bytes, size_t size)
{
	read_jit(jit_file__read_dump, bytes, size);
}

static void fuzz_events(const u8 *bytes, size_t size)
{
	CLEANUP(capture_settings__free) struct capture_settings settings = {
		.events = memory__string((const char *)bytes, size),
		.cgroups = size % 2 ? memory__copy_string("a,,b") : NULL
	};
	CLEANUP(event_list__free) struct event_list events = { 0 };

	error__free(attributes__build(&settings, &(struct target){ 0 }, &events));
}

static void fuzz_options(const u8 *bytes, size_t size)
{
	AUTO_FREE char *line = memory__string((const char *)bytes, size);

	// It stays in its folder.
	for (const char *slash = line; (slash = strchr(slash, '/')); slash++) {
		if (slash == line || slash[-1] != '%')
			return;
	}
	run(line, "\n");
}

static void (*target)(const u8 *bytes, size_t size);

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	static const struct {
		const char *name;
		typeof(target) run;
	} targets[] = { { "recording", fuzz_recording }, { "elf", fuzz_elf },		{ "tracing", fuzz_tracing },
			{ "names", fuzz_names },	 { "perf-map", fuzz_perf_map }, { "jitdump", fuzz_jitdump },
			{ "events", fuzz_events },	 { "options", fuzz_options } };

	const char *wanted = getenv("FUZZ_TARGET");

	for (size_t i = 0; wanted && i < ARRAY_SIZE(targets); i++)
		target = text__equal(wanted, targets[i].name) ? targets[i].run : target;
	output__forbid_pager();
	return !target;
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	target(size ? bytes : (const u8 *)"", size);
	return 0;
}
