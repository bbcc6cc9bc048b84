/* What the user asks to have sampled. record, top and sched record share these options. */
#pragma once

#include "util/capture/event-catalog.h"
#include "util/capture/frequency.h"
#include "util/event/event-request.h"
#include "util/sys/workload.h"

#define MAX_STACK_BYTES 65528

struct call_graph_settings {
	enum call_graph_mode mode;
	u32 stack_bytes;       /* 0 to choose */
	bool is_kept_raw;      /* so it must be as perf expects it, with no user frames from the kernel */
	bool is_for_scheduler; /* of its tracepoints, only a switch has a stack worth taking */
	u16 max_frames;	       /* by frame pointers; 0 for the kernel's limit */
};

/* Takes "fp[,FRAMES]" or "dwarf[,BYTES]" off the front of the text. Without either, a mode that is unset becomes dwarf.
 */
MUST_CHECK struct error *call_graph_settings__take(struct call_graph_settings *settings, const char **text);

/* It is for the events that were given between two places in the text of -e. */
struct event_filter {
	size_t start, end;
	char *text;
};

struct capture_settings {
	char *events;		  /* NULL for the default */
	size_t last_events_start; /* of the last -e in that text */
	VECTOR(struct event_filter) filters;
	bool is_counting, is_all_user, is_all_kernel, forbids_inheritance;

	struct sampling_rate rate;
	u64 ring_pages;		     /* 0 to choose */
	bool lacks_ring_size_option; /* the command has no -m */
	struct call_graph_settings call_graph;
	u64 branches; /* as branch_sample_type */
	bool has_clock;
	s32 clock;
	bool wants_cpu, wants_cgroups, wants_data_addresses, wants_physical_addresses, wants_weights, wants_switches,
		wants_thread_counts;
	bool wants_files; /* that the tasks map, to read their names and unwind rules */

	bool all_cpus;
	bool wants_every_thread; /* one by one, in place of whole CPUs */
	char *cpus, *pids, *tids, *cgroups;
	const char *user;
	char **command; /* empty if there is none */
	enum workload_streams streams;

	s64 delay; /* in milliseconds; -1 until it is told */
	const char *control;
	bool wants_dumps;
};

option_setter capture_settings__parse_ring_size, capture_settings__parse_call_graph;
/* The value of each of these is the settings. */
option_setter capture_settings__add_events, capture_settings__add_filter, capture_settings__parse_branches,
	capture_settings__parse_clock, capture_settings__parse_delay;

#define OPTION_FREQUENCY(rate)                                                                                         \
	OPTION_CALL('F', "freq", "hz or 'max'", frequency__parse_option, rate,                                         \
		    "samples a second; 'max' is the kernel's limit (default: 4000)", .completions = "max")
#define OPTION_CALL_GRAPH(settings)                                                                                     \
	OPTION_CALL(                                                                                                    \
		0, "call-graph", "mode", capture_settings__parse_call_graph, settings,                                  \
		"dwarf[,BYTES] unwinds a copy of the stack; fp[,FRAMES] only follows frame pointers, which is cheaper", \
		.completions = "dwarf fp")
#define TARGET_OPTIONS(settings, event_help)                                                                           \
	OPTION_CALL('e', "event", "events", capture_settings__add_events, settings, event_help,                        \
		    .add_completions = event_catalog__add_names),                                                      \
		OPTION_CALL(0, "filter", "filter", capture_settings__add_filter, settings,                             \
			    "keep only some hits of the tracepoints of the last -e, such as 'fd == 1'"),               \
		OPTION_FLAG(0, "all-user", &(settings)->is_all_user, "only user space, as if each event had :u"),      \
		OPTION_FLAG(0, "all-kernel", &(settings)->is_all_kernel, "only the kernel, as with :k"),               \
		OPTION_FLAG('a', "all-cpus", &(settings)->all_cpus, "the whole system"),                               \
		OPTION_LIST('C', "cpu", "cpus", &(settings)->cpus, "only these CPUs, such as 0,2-5"),                  \
		OPTION_LIST('p', "pid", "pids", &(settings)->pids, "these running processes"),                         \
		OPTION_LIST('t', "tid", "tids", &(settings)->tids, "these running threads"),                           \
		OPTION_LIST('G', "cgroup", "names", &(settings)->cgroups, "only this cgroup, or one for each event"),  \
		OPTION_FLAG('i', "no-inherit", &(settings)->forbids_inheritance,                                       \
			    "do not follow new threads and processes")
#define START_OPTIONS(settings)                                                                                        \
	OPTION_CALL('D', "delay", "ms", capture_settings__parse_delay, settings,                                       \
		    "start the events this much later, or with -1 when --control says so"),                            \
		OPTION_STRING(0, "control", "channel", &(settings)->control,                                           \
			      "take commands such as enable and disable from fifo:PATH[,ACK_PATH] or fd:N[,ACK_N]")
#define CAPTURE_OPTIONS(settings)                                                                                      \
	TARGET_OPTIONS(settings, "the events, from 'prof list' (default: cycles, or cpu-clock with no PMU)"),          \
		OPTION_STRING('u', "uid", "user", &(settings)->user, "the running tasks of this user"),                \
		OPTION_FREQUENCY(&(settings)->rate),                                                                   \
		OPTION_U64('c', "count", "n", &(settings)->rate.period, 1, INT64_MAX, "take a sample every n events"), \
		OPTION_FLAG(0, "strict-freq", &(settings)->rate.is_strict,                                             \
			    "fail if the frequency is above the kernel's limit"),                                      \
		OPTION_CALL('m', "mmap-pages", "pages", capture_settings__parse_ring_size, &(settings)->ring_pages,    \
			    "the size of each CPU's ring buffer, in pages or with B, K, M or G"),                      \
		OPTION_CALL('b', "branch-any", NULL, capture_settings__parse_branches, settings,                       \
			    "sample the last branches taken"),                                                         \
		OPTION_CALL('j', "branch-filter", "kinds", capture_settings__parse_branches, settings,                 \
			    "only some of them, such as any_call,u"),                                                  \
		OPTION_FLAG(0, "all-cgroups", &(settings)->wants_cgroups, "note the cgroup of each sample")

void capture_settings__free(struct capture_settings *settings);
