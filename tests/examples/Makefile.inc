TESTS += tests/examples/examples.sh tests/examples/guide.sh
dist_check_DATA += tests/examples/examples.sh tests/examples/guide.sh
