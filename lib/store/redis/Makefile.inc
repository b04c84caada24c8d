REDIS_LUA = lib/store/redis/queues.lua lib/store/redis/server.lua
EXTRA_DIST += $(REDIS_LUA)

if WITH_REDIS
pkglib_LTLIBRARIES += lib/store/redis.la
lib_store_redis_la_SOURCES = \
	lib/store/redis/address.c \
	lib/store/redis/address.h \
	lib/store/redis/connection.c \
	lib/store/redis/connection.h \
	lib/store/redis/redis.c \
	lib/store/redis/redis.h \
	lib/store/redis/requests.c \
	lib/store/redis/scripts.c \
	$(FALLBACK_URL)
# As system headers, since hiredis's own do not pass -Wconversion.
lib_store_redis_la_CFLAGS = $(AM_CFLAGS) $(REDIS_CFLAGS:-I%=-isystem%) \
	-DLUA_DIR='"$(top_srcdir)/lib/store/redis"'
lib_store_redis_la_LDFLAGS = $(STORE_LINK_FLAGS)
lib_store_redis_la_LIBADD = lib/store/fallback/libfallback.la $(REDIS_LIBS)

# The assembler reads the scripts, where dependency tracking does not see it.
$(lib_store_redis_la_OBJECTS): $(REDIS_LUA)
endif
