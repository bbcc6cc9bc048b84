#include "util/object/kallsyms.h"

#include <elf.h>

#include "util/base/cursor.h"
#include "util/base/text.h"
#include "util/sys/kernel-files.h"

#define MAX_PROGRAM_SIZE (256 << 10) /* the list has no sizes, so a BPF program is taken to reach the next */
#define ROUGH_TEXT_SIZE (128 << 20)
#define READ_SIZE ((size_t)64 << 10)

/* `line` is "ADDRESS TYPE NAME", or that and "\t[MODULE]". `end` points at its NUL. */
static bool parse_line(char *line, char *end, struct kallsyms_entry *entry)
{
	u64 address = 0;

	/* strtoull would take most of the time. */
	for (; (u8)*line > ' '; line++)
		address = address << 4 | (u64)((*line & 0xf) + (*line >> 6) * 9);
	if (end - line < (ptrdiff_t)strlen(" T x"))
		return false;
	char *name = line + strlen(" T "), *tab = end[-1] == ']' ? memchr(name, '\t', (size_t)(end - name)) : NULL;

	if (tab)
		*tab = '\0';
	*entry = (struct kallsyms_entry){ .address = address,
					  .type = line[1],
					  .name = name,
					  .name_length = (size_t)((tab ? tab : end) - name),
					  .module = tab ? tab + 1 : NULL };
	return true;
}

void kallsyms__visit(const char *path, kallsyms_visitor *visit, void *context)
{
	AUTO_FREE char *running = memory__format("%s/kallsyms", procfs__root());
	AUTO_FREE char *bytes = memory__resize(NULL, READ_SIZE, 1);
	AUTO_CLOSE int fd = file__open_regular(path ? path : running);
	struct kallsyms_entry entry;
	size_t held = 0;

	for (ssize_t got; fd >= 0 && (got = read(fd, bytes + held, READ_SIZE - held)) > 0;) {
		char *line = bytes, *limit = bytes + held + got;

		for (char *end; (end = memchr(line, '\n', (size_t)(limit - line))); line = end + 1) {
			*end = '\0';
			if (parse_line(line, end, &entry) && !visit(context, &entry))
				return;
		}
		held = (size_t)(limit - line);
		memmove(bytes, line, held);
	}
}

static ALWAYS_INLINE bool has_name(const struct kallsyms_entry *entry, const char *name)
{
	return entry->name_length == strlen(name) && text__equal(entry->name, name);
}

static void add_generated_code(struct kernel_layout *layout, const struct kallsyms_entry *entry, u64 max_size)
{
	vector__push(&layout->programs, (struct symbol){ .start = entry->address,
							 .end = entry->address + max_size,
							 .is_unsized = true,
							 .raw_name = arena__copy(&layout->programs.names, entry->name,
										 entry->name_length) });
}

static bool note_layout(void *context, const struct kallsyms_entry *entry)
{
	struct kernel_layout *layout = context;

	if (entry->module) {
		if (text__equal(entry->module, "[bpf]"))
			add_generated_code(layout, entry, MAX_PROGRAM_SIZE);
		else if (text__starts_with(entry->module, "[__builtin__"))
			add_generated_code(layout, entry, (u64)getpagesize()); /* of ftrace or kprobes */
		return true;
	}
	if (has_name(entry, KERNEL_TEXT_START)) {
		layout->start = entry->address;
		layout->start_symbol = KERNEL_TEXT_START;
	} else if (!layout->start_symbol && has_name(entry, KERNEL_CODE_START)) {
		layout->start = entry->address;
		layout->start_symbol = KERNEL_CODE_START;
	} else if (has_name(entry, KERNEL_TEXT_END)) {
		layout->end = entry->address;
	}
	if (!layout->start_symbol)
		return true;
	/* KERNEL_TEXT_START may still follow at the same address. */
	return layout->start && (!layout->is_rough || entry->address == layout->start);
}

bool kallsyms__read_layout(struct kernel_layout *layout)
{
	kallsyms__visit(NULL, note_layout, layout);
	symbol_table__finish(&layout->programs);
	if (layout->is_rough)
		layout->end = layout->start + ROUGH_TEXT_SIZE;
	return layout->start && layout->start < layout->end;
}

struct build_id kallsyms__running_build_id(void)
{
	AUTO_BUFFER(notes);

	error__free(sysfs__load(&notes, "kernel/notes"));
	for (struct cursor cursor = cursor__over(notes.items, notes.count); cursor__left(&cursor);) {
		u64 name_size = cursor__u32(&cursor), size = cursor__u32(&cursor), type = cursor__u32(&cursor);
		struct cursor name = cursor__part(&cursor, ROUND_UP(name_size, sizeof(u32)));
		const u8 *bytes = cursor__bytes(&cursor, ROUND_UP(size, sizeof(u32)));

		if (bytes && type == NT_GNU_BUILD_ID && text__equal(cursor__string(&name), ELF_NOTE_GNU))
			return build_id__from(bytes, (size_t)size);
	}
	return (struct build_id){ 0 };
}

/* The rule is in the kernel's kallsyms_show_value(). */
const char *kallsyms__why_hidden(void)
{
	struct kernel_layout layout = { .is_rough = true };
	s64 kptr_restrict = 0, paranoid = 0;

	kallsyms__read_layout(&layout);
	symbol_table__free(&layout.programs);
	if (!layout.start_symbol)
		return "/proc/kallsyms is absent or does not list the kernel's text, so the kernel lacks CONFIG_KALLSYMS or a container masks the file";
	error__free(sysctl__read_kernel("kptr_restrict", &kptr_restrict));
	error__free(sysctl__read_kernel("perf_event_paranoid", &paranoid));
	if (!geteuid() && kptr_restrict < 2)
		return "root lacks the capability CAP_SYSLOG here, so the kernel hides its addresses. In Docker, add it: docker run --cap-add SYSLOG";
	if (!geteuid() || paranoid <= 1)
		return "kernel.kptr_restrict hides the kernel's addresses. Allow them: sudo sysctl kernel.kptr_restrict=0";
	if (kptr_restrict)
		return "kernel.kptr_restrict and kernel.perf_event_paranoid both hide the kernel's addresses. Allow them: sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1";
	return "kernel.perf_event_paranoid hides the kernel's addresses. Run as root, or allow them: sudo sysctl kernel.perf_event_paranoid=1";
}
