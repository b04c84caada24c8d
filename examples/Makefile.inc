# `make check` builds the examples, and tests/examples runs them.
check_PROGRAMS += examples/daemon examples/event_loop examples/shop examples/singleton
examples_daemon_LDADD = lib/libzklock.la
examples_event_loop_LDADD = lib/libzklock.la
examples_shop_LDADD = lib/libzklock.la
examples_singleton_LDADD = lib/libzklock.la
