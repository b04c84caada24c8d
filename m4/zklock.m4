# ZKL_LEFT_OUT(WHAT, NEEDS): adds a line to the summary that configure ends with.
AC_DEFUN([ZKL_LEFT_OUT], [zkl_left_out="$zkl_left_out
    $1 (needs $2)"])

# ZKL_OPTIONAL(OPTION, PREFIX, MODULES, WHAT): builds WHAT if pkg-config finds MODULES.
# Sets PREFIX_CFLAGS, PREFIX_LIBS and the conditional WITH_PREFIX.
AC_DEFUN([ZKL_OPTIONAL], [
    AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [leave out $4])])
    zkl_found=no
    AS_IF([test "$with_$1" != no], [PKG_CHECK_MODULES([$2], [$3], [zkl_found=yes], [:])])
    AS_CASE([$with_$1,$zkl_found],
        [yes,no], [AC_MSG_ERROR([cannot build $4: pkg-config does not find $3])],
        [no,no], [ZKL_LEFT_OUT([$4], [--with-$1])],
        [*,no], [ZKL_LEFT_OUT([$4], [$3])])
    AM_CONDITIONAL([WITH_$2], [test $zkl_found = yes])
])
