/* The unit tests' cases. None of them needs a server. */
#ifndef UNIT_H
#define UNIT_H

#include <check.h>
#include <stddef.h>
#include <stdint.h>

TCase *arguments_case(void);
TCase *lease_case(void);
TCase *names_case(void);
TCase *paths_case(void);
TCase *urls_case(void);

/* Gives any bytes to every parser, and aborts if one breaks its promise. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#endif
