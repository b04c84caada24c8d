check_LTLIBRARIES += tests/support/libsupport.la
tests_support_libsupport_la_SOURCES = \
	tests/support/agent.c tests/support/agent.h \
	tests/support/clients.c tests/support/clients.h \
	tests/support/ensemble.c tests/support/ensemble.h \
	tests/support/main.c tests/support/support.h \
	tests/support/port.c tests/support/port.h \
	tests/support/process.c tests/support/process.h \
	tests/support/proxy.c tests/support/proxy.h \
	tests/support/server.c tests/support/server.h \
	tests/support/threads.c tests/support/threads.h \
	tests/support/wait.c tests/support/wait.h
tests_support_libsupport_la_CPPFLAGS = $(TEST_CPPFLAGS) -DSOURCE_DIR='"$(abs_top_srcdir)"'
tests_support_libsupport_la_CFLAGS = $(TEST_CFLAGS)
tests_support_libsupport_la_LIBADD = $(TESTS_LIBS)

# What a test program puts in its LDADD.
SUPPORT_LIBS = tests/support/libsupport.la lib/libzklock.la

dist_check_DATA += tools/serve
