FAULTS_TESTS = tests/faults/faults.test tests/faults/soak.test tests/faults/checker.test
check_PROGRAMS += $(FAULTS_TESTS)
TESTS += $(FAULTS_TESTS)

tests_faults_faults_test_SOURCES = tests/faults/faults.c \
	tests/faults/history.c tests/faults/history.h \
	tests/faults/rig.c tests/faults/rig.h \
	tests/faults/worker.c tests/faults/worker.h
tests_faults_faults_test_CPPFLAGS = $(TEST_CPPFLAGS)
tests_faults_faults_test_CFLAGS = $(TEST_CFLAGS)
tests_faults_faults_test_LDADD = $(SUPPORT_LIBS)

tests_faults_soak_test_SOURCES = tests/faults/soak.c
tests_faults_soak_test_CPPFLAGS = $(TEST_CPPFLAGS)
tests_faults_soak_test_CFLAGS = $(TEST_CFLAGS)
tests_faults_soak_test_LDADD = $(SUPPORT_LIBS)

tests_faults_checker_test_SOURCES = tests/faults/checker.c tests/faults/history.c
tests_faults_checker_test_CPPFLAGS = $(TEST_CPPFLAGS)
tests_faults_checker_test_CFLAGS = $(TEST_CFLAGS)
tests_faults_checker_test_LDADD = $(SUPPORT_LIBS)

# The long runs: make faults [STORE=zookeeper] [FAULTS=1000] [SEED=1]
#                make soak [CYCLES=10000000] [NAMES=100000]
faults: tests/faults/faults.test $(pkglib_LTLIBRARIES)
	$(AM_V_at)$(AM_TESTS_ENVIRONMENT) \
	STORE=$${STORE:-zookeeper} FAULTS=$${FAULTS:-1000} tests/faults/faults.test
# glibc counts a thread's cache of free memory as in use, and over a long run the caches fill up.
soak: tests/faults/soak.test
	$(AM_V_at)GLIBC_TUNABLES=glibc.malloc.tcache_count=0 \
	CYCLES=$${CYCLES:-10000000} NAMES=$${NAMES:-100000} tests/faults/soak.test
