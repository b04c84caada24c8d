include tools/common/Makefile.inc
