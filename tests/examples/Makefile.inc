TESTS += tests/examples/examples.sh
dist_check_DATA += tests/examples/examples.sh
