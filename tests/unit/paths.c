/* Names as ZooKeeper paths, and what a child's name tells. */
#include <stdlib.h>

#include "store/zookeeper/path.h"
#include "support/support.h"
#include "unit/unit.h"

#define HEX "0123456789abcdef0123456789abcdef"
#define UUID "01234567-89ab-cdef-0123-456789abcdef"

static const struct {
    const char *name, *path;
} paths[] = {
    {"jobs/nightly", "/r/jobs/nightly"},
    {"caf\xc3\xa9 1", "/r/caf\xc3\xa9 1"},
    {"job-0000000001", "/r/job-0000000001"},
    {"50%", "/r/50%25"},
    {"a\nb\x7f", "/r/a%0Ab%7F"},
    {"\xc3", "/r/%C3"},
    {"\xc0\xaf", "/r/%C0%AF"},
    {"\xc2\x85", "/r/%C2%85"},
    {"\xee\x80\x80", "/r/%EE%80%80"},
    {"\xf0\x9f\x94\x92", "/r/%F0%9F%94%92"},
    {"a/" HEX "__lock__0000000001", "/r/a/%30123456789abcdef0123456789abcdef__lock__0000000001"},
};

START_TEST(a_name_has_its_path)
{
    char path[ZK_PATH_SIZE];
    zk_path_of_queue(path, &(struct zk_config){.root = "/r"}, paths[_i].name);
    ck_assert_str_eq(path, paths[_i].path);
}

/* Strings together a few of the pieces that parsers are likely to get wrong. */
static void write_awkward_text(char *text, unsigned *seed)
{
    /* clang-format off */
    static const char *const pieces[] = {
        "a", "A", "/", "/", ".", "-", "1", ":", ",", "@", "?", "&", "=", " ", "[", "]",
        "%", "%2F", "%25", "%2E", "%5F", "%value", "\n", "\x7f", "\xc3", "\xa9",
        "\xc2\x85", "\xc0\xaf", "\xed\xa0\x80", "\xef\xbf\xbd", "\xf0\x9f\x94\x92",
        "zk://", "lease_ms=", "0000000001", "_c_0123456789abcdef0123456789abcdef-lock-"};
    /* clang-format on */
    for (int count = 1 + rand_r(seed) % 8; count > 0; count--)
        text = stpcpy(text, pieces[rand_r(seed) % COUNT(pieces)]);
}

START_TEST(no_two_names_share_a_path_and_no_input_breaks_a_parser)
{
    unsigned seed = 1;
    char text[1024];
    for (int i = 0; i < 50000; i++) {
        write_awkward_text(text, &seed);
        LLVMFuzzerTestOneInput((const uint8_t *)text, strlen(text));
    }
}

static const struct {
    const char *key;
    enum zk_child child;
    int kind;
    int64_t order;
    bool suits_curator, suits_kazoo;
} children[] = {
    {"_c_" UUID "-lock-0000000007", ZK_CHILD_ENTRY, ZKL_KIND_EXCLUSIVE, 8, true, false},
    {"_c_" HEX "-lock-0000000000", ZK_CHILD_ENTRY, ZKL_KIND_EXCLUSIVE, 1, true, false},
    {"_c_" UUID "-read-lock-0000000007", ZK_CHILD_ENTRY, ZKL_KIND_SHARED, 8, true, false},
    {"_c_" UUID "-sem12-lock-0000000007", ZK_CHILD_ENTRY, 12, 8, true, false},
    {"_c_" UUID "-lock-2147483646", ZK_CHILD_ENTRY, ZKL_KIND_EXCLUSIVE, 2147483647, true, false},
    {"_c_" UUID "-lock-2147483647", ZK_CHILD_ENTRY, ZKL_KIND_EXCLUSIVE, 0, true, false},
    {"_c_" UUID "-lock--2147483640", ZK_CHILD_ENTRY, ZKL_KIND_EXCLUSIVE, 0, true, false},
    {"_c_" UUID "-__WRIT__0000000007", ZK_CHILD_ENTRY, ZKL_KIND_EXCLUSIVE, 8, false, false},
    {HEX "__lock__0000000007", ZK_CHILD_ENTRY, ZKL_KIND_EXCLUSIVE, 8, false, true},
    {HEX "-read__lock__0000000007", ZK_CHILD_ENTRY, ZKL_KIND_SHARED, 8, false, true},
    {HEX "__rlock__0000000007", ZK_CHILD_ENTRY, ZKL_KIND_SHARED, 8, false, true},
    {"lock-0000000007", ZK_CHILD_UNFAMILIAR, ZKL_KIND_EXCLUSIVE, 8, true, false},
    {"_c_" UUID "-sem0-lock-0000000007", ZK_CHILD_UNFAMILIAR, ZKL_KIND_EXCLUSIVE, 8, true, false},
    {"old-cfg", ZK_CHILD_OTHER},
    {"", ZK_CHILD_OTHER},
};

START_TEST(a_childs_name_tells_its_kind_order_and_library)
{
    struct zkl_item item;
    ck_assert_int_eq(zk_key_parse(children[_i].key, ZK_NAMING_CURATOR, &item), children[_i].child);
    if (children[_i].child == ZK_CHILD_OTHER)
        return;
    ck_assert_int_eq(item.kind, children[_i].kind);
    ck_assert_int_eq(item.order, children[_i].order);
    ck_assert_str_eq(item.id, children[_i].child == ZK_CHILD_ENTRY ? HEX : "");
    ck_assert_int_eq(!item.mismatch, children[_i].suits_curator);
    zk_key_parse(children[_i].key, ZK_NAMING_KAZOO, &item);
    ck_assert_int_eq(!item.mismatch, children[_i].suits_kazoo);
}

START_TEST(our_own_keys_read_back_and_fit)
{
    static const int kinds[] = {ZKL_KIND_SHARED, ZKL_KIND_EXCLUSIVE, 1, ZKLOCK_LIMIT_MAX};
    const struct zk_config config = {.naming = _i};
    for (int i = 0; i < COUNT(kinds); i++) {
        char key[ZKL_KEY_SIZE * 2];
        struct zkl_item item;
        zk_key_start(key, &config, HEX, kinds[i]);
        stpcpy(strchr(key, '\0'), "-2147483648");
        ck_assert_uint_lt(strlen(key), ZKL_KEY_SIZE);
        ck_assert_int_eq(zk_key_parse(key, config.naming, &item), ZK_CHILD_ENTRY);
        ck_assert_int_eq(item.kind, kinds[i]);
        ck_assert_str_eq(item.id, HEX);
        ck_assert_ptr_null(item.mismatch);
    }
}

TCase *paths_case(void)
{
    TCase *tests = tcase_create("paths");
    tcase_add_loop_test(tests, a_name_has_its_path, 0, COUNT(paths));
    tcase_add_test(tests, no_two_names_share_a_path_and_no_input_breaks_a_parser);
    tcase_add_loop_test(tests, a_childs_name_tells_its_kind_order_and_library, 0, COUNT(children));
    tcase_add_loop_test(tests, our_own_keys_read_back_and_fit, ZK_NAMING_CURATOR,
                        ZK_NAMING_KAZOO + 1);
    return tests;
}
