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
man_MANS =
TESTS =
CLEANFILES =
EXTRA_DIST = LICENSE README.md

include lib/Makefile.inc
include lib/store/fallback/Makefile.inc
include lib/store/redis/Makefile.inc
include lib/store/sql/Makefile.inc
include tools/zklock/Makefile.inc
include tools/zklock-bench/Makefile.inc
include examples/Makefile.inc
include docs/Makefile.inc
include tests/Makefile.inc
