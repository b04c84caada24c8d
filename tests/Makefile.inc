TEST_EXTENSIONS = .test .sh

if WITH_TESTS
TEST_CPPFLAGS = $(AM_CPPFLAGS) -I$(top_srcdir)/tests
TEST_CFLAGS = -std=c11 -pthread -Wall $(TESTS_CFLAGS)

AM_TESTS_ENVIRONMENT = \
	export ZKLOCK_MODULE_DIR='$(abs_top_builddir)/lib/store/.libs' \
	TOP_SRCDIR='$(abs_top_srcdir)' TOP_BUILDDIR='$(abs_top_builddir)';

dist_check_DATA += tests/support/script.sh

include tests/support/Makefile.inc
include tests/unit/Makefile.inc
include tests/sim/Makefile.inc
include tests/contract/Makefile.inc
include tests/zookeeper/Makefile.inc
include tests/redis/Makefile.inc
include tests/sql/Makefile.inc
include tests/faults/Makefile.inc
include tests/cli/Makefile.inc
include tests/bench/Makefile.inc
include tests/examples/Makefile.inc
include tests/install/Makefile.inc
endif
