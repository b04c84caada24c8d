/* The command line, its help, its completion and its manual. */
#include <unistd.h>

#include "cli/rig.h"
#include "support/port.h"

static const struct example understood[] = {
    {"zklock --version", 0, "zklock [0-9]*.[0-9]*\n"},
    {"zklock --help", 0, "Usage: *run NAME*status*doctor*"},
    {"zklock help run", 0, "Usage: zklock run *--min-hold*"},
    {"for s in run status list watch leader evict stock doctor init schema; do"
     " zklock $s --help | grep -c \"^Usage: zklock $s \" || exit; done",
     0, "1\n*"},
    {"zklock run x echo -n --help", 0, "--help"},
    {"zklock run x -n -- echo -w", 0, "-w\n"},
    {"zklock run -xnE9 x -- echo -- a", 0, "-- a\n"},
    {"url=$ZKLOCK_URL; ZKLOCK_URL=bad: zklock --url \"$url\" run x -- true"},
    {"zklock run --wait=30 --nb -e x -- true"},
    {"zklock run -w '1 min' --max-hold 1h30m --min-hold .001 -k 500MS --lease 10s x -- true"},
    {"zklock run /-x -- true && zklock status -- -x", 0, "-x is free\n"},
    {"zklock status x --json", 0, "{\"name\": \"x\", *}\n"},
};

START_TEST(input_is_understood)
{
    check_example(&understood[_i]);
}
END_TEST

static const struct {
    const char *arguments;
    const char *complaint;
} refused[] = {
    {"", "a subcommand is missing"},
    {"stauts x", "unknown subcommand 'stauts'"},
    {"$'\\e[2J'", "unknown subcommand '\\x1b[[]2J'"},
    {"run x", "something is missing"},
    {"run x --", "something is missing"},
    {"run -- echo hi", "something is missing"},
    {"run x y -- true", "run takes one NAME"},
    {"run x -c true", "sh -c"},
    {"run -z x -- true", "unknown option -z"},
    {"run --json x -- true", "option --json"},
    {"run x -w", "-w needs a value"},
    {"run --shared=yes x -- true", "--shared takes no value"},
    {"run -w x -- true", "'x' is not a duration"},
    {"run -w 1,5 x -- true", "not a duration"},
    {"run -w -1 x -- true", "not a duration"},
    {"run -w 1h30 x -- true", "not a duration"},
    {"run -w 0x10 x -- true", "not a duration"},
    {"run -w '' x -- true", "not a duration"},
    {"run -w 25d x -- true", "too long"},
    {"run --max-hold 0 x -- true", "--max-hold must be more than 0"},
    {"run --min-hold 2 --max-hold 1 x -- true", "longer than --max-hold"},
    {"run --limit 0 x -- true", "from 1 to 10000"},
    {"run -s --limit 2 x -- true", "do not go together"},
    {"run -E 256 x -- true", "from 0 to 255"},
    {"run a//b -- true", "name"},
    {"run '' -- true", "name"},
    {"run --url '' x -- true", "no store is named"},
    {"status", "something is missing"},
    {"status a b", "too many operands"},
    {"status --url nonsense://host x", "nonsense"},
    {"stock sell x", "not get, set, take or give"},
    {"stock set x", "needs a COUNT"},
    {"stock get x 1", "takes no COUNT"},
    {"stock take x -1", "cannot be negative"},
    {"stock take x 1.5", "not a whole number"},
    {"stock set x 9223372036854775808", "not a whole number"},
    {"schema", "have a schema"},
};

START_TEST(bad_usage_is_explained)
{
    expect(textf("zklock %s", refused[_i].arguments), 64,
           .errors = textf("zklock: *%s*", refused[_i].complaint));
}
END_TEST

START_TEST(passwords_are_never_repeated)
{
    int port = 0;
    int reservation = port_reserve(&port);
    expect(textf("url=zk://me:hunter2@127.0.0.1:%d/; {"
                 " zklock $url; zklock doctor $url; zklock status --ulr=$url x;"
                 " zklock doctor -v -w 0.1 --url $url; zklock status --url \"$url?bad=1\" x;"
                 " } >all 2>&1; grep -c hunter2 all; cat all >&2",
                 port),
           0, "0\n", "*with --url*with --url*option --ulr*other users can see --url*bad*");
    close(reservation);
}
END_TEST

START_TEST(password_comes_from_a_file_or_the_environment)
{
    expect("printf 'two words\\r\\n' >secret;"
           "zklock --user me --password-file secret stock set x 5",
           0, "5\n");
    expect("ZKLOCK_USER=me ZKLOCK_PASSWORD='two words' zklock stock take x", 0, "4\n");
    expect("export ZKLOCK_USER=me ZKLOCK_PASSWORD=wrong ZKLOCK_PASSWORD_FILE=secret;"
           "zklock stock take x",
           0, "3\n");
    expect("printf 'two words\\nrest\\n' |"
           "zklock run --user me --password-file /dev/stdin x -- cat",
           0, "rest\n");
    expect("ZKLOCK_USER=me ZKLOCK_PASSWORD=wrong zklock stock take x", 77, .errors = "zklock: ?*");
    expect("zklock run --password-file absent x -- true", 66, .errors = "*absent: No such file*");
    expect("zklock list --password-file /dev/null", 66, .errors = "*is empty*");
    expect("zklock list --password-file .", 66, .errors = "*Is a directory*");
}
END_TEST

static const char *const needing_the_store[] = {
    "run -w 0.2 x -- echo ran", "run -n -E 0 --connect-timeout 0.2 x -- echo ran",
    "status -w 0.1 x",          "watch -w 0.1 x",
    "stock take -w 0.1 x",
};

START_TEST(unreachable_store_gives_69)
{
    int port = 0;
    int reservation = port_reserve(&port);
    expect(textf("zklock --url %s %s", url_at(port), needing_the_store[_i]), 69,
           .errors = "zklock: ?*");
    close(reservation);
}
END_TEST

START_TEST(completion_offers_what_fits)
{
    zklock_claim *plain = hold(client, "jobs/a", NULL);
    zklock_claim *hostile = hold(client, "$(touch expanded)", NULL);
    expect("completion.sh " SOURCE_DIR "/tools/zklock/bash-completion/zklock");
    ck_assert(!exists("expanded"));
    release(plain);
    release(hostile);
}
END_TEST

START_TEST(manual_is_complete_and_its_examples_run)
{
    expect("manual.sh " SOURCE_DIR "/docs/zklock.1.scd", 0, "*ran 1[0-9] examples\n");
}
END_TEST

void add_usage_tests(TCase *tests)
{
    tcase_add_loop_test(tests, input_is_understood, 0, COUNT(understood));
    tcase_add_loop_test(tests, bad_usage_is_explained, 0, COUNT(refused));
    tcase_add_test(tests, passwords_are_never_repeated);
    tcase_add_test(tests, password_comes_from_a_file_or_the_environment);
    tcase_add_loop_test(tests, unreachable_store_gives_69, 0, COUNT(needing_the_store));
    tcase_add_test(tests, completion_offers_what_fits);
    tcase_add_test(tests, manual_is_complete_and_its_examples_run);
}
