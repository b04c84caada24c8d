noinst_LTLIBRARIES += lib/libcore.la
lib_libcore_la_SOURCES = \
	lib/core/admit.h \
	lib/core/claim.c \
	lib/core/core.c \
	lib/core/core.h \
	lib/core/entry.c \
	lib/core/info.c \
	lib/core/info.h \
	lib/core/internal.h \
	lib/core/lease.c \
	lib/core/lease.h \
	lib/core/line.c \
	lib/core/listing.c \
	lib/core/queue.c \
	lib/core/renewal.c \
	lib/core/timers.c \
	lib/core/value.c \
	lib/core/value.h \
	lib/store/store.h \
	lib/util/cleanup.h \
	lib/util/clock.h \
	lib/util/containers.h \
	lib/util/text.c \
	lib/util/text.h \
	lib/util/units.h
