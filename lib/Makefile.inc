include_HEADERS = include/zklock.h
pkgconfig_DATA = lib/zklock.pc
EXTRA_DIST += lib/libzklock.sym

# What has no state, and so can be linked into the tools as well.
noinst_LTLIBRARIES += lib/libutil.la
lib_libutil_la_SOURCES = \
	lib/util/cleanup.h \
	lib/util/clock.h \
	lib/util/containers.h \
	lib/util/message.h \
	lib/util/name.c \
	lib/util/name.h \
	lib/util/target.c \
	lib/util/target.h \
	lib/util/text.c \
	lib/util/text.h \
	lib/util/units.h

# The core stands alone, so that the simulator can link it without threads or a store.
noinst_LTLIBRARIES += lib/libcore.la
lib_libcore_la_SOURCES = \
	lib/core/admit.h \
	lib/core/claim.c \
	lib/core/core.c \
	lib/core/core.h \
	lib/core/entry.c \
	lib/core/gather.c \
	lib/core/info.c \
	lib/core/info.h \
	lib/core/internal.h \
	lib/core/lease.c \
	lib/core/lease.h \
	lib/core/line.c \
	lib/core/listing.c \
	lib/core/numbering.c \
	lib/core/queue.c \
	lib/core/renewal.c \
	lib/core/timers.c \
	lib/core/value.c \
	lib/core/value.h \
	lib/store/store.h
lib_libcore_la_LIBADD = lib/libutil.la

# Everything, with its internal names still visible to the unit tests.
noinst_LTLIBRARIES += lib/libwhole.la
lib_libwhole_la_SOURCES = \
	lib/client/ask.c \
	lib/client/callbacks.c \
	lib/client/claim.c \
	lib/client/client.c \
	lib/client/client.h \
	lib/client/drive.c \
	lib/client/inspect.c \
	lib/client/modules.c \
	lib/client/registry.c \
	lib/client/release.h \
	lib/client/sessions.c \
	lib/client/value.c \
	lib/recipes/budget.h \
	lib/recipes/election.c \
	lib/recipes/name.c \
	lib/recipes/scoped.c \
	lib/recipes/set.c \
	lib/recipes/stock.c \
	lib/store/zookeeper/acl.c \
	lib/store/zookeeper/config.c \
	lib/store/zookeeper/config.h \
	lib/store/zookeeper/create.c \
	lib/store/zookeeper/entry.c \
	lib/store/zookeeper/internal.h \
	lib/store/zookeeper/jobs.c \
	lib/store/zookeeper/list.c \
	lib/store/zookeeper/names.c \
	lib/store/zookeeper/observed.c \
	lib/store/zookeeper/path.c \
	lib/store/zookeeper/path.h \
	lib/store/zookeeper/session.c \
	lib/store/zookeeper/socket.c \
	lib/store/zookeeper/value.c \
	lib/store/zookeeper/watches.c \
	lib/store/zookeeper/zookeeper.h \
	lib/util/error.c \
	lib/util/error.h
lib_libwhole_la_CPPFLAGS = $(AM_CPPFLAGS) -DTHREADED -DZKL_MODULE_DIR='"$(pkglibdir)"'
lib_libwhole_la_LIBADD = lib/libcore.la -lzookeeper_mt

# It is never unloaded, because a closed client's threads may still be finishing.
lib_LTLIBRARIES = lib/libzklock.la
lib_libzklock_la_SOURCES =
lib_libzklock_la_LIBADD = lib/libwhole.la
lib_libzklock_la_LDFLAGS = -version-info 0:0:0 -pthread -Wl,-z,nodelete \
	-Wl,--version-script=$(top_srcdir)/lib/libzklock.sym
EXTRA_lib_libzklock_la_DEPENDENCIES = lib/libzklock.sym
