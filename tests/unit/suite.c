/* Gathers the unit tests. */
#include <stdlib.h>

#include "support/support.h"
#include "unit/unit.h"

void random_text(char *text, int most, unsigned *seed)
{
    static const char *const pieces[] = {"a",
                                         "A",
                                         "/",
                                         "/",
                                         ".",
                                         "%",
                                         "%2F",
                                         "%25",
                                         "%2E",
                                         "%5F",
                                         "-",
                                         "1",
                                         "0000000001",
                                         ":",
                                         ",",
                                         "@",
                                         "?",
                                         "&",
                                         "=",
                                         " ",
                                         "[",
                                         "]",
                                         "\n",
                                         "\x7f",
                                         "\xc3",
                                         "\xa9",
                                         "\xc2\x85",
                                         "\xc0\xaf",
                                         "\xed\xa0\x80",
                                         "\xef\xbf\xbd",
                                         "\xf0\x9f\x94\x92",
                                         "%value",
                                         "zk://",
                                         "lease_ms=",
                                         "_c_0123456789abcdef0123456789abcdef-lock-"};
    *text = '\0';
    for (int count = 1 + rand_r(seed) % most; count > 0; count--)
        text = stpcpy(text, pieces[rand_r(seed) % COUNT(pieces)]);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("unit");
    suite_add_tcase(suite, arguments_case());
    suite_add_tcase(suite, lease_case());
    suite_add_tcase(suite, names_case());
    suite_add_tcase(suite, paths_case());
    suite_add_tcase(suite, urls_case());
    return suite;
}
