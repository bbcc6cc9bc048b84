# make            build ./prof          make test     the tests, plain and under the sanitizers
# make deps       install packages      make lint     format, lint and type checks
# make demo       show the main job     make bench    time and memory beside perf
# make install    under PREFIX          make deb      a Debian package

BUILD ?= build/release
PROGRAM ?= prof
PREFIX ?= /usr/local
PYTHON ?= /usr/bin/python3
RUFF ?= ruff
BIOME ?= biome

CFLAGS ?= -O3 -g -flto=auto -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -fstack-protector-strong -fstack-clash-protection
LDFLAGS ?= -Wl,-z,relro,-z,now
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wcast-qual -Wpointer-arith -Wstrict-prototypes \
	-Wmissing-prototypes -Wundef -Wvla -Wno-unused-parameter -Wno-missing-field-initializers
LIBRARIES := libelf libdw libtraceevent numa libzstd liblzma libdeflate ncursesw
# Expanded late, so that `make deps test` works before pkg-config is installed.
LANGUAGE = -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I. -pthread -fno-strict-aliasing \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I libtraceevent 2>/dev/null))
LINKED = $(shell pkg-config --libs $(LIBRARIES)) -lZydis -liberty -lm

SOURCES := $(wildcard *.c ui/*.c ui/*/*.c util/*/*.c)
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
WEB_SOURCES := $(wildcard ui/*/*.css ui/*/*.js)
TEST_SOURCES := $(wildcard tests/*/*.c)
HEADERS := $(wildcard *.h ui/*.h ui/*/*.h util/*/*.h)

# HEADER:PACKAGE
NEEDED_HEADERS := stdio.h:libc6-dev gelf.h:libelf-dev elfutils/libdw.h:libdw-dev event-parse.h:libtraceevent-dev \
	numa.h:libnuma-dev zstd.h:libzstd-dev libiberty/demangle.h:libiberty-dev lzma.h:liblzma-dev \
	libdeflate.h:libdeflate-dev elfutils/debuginfod.h:libdebuginfod-dev curses.h:libncurses-dev \
	Zydis/Zydis.h:libzydis-dev capstone/capstone.h:libcapstone-dev perfmon/pfmlib.h:libpfm4-dev
LIBRARY_PACKAGES := $(foreach pair,$(NEEDED_HEADERS),$(lastword $(subst :, ,$(pair))))
BUILD_PACKAGES := gcc pkg-config lowdown man-db $(LIBRARY_PACKAGES)
TEST_PACKAGES := g++ binutils python3 python3-pytest python3-pytest-xdist linux-perf time util-linux zstd xz-utils \
	strace zsh dpkg-dev \
	lld mold dwz nodejs gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user \
	tmux chromium chromium-driver python3-selenium golang-go gcc-12-multilib
FUZZ_PACKAGES := clang libclang-rt-dev
VM_PACKAGES := cpio
BENCH_PACKAGES := libc6-dbg python3-dbg
LINT_PACKAGES := clang-format clang-tidy shellcheck mypy node-typescript

TOPICS := $(shell sed -n 's/.*MANUAL_TOPICS "\(.*\)"/\1/p' ui/manual.h)
PAGES := $(patsubst Documentation/%.md,man1/%.1,$(wildcard Documentation/prof*.md)) $(TOPICS:%=man7/prof-%.7)
BASH_COMPLETION := share/bash-completion/completions/prof
# Debian's zsh looks in one place under /usr, and in another under /usr/local.
ZSH_COMPLETION := share/zsh/$(if $(filter /usr,$(PREFIX)),vendor-completions,site-functions)/_prof

ANALYSIS_TESTS := report call_graphs diff formats file_forms script sched_simulated sched_views ports
# Some tests run as another user, who must be able to read the libraries there.
SYSROOTS ?= build
# ARCHITECTURE-VERSION
VM_GUESTS ?= amd64-6.1 amd64-6.12 arm64-6.1
VM_KERNEL_amd64-6.1 := linux-image-amd64
VM_KERNEL_amd64-6.12 := linux-image-6.12-amd64
VM_KERNEL_arm64-6.1 := linux-image-arm64
VM_GUEST_PACKAGES := busybox-static make tcc zlib1g-dev ncurses-base $(LIBRARY_PACKAGES)
FUZZ_TARGETS ?= recording elf tracing names perf-map jitdump events options
FUZZ_SECONDS ?= 600

SUBMAKE = $(MAKE) --no-print-directory $(if $(findstring -j,$(MAKEFLAGS)),,-j$(shell nproc))
PYTEST = $(PYTHON) -B -m pytest -q -p no:cacheprovider tests
# Live tests mostly wait, so there are more workers than CPUs.
TOGETHER = -n $(shell expr $$(nproc) + 2) --maxprocesses 8
# With -j, the other goals still wait for the packages.
AFTER_DEPS := $(filter deps lint-deps,$(MAKECMDGOALS))

.PHONY: all program pages install uninstall deb deps lint-deps demo test test-plain test-asan test-tsan test-i386 program-arm64 test-arm64 test-vm fuzzer fuzz fuzz-briefly lint format bench clean

all: $(AFTER_DEPS)
	+@$(SUBMAKE) program pages

program: $(PROGRAM)
	@:

$(PROGRAM): $(OBJECTS)
	@echo "LD $@"
	@$(CC) -pthread $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LINKED)

$(BUILD)/libraries-found:
	@util/packaging/check-libraries.sh '$(NEEDED_HEADERS)' $(CC) $(LANGUAGE) $(CPPFLAGS) $(CFLAGS)
	@mkdir -p $(@D) && touch $@

$(BUILD)/%.o: %.c Makefile | $(BUILD)/libraries-found
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) $(LANGUAGE) $(WARNINGS) $(if $(WERROR),-Werror) $(CPPFLAGS) $(CFLAGS) $(OBJECT_FLAGS) -MMD -MP -c -o $@ $<

# They take in their files with top-level assembly, which link-time optimization would run again from another folder.
$(BUILD)/ui/flame/page.o $(BUILD)/ui/flame/svg.o: $(WEB_SOURCES) ui/flame/page.html
$(BUILD)/ui/flame/page.o $(BUILD)/ui/flame/svg.o: OBJECT_FLAGS := -fno-lto

-include $(OBJECTS:.o=.d)

pages: $(PAGES:%=build/man/%)
	@:

build/man/man1/%.1: Documentation/%.md $(PROGRAM) util/packaging/make-page.sh
	@util/packaging/make-page.sh $(abspath $(PROGRAM)) $< $@

build/man/man7/prof-%.7: Documentation/%.md $(PROGRAM) util/packaging/make-page.sh
	@util/packaging/make-page.sh $(abspath $(PROGRAM)) $< $@

install: all
	install -D $(PROGRAM) "$(DESTDIR)$(PREFIX)/bin/prof"
	install -D -m 644 ui/completion/prof.bash "$(DESTDIR)$(PREFIX)/$(BASH_COMPLETION)"
	install -D -m 644 ui/completion/prof.zsh "$(DESTDIR)$(PREFIX)/$(ZSH_COMPLETION)"
	@for page in $(PAGES); do install -D -m 644 build/man/$$page "$(DESTDIR)$(PREFIX)/share/man/$$page" || exit; done

uninstall:
	@for file in bin/prof $(BASH_COMPLETION) $(ZSH_COMPLETION) $(PAGES:%=share/man/%); do \
		rm -fv "$(DESTDIR)$(PREFIX)/$$file" || exit; done

deb: all
	@util/packaging/install-packages.sh dpkg-dev
	@rm -rf build/deb
	+@$(SUBMAKE) -s install PREFIX=/usr DESTDIR=build/deb
	@util/packaging/make-deb.sh build/deb build

deps:
	@util/packaging/install-packages.sh $(BUILD_PACKAGES) $(if $(filter test% bench lint,$(MAKECMDGOALS)),$(TEST_PACKAGES))

lint-deps: $(filter deps,$(MAKECMDGOALS))
	@util/packaging/install-packages.sh $(LINT_PACKAGES)

demo: all
	@CC="$(CC)" tests/demo.sh

test: $(AFTER_DEPS)
	+@$(SUBMAKE) test-plain
	+@$(SUBMAKE) test-asan
	+@$(SUBMAKE) test-tsan

test-plain: all
	PROF=$(abspath $(PROGRAM)) $(PYTEST) $(TOGETHER) -m "not timed"
	PROF=$(abspath $(PROGRAM)) $(PYTEST) -m timed

test-asan: all
	+@$(SUBMAKE) program BUILD=build/asan PROGRAM=build/asan/prof \
		CFLAGS="-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all"
	PROF=$(abspath build/asan/prof) $(PYTEST) $(TOGETHER) -m "not unsanitized and not timed"

test-tsan: all
	+@$(SUBMAKE) program BUILD=build/tsan PROGRAM=build/tsan/prof CFLAGS="-O1 -g -fsanitize=thread"
	PROF=$(abspath build/tsan/prof) setarch -R $(PYTEST) $(TOGETHER) -m "threaded and not timed"

$(SYSROOTS)/sysroot-%/ready:
	util/packaging/make-sysroot.sh $(abspath $(@D)) $* $(LIBRARY_PACKAGES)

# $(call cross-build,ARCHITECTURE,TRIPLET,COMPILER,SUFFIX OF -rpath,LINKER FLAGS)
sysroot = $(abspath $(SYSROOTS)/sysroot-$(1))
cross-build = $(SUBMAKE) program BUILD=build/$(1) PROGRAM=build/$(1)/prof CFLAGS="-O2 -g -Wno-psabi" CC="$(3) --sysroot=$(sysroot)" \
	CPPFLAGS="-isystem $(sysroot)/usr/include/$(2)" \
	LDFLAGS="-B$(sysroot)/usr/lib/$(2) $(foreach dir,lib usr/lib,-Wl,-rpath$(4),$(sysroot)/$(dir)/$(2)) $(5)"
I386_LOADER = -Wl,--disable-new-dtags -Wl,--dynamic-linker=$(call sysroot,i386)/lib/ld-linux.so.2

test-i386: all $(SYSROOTS)/sysroot-i386/ready
	+@$(call cross-build,i386,i386-linux-gnu,gcc -m32,,$(I386_LOADER))
	PROF=$(abspath build/i386/prof) PROF_NATIVE=$(abspath $(PROGRAM)) $(PYTEST) $(TOGETHER) -m "not timed"

program-arm64: $(SYSROOTS)/sysroot-arm64/ready $(AFTER_DEPS)
	+@$(call cross-build,arm64,aarch64-linux-gnu,aarch64-linux-gnu-gcc,-link)

test-arm64: all program-arm64
	PROF=$(abspath tests/under-qemu.sh) QEMU_LD_PREFIX=$(call sysroot,arm64) PROF_NATIVE=$(abspath $(PROGRAM)) \
		$(PYTEST:tests=$(ANALYSIS_TESTS:%=tests/test_%.py)) -k "not TestLive"

guest-architecture = $(firstword $(subst -, ,$(1)))

$(SYSROOTS)/guest-%/ready:
	util/packaging/make-sysroot.sh $(abspath $(@D)) $(call guest-architecture,$*) $(VM_KERNEL_$*) $(VM_GUEST_PACKAGES)

# Debian 12's QEMU 7.2 can keep its translation of an instruction that another virtual CPU is patching. A guest that
# enables a tracepoint then executes a stale int3, and hangs or panics.
$(SYSROOTS)/qemu/ready:
	util/packaging/make-sysroot.sh --release trixie $(abspath $(@D)) amd64 qemu-system-x86 qemu-system-arm

test-vm: all program-arm64 $(SYSROOTS)/qemu/ready $(VM_GUESTS:%=$(SYSROOTS)/guest-%/ready)
	@util/packaging/install-packages.sh $(VM_PACKAGES)
	@status=0; for guest in $(VM_GUESTS); do \
		echo "Guest $$guest"; \
		case $$guest in arm64-*) program=$(abspath build/arm64/prof) ;; *) program=$(abspath $(PROGRAM)) ;; esac; \
		PROF=$(abspath $(PROGRAM)) VM_PROF=$$program VM_SYSROOT=$(abspath $(SYSROOTS))/guest-$$guest \
			$(PYTEST:tests=tests/vm) || status=1; \
	done; exit $$status

# The fuzzer's own main takes the place of prof's. Unlike gcc, clang counts an empty vector's NULL + 0 as an overflow.
fuzzer:
	@util/packaging/install-packages.sh $(FUZZ_PACKAGES)
	+@$(SUBMAKE) program BUILD=build/fuzz PROGRAM=build/fuzz/fuzzer CC=clang WERROR= WARNINGS= \
		SOURCES="$(filter-out prof.c,$(SOURCES)) tests/fuzz/fuzz.c" LDFLAGS=-Wl,--wrap=options__parse,--wrap=tep_print_event \
		CFLAGS="-O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize=pointer-overflow -fno-sanitize-recover=all"

fuzz: FUZZ_OPTIONS = -max_total_time=$(FUZZ_SECONDS)
fuzz-briefly: FUZZ_OPTIONS = -seed=1 -runs=1000
fuzz fuzz-briefly: fuzzer
	@printf '%s\n' $(FUZZ_TARGETS) | PYTHON=$(PYTHON) xargs -P $$(nproc) -I{} \
		tests/fuzz/run.sh $(abspath build/fuzz/fuzzer) {} $(FUZZ_OPTIONS)

lint: $(AFTER_DEPS)
	@echo clang-format
	@clang-format --dry-run --Werror $(SOURCES) $(HEADERS) $(TEST_SOURCES)
	@echo clang-tidy
	@printf '%s\n' $(SOURCES) | xargs -P $$(nproc) -I{} clang-tidy --quiet {} -- $(LANGUAGE) $(WARNINGS)
	@clang-tidy --quiet $(TEST_SOURCES) -- -I. -std=gnu11 -D_GNU_SOURCE= -Wno-unknown-attributes
	$(BIOME) ci $(WEB_SOURCES)
	tsc --noEmit --strict --allowJs --checkJs --target es2022 --typeRoots build/none $(filter %.js,$(WEB_SOURCES))
	shellcheck .ci/run tests/*.sh tests/*/*.sh util/*/*.sh ui/*/*.bash
	$(RUFF) format --no-cache --check tests
	$(RUFF) check --no-cache tests
	mypy --strict --cache-dir build/mypy tests/bench
	mypy --strict --cache-dir build/mypy tests/vm/guest.py tests/vm/initramfs.py

format:
	@clang-format -i $(SOURCES) $(HEADERS) $(TEST_SOURCES)
	$(RUFF) format --no-cache tests
	$(BIOME) format --write $(WEB_SOURCES)

# The same objects, on a pool that plays many CPUs.
build/model/prof: $(filter-out %/pool.o,$(OBJECTS)) $(BUILD)/tests/bench/model-pool.o
	@mkdir -p $(@D)
	@$(CC) -pthread $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LINKED)

bench: all
	+@$(SUBMAKE) build/model/prof
	@util/packaging/install-packages.sh $(BENCH_PACKAGES)
	$(PYTHON) -B tests/bench/bench.py $(abspath $(PROGRAM) build/model/prof) "$(ONLY)" "$(RECORDINGS)"

clean:
	rm -rf build prof
