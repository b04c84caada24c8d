if WITH_TOOLS
check_PROGRAMS += tests/bench/judging.test
TESTS += tests/bench/judging.test tests/bench/bench.sh tests/bench/baselines.sh
tests_bench_judging_test_SOURCES = \
	tests/bench/judging.c tools/zklock-bench/checker.c tools/zklock-bench/histogram.c
tests_bench_judging_test_CPPFLAGS = $(TEST_CPPFLAGS) -I$(top_srcdir)/tools
tests_bench_judging_test_CFLAGS = $(TEST_CFLAGS)
tests_bench_judging_test_LDADD = $(SUPPORT_LIBS) -lm
endif

dist_check_DATA += tests/bench/baselines.sh tests/bench/bench.sh
