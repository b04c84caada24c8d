if WITH_SQLITE
TESTS += tests/install/install.sh
endif
dist_check_DATA += tests/install/install.sh
