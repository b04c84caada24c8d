if WITH_TOOLS
TOOL_CPPFLAGS = $(AM_CPPFLAGS) -I$(top_srcdir)/tools $(TOOLS_CFLAGS)

noinst_LTLIBRARIES += tools/common/libcommon.la
tools_common_libcommon_la_CPPFLAGS = $(TOOL_CPPFLAGS)
tools_common_libcommon_la_LIBADD = lib/libutil.la
tools_common_libcommon_la_SOURCES = \
	tools/common/must.h \
	tools/common/parse.c tools/common/parse.h \
	tools/common/table.c tools/common/table.h \
	tools/common/text.c tools/common/text.h
endif
