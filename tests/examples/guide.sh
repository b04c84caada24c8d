#!/bin/bash
# Compiles the guide's fragments against the header, each as the body of a function.
# shellcheck source=../support/script.sh
. "$TOP_SRCDIR/tests/support/script.sh"
guide=$TOP_SRCDIR/docs/guide.md

# What the fragments take for granted.
context='#include <string.h>
#include <zklock.h>
zklock_client *client;
zklock_claim *claim;
zklock_options options;
const char *name, *region, *from, *to, *next;
int64_t order_id;
bool more_to_do(void);
void my_log(zklock_log_level, const char *, void *);
void granted_or_over(zklock_claim *, zklock_status, void *);
void do_a_step(int64_t), connect_to(const char *), report_that_the_work_may_have_overlapped(void),
    transfer(void), lead_for_a_moment(void), stop_working(void), sell(void), reconcile_later(void),
    apologise(void);'

fragments=$(awk '
    /^```$/ && inside { print "}"; inside = 0 }
    inside { sub(/^ *\.\.\.$/, ""); print }
    /^```c$/ { printf "void line_%d(void) {\n#line %d \"%s\"\n", NR, NR + 1, FILENAME; inside = 1 }
' "$guide")
[[ $fragments == *zklock_acquire* ]] || fail "found no fragments in $guide"
cc -std=c11 -Wall -Wextra -Wconversion -Wno-unused -Werror -fsyntax-only \
    -I"$TOP_SRCDIR/include" -x c - <<<"$context$fragments"
