AC_PREREQ([2.71])
AC_INIT([libzklock], [0.1.0])
AC_CONFIG_SRCDIR([include/zklock.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static dlopen])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [turn compiler warnings into errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_CHECK_HEADER([uthash.h], [], [AC_MSG_ERROR([uthash is missing: install uthash-dev])])
AC_CHECK_LIB([zookeeper_mt], [zoo_set_servers_resolution_delay], [:],
    [AC_MSG_ERROR([libzookeeper_mt 3.7 or later is missing: install libzookeeper-mt-dev])])

ZKL_OPTIONAL([redis], [REDIS], [hiredis liburiparser], [the Redis store])
ZKL_OPTIONAL([postgresql], [POSTGRESQL], [libpq], [the PostgreSQL store])
ZKL_OPTIONAL([mysql], [MYSQL], [libmariadb liburiparser], [the MySQL store])
ZKL_OPTIONAL([sqlite], [SQLITE], [sqlite3], [the SQLite store])
ZKL_OPTIONAL([tools], [TOOLS], [jansson], [zklock and zklock-bench])
ZKL_OPTIONAL([tests], [TESTS], [check], [the tests])

AC_CHECK_PROG([SCDOC], [scdoc], [scdoc])
AM_CONDITIONAL([WITH_MAN], [test -n "$SCDOC"])
AS_IF([test -z "$SCDOC"], [ZKL_LEFT_OUT([the man pages], [scdoc])])

AC_CONFIG_FILES([Makefile lib/zklock.pc])
AC_OUTPUT

AS_IF([test -n "$zkl_left_out"], [AC_MSG_NOTICE([left out:$zkl_left_out])])
