/* The lease rule, on a lease of 6,000 ticks of which 60 are kept for clock drift. */
#include "core/lease.h"

#include "support/support.h"
#include "unit/unit.h"

static struct zkl_lease lease;

static void start(void)
{
    zkl_lease_start(&lease, 6000, 0);
}

static int64_t deadline_after_a_write(void)
{
    zkl_lease_written(&lease, lease.provable);
    return lease.deadline;
}

START_TEST(one_sync_and_a_write_prove_nothing)
{
    zkl_lease_synced(&lease, 3000, 3010);
    ck_assert_int_eq(deadline_after_a_write(), 5940);
}

START_TEST(the_second_sync_must_be_sent_a_third_of_a_lease_after_the_first_reply)
{
    zkl_lease_synced(&lease, 1000, 1500);
    zkl_lease_synced(&lease, 3499, 4000);
    ck_assert_int_eq(deadline_after_a_write(), 5940);
    zkl_lease_synced(&lease, 4000, 4010);
    ck_assert_int_eq(deadline_after_a_write(), 6940);
}

START_TEST(only_a_write_sent_after_the_second_reply_counts)
{
    zkl_lease_synced(&lease, 1000, 1010);
    int64_t too_early = lease.provable;
    zkl_lease_synced(&lease, 3010, 3020);
    zkl_lease_written(&lease, too_early);
    ck_assert_int_eq(lease.deadline, 5940);
    ck_assert_int_eq(deadline_after_a_write(), 6940);
}

START_TEST(a_burst_of_reconnects_does_not_stop_renewal)
{
    for (int64_t time = 1000; time <= 3000; time += 10)
        zkl_lease_synced(&lease, time, time);
    ck_assert_int_eq(deadline_after_a_write(), 6940);
}

START_TEST(a_shorter_lease_from_another_server_counts_at_once_and_a_longer_never)
{
    zkl_lease_shorten(&lease, 9000);
    ck_assert_int_eq(lease.deadline, 5940);
    zkl_lease_shorten(&lease, 3000);
    ck_assert_int_le(lease.deadline, 2970);
}

TCase *lease_case(void)
{
    TCase *tests = tcase_create("lease");
    tcase_add_checked_fixture(tests, start, NULL);
    tcase_add_test(tests, one_sync_and_a_write_prove_nothing);
    tcase_add_test(tests, the_second_sync_must_be_sent_a_third_of_a_lease_after_the_first_reply);
    tcase_add_test(tests, only_a_write_sent_after_the_second_reply_counts);
    tcase_add_test(tests, a_burst_of_reconnects_does_not_stop_renewal);
    tcase_add_test(tests, a_shorter_lease_from_another_server_counts_at_once_and_a_longer_never);
    return tests;
}
