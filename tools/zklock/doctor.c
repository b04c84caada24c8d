/* zklock doctor: checks the store, and says what to change. */
#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "common/must.h"
#include "common/table.h"
#include "common/text.h"
#include "util/target.h"
#include "zklock/cli.h"
#include "zklock/json.h"
#include "zklock/run/clock.h"
#include "zklock/run/descendants.h"

#define SHORT_LEASE_MS 4000
#define SKEW_MS 2000

enum verdict { GOOD, WARNING, FAILURE };

static const char *const verdict_names[] = {"ok", "warning", "failed"};

struct doctor {
    const struct args *args;
    struct zkl_target target;
    zklock_client *client;
    char probe[48];      /* the name of a lock that nobody else uses */
    struct table *table; /* the findings are here, */
    json_t *checks;      /* or with --json here */
    int code;            /* of the first failure */
};

__attribute__((format(printf, 4, 5))) static void
find(struct doctor *doctor, const char *check, enum verdict verdict, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *detail = must(zkl_vformat(format, arguments));
    va_end(arguments);

    if (doctor->checks) {
        json_t *finding = json_pack("{ssss}", "check", check, "result", verdict_names[verdict]);
        put_text(finding, "detail", detail);
        append(doctor->checks, finding);
    } else {
        table_row(doctor->table, (const char *[]){verdict_names[verdict], check, detail});
    }
    free(detail);
}

static void fail_with(struct doctor *doctor, int code)
{
    if (doctor->code == EX_OK)
        doctor->code = code;
}

/* Records a failed call. The library's message has the remedy. */
static bool passed(struct doctor *doctor, const char *check, zklock_status status)
{
    if (status != ZKLOCK_OK) {
        find(doctor, check, FAILURE, "%s", zklock_last_error());
        fail_with(doctor, exit_code(status));
    }
    return status == ZKLOCK_OK;
}

static bool is_zookeeper(const struct doctor *doctor)
{
    return strcmp(doctor->target.store, ZKL_ZOOKEEPER) == 0;
}

static bool has_password(const char *url)
{
    const char *slashes = strstr(url, "://");
    const char *user = slashes ? slashes + strlen("://") : url;
    size_t length = strcspn(user, "@/");
    return (user[length] == '@' && memchr(user, ':', length)) || strstr(url, "password=");
}

static bool check_url(struct doctor *doctor)
{
    if (!passed(doctor, "url", client_try_open(doctor->args, &doctor->client)))
        return false;
    char message[ZKL_MESSAGE_SIZE];
    if (zkl_target_parse(client_url(doctor->args), &doctor->target, message) != ZKLOCK_OK)
        errx(EX_OSERR, "%s", message);
    find(doctor, "url", GOOD, "understood, from %s", doctor->args->url ? "--url" : "$ZKLOCK_URL");
    if (is_zookeeper(doctor) && !strchr(doctor->target.url, ','))
        find(doctor, "servers", WARNING,
             "the URL names one host: unless that resolves to all the servers, list them all, so "
             "that locks outlive one of them");
    return true;
}

static void check_credentials(struct doctor *doctor)
{
    const struct args *args = doctor->args;
    const char *path = client_password_file(args);
    struct stat file;
    if (args->url && has_password(args->url))
        find(doctor, "password", WARNING,
             "other users can see --url: move the password to --password-file or $ZKLOCK_PASSWORD");
    if (path && stat(path, &file) == 0 && file.st_mode & S_IROTH)
        find(doctor, "password", WARNING, "every user can read %s: chmod o-r it", path);
    if (is_zookeeper(doctor) && !client_user(args) && !args->acl &&
        !strchr(doctor->target.url, '@'))
        find(doctor, "acl", WARNING,
             "without credentials, whoever reaches the servers can delete a lock: give --user and "
             "a password");
}

static bool check_connection(struct doctor *doctor)
{
    int64_t started_ms = now_ms();
    int timeout_ms = doctor->args->timeout_ms > 0 ? doctor->args->timeout_ms : DEFAULT_PATIENCE_MS;
    if (!passed(doctor, "connection", zklock_ready(doctor->client, timeout_ms)))
        return false;
    find(doctor, "connection", GOOD, "connected in %s", text_duration(now_ms() - started_ms).text);
    return true;
}

