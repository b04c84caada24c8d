# Linked into every fallback module. A module that parses URLs with uriparser adds FALLBACK_URL to
# its own sources, so that the others need not link it.
noinst_LTLIBRARIES += lib/store/fallback/libfallback.la
lib_store_fallback_libfallback_la_SOURCES = \
	lib/store/fallback/awaited.c \
	lib/store/fallback/fallback.h \
	lib/store/fallback/link.c \
	lib/store/fallback/records.c \
	lib/store/fallback/records.h \
	lib/store/fallback/roll.c \
	lib/store/fallback/worker.c \
	lib/store/fallback/worker.h

FALLBACK_URL = lib/store/fallback/url.c lib/store/fallback/url.h
