if WITH_REDIS
check_PROGRAMS += tests/redis/redis.test
TESTS += tests/redis/redis.test
tests_redis_redis_test_SOURCES = \
	tests/redis/addresses.c \
	tests/redis/loss.c \
	tests/redis/refusals.c \
	tests/redis/replicas.c \
	tests/redis/rig.c \
	tests/redis/rig.h \
	tests/redis/sessions.c \
	tests/redis/watching.c
tests_redis_redis_test_CPPFLAGS = $(TEST_CPPFLAGS) -DLUA_DIR='"$(abs_top_srcdir)/lib/store/redis"'
tests_redis_redis_test_CFLAGS = $(TEST_CFLAGS) $(REDIS_CFLAGS)
tests_redis_redis_test_LDADD = $(SUPPORT_LIBS) $(REDIS_LIBS)
endif
