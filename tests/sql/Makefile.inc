SQL_RIG = tests/sql/rig.c tests/sql/rig.h tests/sql/tables.c

if WITH_POSTGRESQL
check_PROGRAMS += tests/sql/postgresql.test
TESTS += tests/sql/postgresql.test
tests_sql_postgresql_test_SOURCES = tests/sql/postgresql.c tests/sql/servers.c $(SQL_RIG)
tests_sql_postgresql_test_CPPFLAGS = $(TEST_CPPFLAGS)
tests_sql_postgresql_test_CFLAGS = $(TEST_CFLAGS)
tests_sql_postgresql_test_LDADD = $(SUPPORT_LIBS)
endif

if WITH_MYSQL
check_PROGRAMS += tests/sql/mysql.test
TESTS += tests/sql/mysql.test
tests_sql_mysql_test_SOURCES = tests/sql/mysql.c tests/sql/servers.c $(SQL_RIG)
tests_sql_mysql_test_CPPFLAGS = $(TEST_CPPFLAGS)
tests_sql_mysql_test_CFLAGS = $(TEST_CFLAGS)
tests_sql_mysql_test_LDADD = $(SUPPORT_LIBS)
endif

if WITH_SQLITE
check_PROGRAMS += tests/sql/sqlite.test
TESTS += tests/sql/sqlite.test
tests_sql_sqlite_test_SOURCES = tests/sql/sqlite.c $(SQL_RIG)
tests_sql_sqlite_test_CPPFLAGS = $(TEST_CPPFLAGS)
tests_sql_sqlite_test_CFLAGS = $(TEST_CFLAGS)
tests_sql_sqlite_test_LDADD = $(SUPPORT_LIBS)
endif
