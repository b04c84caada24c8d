# These reach inside the library, so they link its objects instead of the shared library.
UNIT_CPPFLAGS = $(TEST_CPPFLAGS) -DTHREADED
UNIT_LIBS = tests/support/libsupport.la lib/libwhole.la

check_PROGRAMS += tests/unit/unit.test
TESTS += tests/unit/unit.test
tests_unit_unit_test_SOURCES = \
	tests/unit/arguments.c \
	tests/unit/lease.c \
	tests/unit/names.c \
	tests/unit/parsers.c \
	tests/unit/paths.c \
	tests/unit/suite.c \
	tests/unit/unit.h \
	tests/unit/urls.c
tests_unit_unit_test_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_unit_test_CFLAGS = $(TEST_CFLAGS)
tests_unit_unit_test_LDADD = $(UNIT_LIBS)

check_PROGRAMS += tests/unit/memory.test
TESTS += tests/unit/memory.test
tests_unit_memory_test_SOURCES = tests/unit/memory.c
tests_unit_memory_test_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_unit_memory_test_CFLAGS = $(TEST_CFLAGS)
tests_unit_memory_test_LDADD = $(UNIT_LIBS)
tests_unit_memory_test_LDFLAGS = \
	-Wl,--wrap=malloc,--wrap=calloc,--wrap=strdup,--wrap=strndup,--wrap=tsearch \
	-Wl,--wrap=zkl_format,--wrap=pthread_create

dist_check_DATA += tests/unit/fuzz
