check_LTLIBRARIES += tests/contract/libcontract.la
tests_contract_libcontract_la_SOURCES = \
	tests/contract/arguments.c \
	tests/contract/callbacks.c \
	tests/contract/closing.c \
	tests/contract/contract.c \
	tests/contract/contract.h \
	tests/contract/election.c \
	tests/contract/inspection.c \
	tests/contract/leaving.c \
	tests/contract/locks.c \
	tests/contract/loops.c \
	tests/contract/lost_messages.c \
	tests/contract/modes.c \
	tests/contract/names.c \
	tests/contract/outages.c \
	tests/contract/processes.c \
	tests/contract/scopes.c \
	tests/contract/sets.c \
	tests/contract/stock.c \
	tests/contract/values.c
tests_contract_libcontract_la_CPPFLAGS = $(TEST_CPPFLAGS)
tests_contract_libcontract_la_CFLAGS = $(TEST_CFLAGS)
CONTRACT_LIBS = tests/contract/libcontract.la $(SUPPORT_LIBS)

CONTRACT_TESTS = tests/contract/zookeeper.test
if WITH_REDIS
CONTRACT_TESTS += tests/contract/redis.test
endif
if WITH_POSTGRESQL
CONTRACT_TESTS += tests/contract/postgresql.test
endif
if WITH_MYSQL
CONTRACT_TESTS += tests/contract/mariadb.test tests/contract/mysql.test
endif
if WITH_SQLITE
CONTRACT_TESTS += tests/contract/sqlite.test
endif
check_PROGRAMS += $(CONTRACT_TESTS)
TESTS += $(CONTRACT_TESTS)

tests_contract_zookeeper_test_SOURCES = tests/contract/store.c
tests_contract_zookeeper_test_CPPFLAGS = $(TEST_CPPFLAGS) -DSTORE=SERVER_ZOOKEEPER
tests_contract_zookeeper_test_CFLAGS = $(TEST_CFLAGS)
tests_contract_zookeeper_test_LDADD = $(CONTRACT_LIBS)

tests_contract_redis_test_SOURCES = tests/contract/store.c
tests_contract_redis_test_CPPFLAGS = $(TEST_CPPFLAGS) -DSTORE=SERVER_REDIS
tests_contract_redis_test_CFLAGS = $(TEST_CFLAGS)
tests_contract_redis_test_LDADD = $(CONTRACT_LIBS)

tests_contract_postgresql_test_SOURCES = tests/contract/store.c
tests_contract_postgresql_test_CPPFLAGS = $(TEST_CPPFLAGS) -DSTORE=SERVER_POSTGRESQL
tests_contract_postgresql_test_CFLAGS = $(TEST_CFLAGS)
tests_contract_postgresql_test_LDADD = $(CONTRACT_LIBS)

tests_contract_mariadb_test_SOURCES = tests/contract/store.c
tests_contract_mariadb_test_CPPFLAGS = $(TEST_CPPFLAGS) -DSTORE=SERVER_MARIADB
tests_contract_mariadb_test_CFLAGS = $(TEST_CFLAGS)
tests_contract_mariadb_test_LDADD = $(CONTRACT_LIBS)

tests_contract_mysql_test_SOURCES = tests/contract/store.c
tests_contract_mysql_test_CPPFLAGS = $(TEST_CPPFLAGS) -DSTORE=SERVER_MYSQL
tests_contract_mysql_test_CFLAGS = $(TEST_CFLAGS)
tests_contract_mysql_test_LDADD = $(CONTRACT_LIBS)

tests_contract_sqlite_test_SOURCES = tests/contract/store.c
tests_contract_sqlite_test_CPPFLAGS = $(TEST_CPPFLAGS) -DSTORE=SERVER_SQLITE
tests_contract_sqlite_test_CFLAGS = $(TEST_CFLAGS)
tests_contract_sqlite_test_LDADD = $(CONTRACT_LIBS)
