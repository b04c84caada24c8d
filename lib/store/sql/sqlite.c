/* The SQLite dialect: a file in WAL mode, shared by the processes of one host. */
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <linux/magic.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "store/sql/sql.h"
#include "util/cleanup.h"
#include "util/clock.h"
#include "util/containers.h"

#define BUSY_STEP_NS (ZKL_MS / 10)
#define BUSY_MAX_NS (2 * ZKL_MS)
#define CHECKPOINT_NS (250 * ZKL_MS) /* how long a checkpoint waits for others */

enum { CHECKPOINT_FRAMES = 1000 };

struct client {
    struct sql sql;
    char *uri;
    sqlite3 *file; /* opened by the next script if NULL */
    sqlite3_stmt *prepared[SQL_STATEMENTS];
    int directory; /* carries our mark, or is -1 */
    int64_t patient_until_ns;
    int checkpoint_at;          /* frames in the log */
    struct client *prev, *next; /* among the open ones */
};

/* SQLite keeps one account of its locks per process. A child would inherit the account without the
 * locks, and corrupt the file when it opened it. So every file is closed across a fork. */
static const pthread_rwlock_t unlocked = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static pthread_rwlock_t no_fork = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static pthread_mutex_t list_mutex = PTHREAD_MUTEX_INITIALIZER; /* taken inside no_fork */
static struct client *open_clients;                            /* under list_mutex */

static struct client *client_of(struct sql *sql)
{
    return ZKL_CONTAINER_OF(sql, struct client, sql);
}

static void close_file(struct client *client)
{
    if (!client->file)
        return;
    for (int i = 0; i < SQL_STATEMENTS; i++)
        sqlite3_finalize(client->prepared[i]);
    memset(client->prepared, 0, sizeof client->prepared);
    sqlite3_close(client->file);
    client->file = NULL;
    pthread_mutex_lock(&list_mutex);
    DL_DELETE(open_clients, client);
    pthread_mutex_unlock(&list_mutex);
}

static void before_fork(void)
{
    pthread_rwlock_wrlock(&no_fork);
    while (open_clients)
        close_file(open_clients);
}

static void after_fork_in_parent(void)
{
    pthread_rwlock_unlock(&no_fork);
}

/* The lock's owner has another thread id here, and cannot unlock it. */
static void after_fork_in_child(void)
{
    no_fork = unlocked;
}

