if WITH_TOOLS
check_PROGRAMS += tests/cli/cli.test
TESTS += tests/cli/cli.test
tests_cli_cli_test_SOURCES = \
	tests/cli/rig.c tests/cli/rig.h \
	tests/cli/ending.c \
	tests/cli/operator.c \
	tests/cli/run.c \
	tests/cli/suite.c \
	tests/cli/terminal.c \
	tests/cli/usage.c
tests_cli_cli_test_CPPFLAGS = $(TEST_CPPFLAGS) \
	-DSOURCE_DIR='"$(abs_top_srcdir)"' -DBUILD_DIR='"$(abs_top_builddir)"'
tests_cli_cli_test_CFLAGS = $(TEST_CFLAGS)
tests_cli_cli_test_LDADD = $(SUPPORT_LIBS)
endif

dist_check_DATA += tests/cli/completion.sh tests/cli/family.sh tests/cli/manual.sh
