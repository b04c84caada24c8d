/* Gathers the unit tests. */
#include "support/support.h"
#include "unit/unit.h"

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
