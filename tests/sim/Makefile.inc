check_PROGRAMS += tests/sim/sim.test
TESTS += tests/sim/sim.test
tests_sim_sim_test_SOURCES = \
	tests/sim/check_claims.c \
	tests/sim/check_traffic.c \
	tests/sim/client.c \
	tests/sim/data.c \
	tests/sim/ensemble.c \
	tests/sim/faults.c \
	tests/sim/link.c \
	tests/sim/main.c \
	tests/sim/memory.c \
	tests/sim/pipe.c \
	tests/sim/sim.h \
	tests/sim/stock.c \
	tests/sim/user.c \
	tests/sim/world.c \
	tests/sim/world.h
tests_sim_sim_test_CPPFLAGS = $(TEST_CPPFLAGS)
tests_sim_sim_test_CFLAGS = $(TEST_CFLAGS)
tests_sim_sim_test_LDFLAGS = \
	-Wl,--wrap=malloc,--wrap=calloc,--wrap=strdup,--wrap=free,--wrap=tsearch,--wrap=zkl_info_new
tests_sim_sim_test_LDADD = lib/libcore.la

dist_check_DATA += tests/sim/bugs.txt tests/sim/plant-bugs
