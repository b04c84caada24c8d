# One non-recursive build. Each folder lists its own files in a Makefile.inc.
ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/include -I$(top_srcdir)/lib
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden -Wall -Wextra -Wconversion $(WERROR)

# A store module is loaded by name and exports its vtable alone.
STORE_LINK_FLAGS = -module -avoid-version -shared -Wl,-z,defs \
	-export-symbols-regex '^zklock_store_module$$'

bin_PROGRAMS =
check_PROGRAMS =
check_LTLIBRARIES =
noinst_LTLIBRARIES =
pkglib_LTLIBRARIES =
TESTS =
CLEANFILES =
# What the tests need beside their sources. EXTRA_DIST would drop it when they are left out.
dist_check_DATA =
EXTRA_DIST = .clang-format .clang-tidy LICENSE debian lib/libzklock.abi \
	tools/compare tools/compare-startup tools/dev tools/install-packages tools/lint tools/peers

AM_DISTCHECK_CONFIGURE_FLAGS = --enable-werror

include lib/Makefile.inc
include lib/store/fallback/Makefile.inc
include lib/store/redis/Makefile.inc
include lib/store/sql/Makefile.inc
include tools/zklock/Makefile.inc
include tools/zklock-bench/Makefile.inc
include examples/Makefile.inc
include docs/Makefile.inc
include tests/Makefile.inc

# The ABI as the public header shows it, without anything that depends on where it was built.
ABI_BASELINE = $(srcdir)/lib/libzklock.abi
CLEANFILES += lib/current.abi

lib/current.abi: lib/libzklock.la
	$(AM_V_GEN)abidw --header-file $(srcdir)/include/zklock.h --drop-private-types \
		--exported-interfaces-only --drop-undefined-syms --no-architecture --no-comp-dir-path \
		--no-corpus-path --no-elf-needed --no-show-locs --short-locs --type-id-style hash \
		--out-file $@ lib/.libs/libzklock.so

abi-check: lib/current.abi
	@abidiff --harmless $(ABI_BASELINE) lib/current.abi || \
		{ echo 'The ABI has changed. If that is intended, run tools/dev abi.' >&2; exit 1; }

abi-baseline: lib/current.abi
	cp lib/current.abi $(ABI_BASELINE)

.PHONY: abi-baseline abi-check
