ZOOKEEPER_TESTS = \
	tests/zookeeper/failover.test \
	tests/zookeeper/partitions.test \
	tests/zookeeper/costs.test \
	tests/zookeeper/sessions.test \
	tests/zookeeper/nodes.test \
	tests/zookeeper/interop.test
check_PROGRAMS += $(ZOOKEEPER_TESTS)
TESTS += $(ZOOKEEPER_TESTS)
dist_check_DATA += tests/zookeeper/WornCounter.java tests/zookeeper/peers/CuratorPeer.java \
	tests/zookeeper/peers/go_peer.go tests/zookeeper/peers/kazoo_peer.py
OPERATOR = tests/zookeeper/operator.c tests/zookeeper/operator.h

tests_zookeeper_failover_test_SOURCES = tests/zookeeper/failover.c
tests_zookeeper_failover_test_CPPFLAGS = $(TEST_CPPFLAGS)
tests_zookeeper_failover_test_CFLAGS = $(TEST_CFLAGS)
tests_zookeeper_failover_test_LDADD = $(SUPPORT_LIBS)

tests_zookeeper_partitions_test_SOURCES = tests/zookeeper/partitions.c
tests_zookeeper_partitions_test_CPPFLAGS = $(TEST_CPPFLAGS)
tests_zookeeper_partitions_test_CFLAGS = $(TEST_CFLAGS)
tests_zookeeper_partitions_test_LDADD = $(SUPPORT_LIBS)

tests_zookeeper_costs_test_SOURCES = tests/zookeeper/costs.c $(OPERATOR)
tests_zookeeper_costs_test_CPPFLAGS = $(TEST_CPPFLAGS) -DTHREADED
tests_zookeeper_costs_test_CFLAGS = $(TEST_CFLAGS)
tests_zookeeper_costs_test_LDADD = $(SUPPORT_LIBS) -lzookeeper_mt

tests_zookeeper_sessions_test_SOURCES = tests/zookeeper/sessions.c $(OPERATOR)
tests_zookeeper_sessions_test_CPPFLAGS = $(TEST_CPPFLAGS) -DTHREADED
tests_zookeeper_sessions_test_CFLAGS = $(TEST_CFLAGS)
tests_zookeeper_sessions_test_LDADD = $(SUPPORT_LIBS) -lzookeeper_mt

tests_zookeeper_nodes_test_SOURCES = tests/zookeeper/nodes.c $(OPERATOR)
tests_zookeeper_nodes_test_CPPFLAGS = $(TEST_CPPFLAGS) -DTHREADED
tests_zookeeper_nodes_test_CFLAGS = $(TEST_CFLAGS)
tests_zookeeper_nodes_test_LDADD = $(SUPPORT_LIBS) -lzookeeper_mt

tests_zookeeper_interop_test_SOURCES = tests/zookeeper/interop.c
tests_zookeeper_interop_test_CPPFLAGS = $(TEST_CPPFLAGS)
tests_zookeeper_interop_test_CFLAGS = $(TEST_CFLAGS)
tests_zookeeper_interop_test_LDADD = $(SUPPORT_LIBS)
