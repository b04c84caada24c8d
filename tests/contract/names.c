/* Names are compared byte for byte, and stay text whatever they hold. */
#include <stdlib.h>

#include "contract/contract.h"

/* Pairs that a collation, an escape or a query would confuse. */
static const char *const leaves[] = {
    "job",
    "Job",
    "job ",
    " job",
    "job/part",
    "job%2Fpart",
    "job%",
    "job%25",
    "j_b",
    "j*",
    "job:1",
    "{job}",
    "job\\",
    "job'; --",
    "\"",
    "job\n",
    "\x01",
    "%01",
    "\xff",
    "\xfe",
    "%FF",
    "\xc3\xa9",
    "e",
    "e\xcc\x81",
    "...",
    "%value",
    "zookeeper",
    "\xef\xbf\xbf",
    "\xf0\x9f\x94\x92",
    "\xf0\x9f\x94\x91",
    "job/x-lock-0000000000",
};

static int by_bytes(const void *one, const void *other)
{
    return strcmp(*(const char *const *)one, *(const char *const *)other);
}

static void assert_listed(const char *prefix, const char **expected, int count)
{
    zklock_names *names = NULL;
    assert_ok(zklock_list(c, name_of(prefix), PATIENCE_MS, &names));
    ck_assert_uint_eq(names->count, count);
    qsort(expected, (size_t)count, sizeof *expected, by_bytes);
    for (int i = 0; i < count; i++)
        ck_assert_str_eq(names->names[i], name_of(expected[i]));
    zklock_free(names);
}

START_TEST(similar_names_are_different_locks)
{
    zklock_claim *claims[COUNT(leaves)];
    for (int i = 0; i < COUNT(leaves); i++) {
        assert_ok(zklock_acquire(a, name_of(leaves[i]), NULL, 0, &claims[i]));
        assert_ok(zklock_value_set(claims[i], &i, sizeof i, PATIENCE_MS));
    }
    const char *all[COUNT(leaves)];
    memcpy(all, leaves, sizeof all);
    assert_listed("", all, COUNT(all));
    assert_listed("j_", (const char *[]){"j_b"}, 1);
    assert_listed("j*", (const char *[]){"j*"}, 1);
    assert_listed("job%", (const char *[]){"job%", "job%25", "job%2Fpart"}, 3);
    assert_listed("\xff", (const char *[]){"\xff"}, 1);
    assert_listed("\xf0\x9f", (const char *[]){"\xf0\x9f\x94\x92", "\xf0\x9f\x94\x91"}, 2);
    for (int i = 0; i < COUNT(leaves); i++) {
        int value = -1;
        assert_status(try_once(b, name_of(leaves[i]), NULL), ZKLOCK_BUSY);
        assert_ok(zklock_value_peek(b, name_of(leaves[i]), &value, &(size_t){sizeof value}, 0));
        ck_assert_int_eq(value, i);
        release(claims[i]);
    }
}

/* What fills the name: letters, bytes that need escaping, or a great many levels. */
static const char *const fillers[] = {"xx", "\xff%", "x/"};

START_TEST(the_longest_names_differ_in_their_last_byte)
{
    char longest[ZKLOCK_NAME_MAX + 2] = "";
    for (size_t i = 0; i < ZKLOCK_NAME_MAX; i++)
        longest[i] = fillers[_i][i % 2];
    *stpcpy(longest, name) = 'x';
    longest[ZKLOCK_NAME_MAX - 1] = '1';
    zklock_claim *claim = hold(a, longest, NULL);
    assert_ok(zklock_value_set(claim, "v", 1, PATIENCE_MS));
    assert_status(try_once(b, longest, NULL), ZKLOCK_BUSY);
    longest[ZKLOCK_NAME_MAX - 1] = '2';
    assert_ok(try_once(b, longest, NULL));
    longest[ZKLOCK_NAME_MAX] = '3';
    assert_status(try_once(b, longest, NULL), ZKLOCK_INVALID);
    release(claim);
}

START_TEST(a_leading_slash_is_ignored)
{
    zklock_claim *claim = hold(a, textf("/%s", name), NULL);
    assert_status(try_once(b, name, NULL), ZKLOCK_BUSY);
    release(claim);
}

TCase *names_tests(void)
{
    TCase *tests = contract_case("names");
    tcase_add_test(tests, similar_names_are_different_locks);
    tcase_add_loop_test(tests, the_longest_names_differ_in_their_last_byte, 0, COUNT(fillers));
    tcase_add_test(tests, a_leading_slash_is_ignored);
    return tests;
}
