noinst_LTLIBRARIES += lib/store/sql/libsql.la
lib_store_sql_libsql_la_SOURCES = \
	lib/store/sql/checks.c \
	lib/store/sql/driver.c \
	lib/store/sql/requests.c \
	lib/store/sql/script.c \
	lib/store/sql/session.c \
	lib/store/sql/sql.h \
	lib/store/sql/statements.c \
	lib/store/sql/statements.h \
	lib/store/sql/upkeep.c
lib_store_sql_libsql_la_LIBADD = lib/store/fallback/libfallback.la

if WITH_POSTGRESQL
pkglib_LTLIBRARIES += lib/store/postgresql.la
lib_store_postgresql_la_SOURCES = \
	lib/store/sql/postgresql.c \
	lib/store/sql/postgresql_address.c \
	lib/store/sql/postgresql_address.h
lib_store_postgresql_la_CFLAGS = $(AM_CFLAGS) $(POSTGRESQL_CFLAGS)
lib_store_postgresql_la_LDFLAGS = $(STORE_LINK_FLAGS)
lib_store_postgresql_la_LIBADD = lib/store/sql/libsql.la $(POSTGRESQL_LIBS)
endif

if WITH_MYSQL
pkglib_LTLIBRARIES += lib/store/mysql.la
lib_store_mysql_la_SOURCES = \
	lib/store/sql/mysql.c \
	lib/store/sql/mysql_address.c \
	lib/store/sql/mysql_address.h \
	$(FALLBACK_URL)
lib_store_mysql_la_CFLAGS = $(AM_CFLAGS) $(MYSQL_CFLAGS)
lib_store_mysql_la_LDFLAGS = $(STORE_LINK_FLAGS)
lib_store_mysql_la_LIBADD = lib/store/sql/libsql.la $(MYSQL_LIBS)
endif

if WITH_SQLITE
pkglib_LTLIBRARIES += lib/store/sqlite.la
lib_store_sqlite_la_SOURCES = lib/store/sql/sqlite.c
lib_store_sqlite_la_CFLAGS = $(AM_CFLAGS) $(SQLITE_CFLAGS)
lib_store_sqlite_la_LDFLAGS = $(STORE_LINK_FLAGS)
lib_store_sqlite_la_LIBADD = lib/store/sql/libsql.la $(SQLITE_LIBS)
endif
