TESTS += tests/examples/examples.sh
EXTRA_DIST += tests/examples/examples.sh
