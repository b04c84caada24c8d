/* The name builder. */
#include <stdlib.h>

#include "support/support.h"
#include "unit/unit.h"

static const struct {
    const char *prefix;
    char delimiter;
    zklock_part parts[2];
    const char *name;
} built[] = {
    {"orders", '/', {ZKLOCK_TEXT("eu"), ZKLOCK_NUMBER(42)}, "orders/eu/42"},
    {"orders/", '/', {ZKLOCK_TEXT("a/b"), ZKLOCK_TEXT("42")}, "orders/a%2Fb/%342"},
    {NULL, ':', {ZKLOCK_TEXT("a:b"), ZKLOCK_NUMBER(INT64_MIN)}, "a%3Ab:-9223372036854775808"},
    {"p", '/', {ZKLOCK_TEXT(""), ZKLOCK_TEXT("..")}, "p/%/%2E."},
    {"p", '-', {ZKLOCK_NUMBER(-1), ZKLOCK_TEXT("-1")}, "p-%2D1-%2D%31"},
};

START_TEST(parts_make_a_name)
{
    char name[64];
    assert_ok(zklock_make_name(name, sizeof name, built[_i].prefix, built[_i].delimiter,
                               built[_i].parts, 2));
    ck_assert_str_eq(name, built[_i].name);
}

static int by_text(const void *left, const void *right)
{
    return strcmp(left, right);
}

START_TEST(different_parts_never_make_the_same_name)
{
    static const zklock_part parts[] = {
        ZKLOCK_TEXT(""),    ZKLOCK_TEXT("%"),   ZKLOCK_TEXT("a"),    ZKLOCK_TEXT("a/"),
        ZKLOCK_TEXT("/a"),  ZKLOCK_TEXT("a-a"), ZKLOCK_TEXT("a.a"),  ZKLOCK_TEXT("."),
        ZKLOCK_TEXT(".."),  ZKLOCK_TEXT("-"),   ZKLOCK_TEXT("1"),    ZKLOCK_TEXT("-1"),
        ZKLOCK_TEXT("%31"), ZKLOCK_TEXT("01"),  ZKLOCK_TEXT("%2D1"), ZKLOCK_NUMBER(1),
        ZKLOCK_NUMBER(-1),  ZKLOCK_NUMBER(0),   ZKLOCK_NUMBER(11)};
    enum { N = COUNT(parts) };
    static char names[N + N * N + N * N * N][48];
    int count = 0;
    for (int length = 1, lists = N; length <= 3; length++, lists *= N) {
        for (int i = 0; i < lists; i++) {
            const zklock_part list[] = {parts[i % N], parts[i / N % N], parts[i / N / N]};
            assert_ok(
                zklock_make_name(names[count++], sizeof *names, NULL, "/-."[_i], list, length));
        }
    }
    qsort(names, count, sizeof *names, by_text);
    for (int i = 1; i < count; i++)
        ck_assert_str_ne(names[i - 1], names[i]);
}

START_TEST(a_name_that_cannot_be_made_is_explained)
{
    static char name[2 * ZKLOCK_NAME_MAX];
    static char text[4 * ZKLOCK_NAME_MAX];
    const zklock_part part = ZKLOCK_TEXT(memset(text, '%', sizeof text - 1));
    const zklock_part null = ZKLOCK_TEXT(NULL);
    assert_invalid(zklock_make_name(name, sizeof name, "p", '/', &part, 1), "1024");
    assert_status(zklock_make_name(name, sizeof name, text, '/', &part, 1), ZKLOCK_INVALID);
    assert_invalid(zklock_make_name(name, sizeof name, "p", '/', &null, 1), "part 1");
    assert_invalid(zklock_make_name(name, sizeof name, "p", 'x', NULL, 0), "delimiter");
    assert_invalid(zklock_make_name(name, 6, "orders", '/', NULL, 0), "needs 7 bytes");
    ck_assert_str_eq(name, "");
}

TCase *names_case(void)
{
    TCase *tests = tcase_create("names");
    tcase_add_loop_test(tests, parts_make_a_name, 0, COUNT(built));
    tcase_add_loop_test(tests, different_parts_never_make_the_same_name, 0, 3);
    tcase_add_test(tests, a_name_that_cannot_be_made_is_explained);
    return tests;
}
