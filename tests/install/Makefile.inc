if WITH_SQLITE
TESTS += tests/install/install.sh
endif
EXTRA_DIST += tests/install/install.sh
