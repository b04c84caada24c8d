include tools/common/Makefile.inc

if WITH_TOOLS
bin_PROGRAMS += tools/zklock/zklock
tools_zklock_zklock_CPPFLAGS = $(TOOL_CPPFLAGS)
tools_zklock_zklock_LDADD = tools/common/libcommon.la lib/libzklock.la $(TOOLS_LIBS)
tools_zklock_zklock_SOURCES = \
	tools/zklock/args.c \
	tools/zklock/cli.h \
	tools/zklock/client.c \
	tools/zklock/doctor.c \
	tools/zklock/evict.c \
	tools/zklock/json.c tools/zklock/json.h \
	tools/zklock/list.c \
	tools/zklock/main.c \
	tools/zklock/message.c \
	tools/zklock/options.c tools/zklock/options.h \
	tools/zklock/prepare.c \
	tools/zklock/queue.c tools/zklock/queue.h \
	tools/zklock/signals.c tools/zklock/signals.h \
	tools/zklock/status.c \
	tools/zklock/stock.c \
	tools/zklock/run/clock.h \
	tools/zklock/run/command.c tools/zklock/run/command.h \
	tools/zklock/run/descendants.c tools/zklock/run/descendants.h \
	tools/zklock/run/event.c \
	tools/zklock/run/guard.c tools/zklock/run/guard.h tools/zklock/run/guard_link.c \
	tools/zklock/run/hold.c \
	tools/zklock/run/progress.c tools/zklock/run/progress.h \
	tools/zklock/run/run.c tools/zklock/run/run.h \
	tools/zklock/run/wait.c

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = tools/zklock/bash-completion/zklock
endif