static void watch_for_forks(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

static enum zkl_link_result fail(struct client *client)
{
    struct zkl_link *link = &client->sql.link;
    const char *text = sqlite3_errmsg(client->file);
    zkl_link_broken(link, "SQLite: %s (%s)", text, client->uri + strlen("file:"));
    switch (sqlite3_errcode(client->file)) {
    case SQLITE_CANTOPEN:
    case SQLITE_PERM:
    case SQLITE_READONLY:
        return zkl_link_refuse(link, ZKLOCK_DENIED,
                               "%s: the directory must exist, and it and the file be writable",
                               link->message);
    case SQLITE_NOTADB:
    case SQLITE_CORRUPT:
        return zkl_link_refuse(link, ZKLOCK_UNSAFE, "%s: name another file", link->message);
    default:
        if (strstr(text, "no such table"))
            client->sql.missing = true;
        return ZKL_LINK_BROKEN;
    }
}

static int on_busy(void *data, int tries)
{
    struct client *client = data;
    int64_t until_ns = zkl_now_ns() + zkl_earlier((tries + 1) * BUSY_STEP_NS, BUSY_MAX_NS);
    return until_ns < client->patient_until_ns &&
           zkl_link_wait(&client->sql.link, -1, 0, until_ns) == 0;
}

/* SQLite's own checkpoints run beside writers, and up to 3.51.2 that can lose a commit. A full one
 * keeps writers out. If a reader holds it up, the next attempt is as many frames away. */
static int on_commit(void *data, sqlite3 *file, const char *database, int frames)
{
    struct client *client = data;
    if (frames < CHECKPOINT_FRAMES)
        client->checkpoint_at = CHECKPOINT_FRAMES;
    if (frames < client->checkpoint_at)
        return SQLITE_OK;
    client->checkpoint_at = frames + CHECKPOINT_FRAMES;
    client->patient_until_ns = zkl_now_ns() + CHECKPOINT_NS;
    sqlite3_wal_checkpoint_v2(file, database, SQLITE_CHECKPOINT_RESTART, NULL, NULL);
    client->patient_until_ns = ZKL_NEVER;
    return SQLITE_OK;
}

/* SQLite's own clock stops at milliseconds. */
static void read_clock(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count, (void)arguments;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    sqlite3_result_int64(context, (now.tv_sec * ZKL_SECOND + now.tv_nsec) / 1000);
}

/* A mark that outlasts the file's removal: a shared lock on one byte of its directory, chosen by
 * the file's name. zklock_mark(1) leaves ours, and zklock_mark(0) tells whether there is another's.
 */
static void mark(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    struct client *client = sqlite3_user_data(context);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", sqlite3_db_filename(client->file, "main"));
    unsigned hash = 0;
    HASH_VALUE(path, strlen(path), hash);
    if (client->directory < 0)
        client->directory = open(dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool leave = sqlite3_value_int(arguments[0]);
    struct flock lock = {.l_type = leave ? F_RDLCK : F_WRLCK, .l_start = hash / 2, .l_len = 1};
    bool done = fcntl(client->directory, leave ? F_OFD_SETLK : F_OFD_GETLK, &lock) == 0;
    sqlite3_result_int(context, done && lock.l_type != F_UNLCK);
}

static bool on_network(const char *path)
{
    static const unsigned long kinds[] = {NFS_SUPER_MAGIC,  SMB_SUPER_MAGIC,   CIFS_SUPER_MAGIC,
                                          SMB2_SUPER_MAGIC, CEPH_SUPER_MAGIC,  AFS_FS_MAGIC,
                                          V9FS_MAGIC,       OCFS2_SUPER_MAGIC, FUSE_SUPER_MAGIC};
    struct statfs system = {0};
    statfs(path, &system);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if ((uint32_t)system.f_type == kinds[i])
            return true;
    return false;
}

static enum zkl_link_result open_file(struct client *client)
{
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX |
                SQLITE_OPEN_PRIVATECACHE;
    int error = sqlite3_open_v2(client->uri, &client->file, flags, NULL);
    if (!client->file)
        return sql_no_memory(&client->sql);
    pthread_mutex_lock(&list_mutex);
    DL_APPEND(open_clients, client);
    pthread_mutex_unlock(&list_mutex);
    if (error)
        return fail(client);
    if (on_network(sqlite3_db_filename(client->file, "main")))
        return zkl_link_refuse(&client->sql.link, ZKLOCK_UNSAFE,
                               "SQLite cannot keep a lock on a network or FUSE filesystem: use a "
                               "local disk, or another store");
    client->patient_until_ns = ZKL_NEVER;
    client->checkpoint_at = CHECKPOINT_FRAMES;
    sqlite3_busy_handler(client->file, on_busy, client);
    sqlite3_wal_hook(client->file, on_commit, client);
    if (sqlite3_create_function(client->file, "zklock_now", 0, SQLITE_UTF8, NULL, read_clock, NULL,
                                NULL) ||
        sqlite3_create_function(client->file, "zklock_mark", 1, SQLITE_UTF8, client, mark, NULL,
                                NULL))
        return fail(client);
    /* The switch to WAL does not wait for others by itself. */
    int tries = 0;
    do
        error = sqlite3_exec(client->file, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL",
                             NULL, NULL, NULL);
    while (error == SQLITE_BUSY && on_busy(client, tries++));
    return error ? fail(client) : ZKL_LINK_OK;
}

static void write_current(void *data, FILE *out)
{
    const struct sql *sql = data;
    sql_write(sql, &sql->steps[sql->answering], out, NULL);
}

static enum zkl_link_result prepare(struct client *client, const struct sql_step *step)
{
    ZKL_AUTO_FREE char *text = sql_capture(write_current, &client->sql);
    if (!text)
        return sql_no_memory(&client->sql);
    int error = sqlite3_prepare_v3(client->file, text, -1, SQLITE_PREPARE_PERSISTENT,
                                   &client->prepared[step->statement], NULL);
    return error ? fail(client) : ZKL_LINK_OK;
}

/* To SQLite $2 is a name, whose number goes by where it first appears. */
static void bind(sqlite3_stmt *statement, const struct sql_step *step)
{
    for (int i = 1; i <= sqlite3_bind_parameter_count(statement); i++) {
        const struct sql_value *value =
            &step->values[sqlite3_bind_parameter_name(statement, i)[1] - '1'];
        if (value->bytes)
            sqlite3_bind_blob64(statement, i, value->bytes, value->size, SQLITE_STATIC);
        else
            sqlite3_bind_int64(statement, i, value->number);
    }
}

static enum zkl_link_result run_step(struct client *client, struct sql_step *step)
{
    if (step->statement == SQL_SCHEMA)
        return sqlite3_exec(client->file, sql_text_of(&client->sql, SQL_SCHEMA), NULL, NULL, NULL)
                   ? fail(client)
                   : ZKL_LINK_OK;
    enum zkl_link_result result =
        client->prepared[step->statement] ? ZKL_LINK_OK : prepare(client, step);
    if (result != ZKL_LINK_OK)
        return result;
    sqlite3_stmt *statement = client->prepared[step->statement];
    bind(statement, step);
    int outcome;
    while ((outcome = sqlite3_step(statement)) == SQLITE_ROW) {
        sql_put_row(&client->sql, step);
        for (int i = 0; i < sqlite3_column_count(statement); i++) {
            const void *bytes = sqlite3_column_blob(statement, i);
            if (!bytes && sqlite3_errcode(client->file) == SQLITE_NOMEM)
                return fail(client);
            sql_put_cell(&client->sql, bytes, (size_t)sqlite3_column_bytes(statement, i));
        }
    }
    step->changed = sqlite3_changes(client->file);
    result = outcome == SQLITE_DONE ? ZKL_LINK_OK : fail(client);
    sqlite3_reset(statement);
    return result;
}

static enum zkl_link_result run_script(struct client *client)
{
    struct sql *sql = &client->sql;
    enum zkl_link_result result = client->file ? ZKL_LINK_OK : open_file(client);
    for (; sql->answering < sql->count && result == ZKL_LINK_OK; sql->answering++)
        result = run_step(client, &sql->steps[sql->answering]);
    int moved = 0;
    if (result == ZKL_LINK_OK)
        sqlite3_file_control(client->file, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    return moved ? zkl_link_broken(&sql->link, "the file has been removed or replaced") : result;
}

static enum zkl_link_result execute(struct sql *sql)
{
    pthread_rwlock_rdlock(&no_fork);
    enum zkl_link_result result = run_script(client_of(sql));
    if (result != ZKL_LINK_OK)
        close_file(client_of(sql));
    pthread_rwlock_unlock(&no_fork);
    return result;
}

/* The first script opens the file, as does the next one after a fork. */
static enum zkl_link_result connect_file(struct sql *sql)
{
    (void)sql;
    return ZKL_LINK_OK;
}

static void disconnect(struct sql *sql)
{
    pthread_rwlock_rdlock(&no_fork);
    close_file(client_of(sql));
    pthread_rwlock_unlock(&no_fork);
}

static void free_client(struct sql *sql)
{
    struct client *client = client_of(sql);
    if (client->directory >= 0) {
        /* Closing is not enough, if a child has a copy. */
        fcntl(client->directory, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
        close(client->directory);
    }
    free(client->uri);
    free(client);
}

#define SCHEMA SQL_SCHEMA_IN("BEGIN IMMEDIATE", "BLOB", " WITHOUT ROWID")

static const struct sql_dialect dialect = {
    .clock = "zklock_now()",
    .row_lock = "", /* a writer has the whole file */
    .statements =
        {
            [SQL_SCHEMA] = SCHEMA,
            [SQL_SERVER] = "SELECT 'sqlite'",
            [SQL_HAZARDS] = ("SELECT 'SQLite cannot use WAL mode on this file: name another'"
                             " FROM pragma_journal_mode WHERE journal_mode <> 'wal'"),
            [SQL_ATTEND] = "SELECT zklock_mark(1)",
            [SQL_WITNESS] = "SELECT 1 WHERE zklock_mark(0)",
            [SQL_DRAW] = SQL_UPSERT_NAME("max"),
            [SQL_BEGIN] = "BEGIN IMMEDIATE",
            [SQL_ROLLBACK] = "", /* a failed script closes the file */
        },
    .connect = connect_file,
    .execute = execute,
    .disconnect = disconnect,
    .free = free_client,
};

/* A relative path is fixed now, since the process may change its directory. */
static void write_uri(void *data, FILE *out)
{
    const char *path = data;
    ZKL_AUTO_FREE char *directory = *path == '/' ? NULL : getcwd(NULL, 0);
    fputs("file:", out);
    for (const char *c = directory; c && *c; c++)
        fprintf(out, strchr("%?#", *c) ? "%%%02X" : "%c", *c);
    while (path[0] == '/' && path[1] == '/')
        path++;
    fprintf(out, "%s%s", directory ? "/" : "", path);
}

static zklock_status check_path(const struct zkl_store_config *config, const char *path,
                                char message[ZKL_MESSAGE_SIZE])
{
    if (config->user || config->password)
        return zkl_invalid(message, "SQLite has no users or passwords: use the file's permissions");
    if (strncmp(path, "//", 2) == 0 && path[2] != '/')
        return zkl_invalid(message, "an SQLite URL has no host: write sqlite:/absolute/path or "
                                    "sqlite:relative/path");
    if (strpbrk(path, "?#") || strstr(path, "%00"))
        return zkl_invalid(message, "an SQLite URL takes no parameter but lease_ms; in a path, "
                                    "write ? as %%3F and # as %%23");
    const char *name = path + strspn(path, "/");
    if (!*name || strcmp(name, ":memory:") == 0)
        return zkl_invalid(message, "SQLite needs a file to share, as in sqlite:/path/to/file");
    return ZKLOCK_OK;
}

static zklock_status open_store(const struct zkl_store_config *config, struct zkl_host *host,
                                struct zkl_store **store, char message[ZKL_MESSAGE_SIZE])
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_for_forks);
    const char *path = config->url + strlen("sqlite:");
    zklock_status status = check_path(config, path, message);
    if (status != ZKLOCK_OK)
        return status;
    char *uri = sql_capture(write_uri, (void *)path);
    struct client *client = uri ? calloc(1, sizeof *client) : NULL;
    if (!client) {
        free(uri);
        return zkl_no_memory(message);
    }
    client->sql.dialect = &dialect;
    client->uri = uri;
    client->directory = -1;
    return sql_open(&client->sql, config, host, store, message);
}

const struct zkl_store_type zklock_store_module = {ZKL_FALLBACK_CALLS, .schema = SCHEMA,
                                                   .open = open_store};