static void check_lease(struct doctor *doctor)
{
    int asked_ms = doctor->args->lease_ms > 0 ? doctor->args->lease_ms : doctor->target.lease_ms;
    int lease_ms = client_stats(doctor->client).lease_ms;
    struct duration_text lease = text_duration(lease_ms);
    struct duration_text outage = text_duration(lease_ms / 3);
    if (lease_ms != asked_ms)
        find(doctor, "lease", WARNING, "asked for %s, but the store grants %s: ask for that%s",
             text_duration(asked_ms).text, lease.text,
             !is_zookeeper(doctor) ? ""
             : lease_ms < asked_ms ? ", or raise maxSessionTimeout on the servers"
                                   : ", or lower minSessionTimeout on the servers");
    else if (lease_ms < SHORT_LEASE_MS)
        find(doctor, "lease", WARNING, "%s: a pause of over %s can cost a lock, so raise lease_ms",
             lease.text, outage.text);
    else
        find(doctor, "lease", GOOD, "%s: holders ride out an outage of %s", lease.text,
             outage.text);
}

/* Our own fresh entry shows the store's time, and that we may read queues. */
static void check_reading(struct doctor *doctor, int64_t asked_unix_ms)
{
    int64_t granted_unix_ms = zkl_unix_ms();
    zklock_queue *queue = NULL;
    if (!passed(doctor, "read",
                zklock_inspect(doctor->client, doctor->probe, doctor->args->timeout_ms, &queue)))
        return;
    find(doctor, "read", GOOD, "queues can be inspected");

    int64_t store_ms = queue->count > 0 ? queue->entries[0]->since_ms : asked_unix_ms;
    if (store_ms < asked_unix_ms - SKEW_MS || store_ms > granted_unix_ms + SKEW_MS)
        find(doctor, "clock", WARNING,
             "the store's clock is %s %s this host's, so the ages shown are off: run NTP on both",
             text_duration(imaxabs(store_ms - asked_unix_ms)).text,
             store_ms < asked_unix_ms ? "behind" : "ahead of");
    zklock_free(queue);
}

/* It only reads, since a value is never deleted. A store that is unfit for values still keeps
 * locks, so that is no failure. */
static void check_values(struct doctor *doctor)
{
    int64_t left = 0;
    if (zklock_stock_get(doctor->client, doctor->probe, doctor->args->timeout_ms, &left) ==
        ZKLOCK_OK)
        find(doctor, "values", GOOD, "values and stock can be read");
    else
        find(doctor, "values", WARNING, "values and stock will not work: %s", zklock_last_error());
}

static void check_locking(struct doctor *doctor)
{
    int64_t asked_unix_ms = zkl_unix_ms();
    int64_t started_ms = now_ms();
    zklock_claim *claim = NULL;
    zklock_status status = zklock_acquire(doctor->client, doctor->probe, NULL, 0, &claim);
    if (status == ZKLOCK_BUSY) {
        find(doctor, "lock", FAILURE,
             "the store withholds grants. After a restart, flush or failover it waits up to 55s, "
             "until every earlier lease has run out. Wait, or run zklock init if you are sure that "
             "no earlier holder is still at work");
        fail_with(doctor, EXIT_BUSY);
    } else if (passed(doctor, "lock", status)) {
        find(doctor, "lock", GOOD, "granted in %s", text_duration(now_ms() - started_ms).text);
    }
    check_reading(doctor, asked_unix_ms);
    if (claim && passed(doctor, "release", zklock_release(claim, DEFAULT_PATIENCE_MS)))
        find(doctor, "release", GOOD, "confirmed by the store");
}

static void examine(struct doctor *doctor)
{
    if (!descendants_visible())
        find(doctor, "run", WARNING, DESCENDANTS_HIDDEN);
    if (!check_url(doctor))
        return;
    check_credentials(doctor);
    if (check_connection(doctor)) {
        check_lease(doctor);
        check_locking(doctor);
        check_values(doctor);
    }
    client_close(doctor->client);
    free(doctor->target.url);
}

int doctor_main(const struct args *args)
{
    struct doctor doctor = {.args = args};
    uint64_t id = 0;
    if (getrandom(&id, sizeof id, 0) < 0)
        err(EX_OSERR, "cannot get random bytes");
    snprintf(doctor.probe, sizeof doctor.probe, "zklock-doctor-%" PRIx64, id);
    if (args->json)
        doctor.checks = json_array();
    else
        doctor.table = table_new("lll");

    examine(&doctor);
    if (args->json)
        print_json(json_pack("{sbso}", "ok", doctor.code == EX_OK, "checks", doctor.checks));
    else
        table_finish(doctor.table, stdout);
    return doctor.code;
}
