if WITH_TOOLS
bin_PROGRAMS += tools/zklock-bench/zklock-bench
tools_zklock_bench_zklock_bench_CPPFLAGS = $(TOOL_CPPFLAGS) -DMODULE_DIR='"$(pkglibdir)"'
tools_zklock_bench_zklock_bench_LDADD = tools/common/libcommon.la lib/libzklock.la $(TOOLS_LIBS) -lm
tools_zklock_bench_zklock_bench_SOURCES = \
	tools/zklock-bench/baseline.c tools/zklock-bench/baseline.h \
	tools/zklock-bench/board.c tools/zklock-bench/board.h \
	tools/zklock-bench/checker.c tools/zklock-bench/checker.h \
	tools/zklock-bench/client.c tools/zklock-bench/client.h \
	tools/zklock-bench/event_loop.c \
	tools/zklock-bench/histogram.c tools/zklock-bench/histogram.h \
	tools/zklock-bench/main.c \
	tools/zklock-bench/plan.c tools/zklock-bench/plan.h \
	tools/zklock-bench/process.c tools/zklock-bench/process.h \
	tools/zklock-bench/report.c tools/zklock-bench/report.h \
	tools/zklock-bench/run.c tools/zklock-bench/run.h \
	tools/zklock-bench/threads.c

# The baselines are built in lib/store, so that one $ZKLOCK_MODULE_DIR finds them and the stores.
BASELINE_LINK_FLAGS = -module -avoid-version -shared -Wl,-z,defs \
	-export-symbols-regex '^zklock_baseline_module$$'
BASELINE_SQL = tools/zklock-bench/baselines/sql.c tools/zklock-bench/baselines/sql.h

pkglib_LTLIBRARIES += lib/store/baseline-zookeeper.la
lib_store_baseline_zookeeper_la_SOURCES = \
	tools/zklock-bench/baselines/zookeeper.c tools/zklock-bench/baselines/module.h \
	lib/store/zookeeper/acl.c lib/store/zookeeper/config.c
lib_store_baseline_zookeeper_la_CPPFLAGS = $(AM_CPPFLAGS) -DTHREADED
lib_store_baseline_zookeeper_la_LDFLAGS = $(BASELINE_LINK_FLAGS)
lib_store_baseline_zookeeper_la_LIBADD = lib/libutil.la -lzookeeper_mt

if WITH_REDIS
pkglib_LTLIBRARIES += lib/store/baseline-redis.la
lib_store_baseline_redis_la_SOURCES = \
	tools/zklock-bench/baselines/redis.c lib/store/redis/address.c $(FALLBACK_URL)
lib_store_baseline_redis_la_CPPFLAGS = $(AM_CPPFLAGS) $(REDIS_CFLAGS)
lib_store_baseline_redis_la_LDFLAGS = $(BASELINE_LINK_FLAGS)
lib_store_baseline_redis_la_LIBADD = $(REDIS_LIBS)
endif

if WITH_POSTGRESQL
pkglib_LTLIBRARIES += lib/store/baseline-postgresql.la
lib_store_baseline_postgresql_la_SOURCES = tools/zklock-bench/baselines/postgresql.c $(BASELINE_SQL)
lib_store_baseline_postgresql_la_CPPFLAGS = $(AM_CPPFLAGS) $(POSTGRESQL_CFLAGS)
lib_store_baseline_postgresql_la_LDFLAGS = $(BASELINE_LINK_FLAGS)
lib_store_baseline_postgresql_la_LIBADD = $(POSTGRESQL_LIBS)
endif

if WITH_MYSQL
pkglib_LTLIBRARIES += lib/store/baseline-mysql.la
lib_store_baseline_mysql_la_SOURCES = \
	tools/zklock-bench/baselines/mysql.c $(BASELINE_SQL) lib/store/sql/mysql_address.c $(FALLBACK_URL)
lib_store_baseline_mysql_la_CPPFLAGS = $(AM_CPPFLAGS) $(MYSQL_CFLAGS)
lib_store_baseline_mysql_la_LDFLAGS = $(BASELINE_LINK_FLAGS)
lib_store_baseline_mysql_la_LIBADD = $(MYSQL_LIBS)
endif

if WITH_SQLITE
pkglib_LTLIBRARIES += lib/store/baseline-sqlite.la
lib_store_baseline_sqlite_la_SOURCES = tools/zklock-bench/baselines/sqlite.c $(BASELINE_SQL)
lib_store_baseline_sqlite_la_CPPFLAGS = $(AM_CPPFLAGS) $(SQLITE_CFLAGS)
lib_store_baseline_sqlite_la_LDFLAGS = $(BASELINE_LINK_FLAGS)
lib_store_baseline_sqlite_la_LIBADD = $(SQLITE_LIBS)
endif
endif
