/* The SQL store: one driver, and what it asks of a dialect.
 *
 * The driver builds a script of statements, which a dialect sends in one message. A server has the
 * whole of a transaction before it starts, so a client that freezes or is cut off holds no row. */
#ifndef ZKL_SQL_H
#define ZKL_SQL_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "store/fallback/fallback.h"
#include "store/sql/statements.h"

enum { SQL_VALUES_MAX = 6, SQL_STEPS_MAX = 2 * ZKL_BATCH_MAX + 4, SQL_SERVER_SIZE = 128 };

/* Bytes, or a number if there are none. Nothing else is ever put into a statement. */
struct sql_value {
    const void *bytes;
    size_t size;
    int64_t number;
};

/* One statement of a script, and what came of it. */
struct sql_step {
    enum sql_statement statement;
    struct sql_value values[SQL_VALUES_MAX];
    size_t count;
    int64_t changed; /* rows that a write matched */
    size_t rows;
    size_t offset; /* of its first cell among the script's results */
};

/* A request's part of a script. */
struct sql_job {
    const struct zkl_request *request;
    const struct sql_step *step;
    const struct sql_step *drawn; /* an append's rank */
};

/* The first member of a dialect's state. */
struct sql {
    struct zkl_link link;
    const struct sql_dialect *dialect;
    bool pooled;  /* set by connect: each script may run on another connection, or server */
    bool missing; /* set by execute when it fails for want of a table */

    struct sql_step steps[SQL_STEPS_MAX];
    size_t count;
    struct sql_job jobs[ZKL_BATCH_MAX];
    char last_name[ZKLOCK_NAME_MAX]; /* a value of the script's one ZKL_NAMES */
    bool sent;          /* send has taken the script, and execute is to see it through */
    size_t answering;   /* the step that the next answer is for, */
    const char *answer; /* and where that statement starts in its text; NULL for the first */
    FILE *sink;         /* where results go during execute */
    char *results;
    size_t results_size;

    int64_t session;
    int64_t last_session;         /* the last that was opened, or 0 */
    char server[SQL_SERVER_SIZE]; /* who answered at connect; empty until then */
    bool acquainted;              /* we have had a session in these tables */
    bool dropped;                 /* one of them has gone since, and no hold-off says so yet */
    bool values_in_doubt;
    int64_t grants_from_us; /* as stored when we connected */
    int64_t reaped_ns;
    int64_t rank_floor;              /* as of the last renewal */
    int64_t sweep_rank;              /* if not 0, idle names up to this rank are being dropped, */
    char swept[ZKLOCK_NAME_MAX + 1]; /* and this is how far that has come */
};

struct sql_dialect {
    const char *clock;    /* what $t stands for: Unix time in microseconds */
    const char *row_lock; /* what $l stands for */
    /* Those that statements.c lacks, and others to replace its own. "" leaves the step out. */
    const char *statements[SQL_STATEMENTS];

    enum zkl_link_result (*connect)(struct sql *sql);
    /* Only with link.replies: begins execute without waiting, and tells whether all is sent. */
    bool (*send)(struct sql *sql);
    /* Runs the steps in order and stops at an error. Each read sees all that is committed. */
    enum zkl_link_result (*execute)(struct sql *sql);
    enum zkl_link_result (*receive)(struct sql *sql); /* see struct zkl_driver */
    void (*disconnect)(struct sql *sql);
    void (*free)(struct sql *sql);
};

/* == For dialects == */

/* As zkl_fallback_open(). */
zklock_status sql_open(struct sql *sql, const struct zkl_store_config *config,
                       struct zkl_host *host, struct zkl_store **store,
                       char message[ZKL_MESSAGE_SIZE]);

const char *sql_text_of(const struct sql *sql, enum sql_statement statement);

/* Writes a step's statement. Without write_value, $1 and the like stay as they are. */
void sql_write(const struct sql *sql, const struct sql_step *step, FILE *out,
               void (*write_value)(const struct sql_value *value, FILE *out));

/* Writes a number, or bytes in hex between `before` and `after`. */
void sql_write_literal(const struct sql_value *value, const char *before, const char *after,
                       FILE *out);

/* Gives the step that the server's next answer belongs to: it answers once for each statement, and
 * a step may have several. */
struct sql_step *sql_answered_step(struct sql *sql);

/* Record a result: each row, and then its cells. Numbers are given in decimal. */
void sql_put_row(struct sql *sql, struct sql_step *step);
void sql_put_cell(struct sql *sql, const void *bytes, size_t size);

/* Gives what write writes, to be freed, or NULL if there is no memory. */
char *sql_capture(void (*write)(void *data, FILE *out), void *data);

enum zkl_link_result sql_no_memory(struct sql *sql);

/* == For the driver == */

static inline struct sql_value sql_number(int64_t number)
{
    return (struct sql_value){.number = number};
}

static inline struct sql_value sql_bytes(const void *bytes, size_t size)
{
    return (struct sql_value){.bytes = size ? bytes : "", .size = size};
}

static inline struct sql_value sql_string(const char *string)
{
    return sql_bytes(string, strlen(string));
}

/* An entry's key is its rank in decimal. No entry has rank 0. */
static inline int64_t sql_rank_of(const char *key)
{
    char *end = NULL;
    int64_t rank = strtoll(key, &end, 10);
    return *end ? 0 : rank;
}

/* Adds a step to the next script. Its values must last until that has run. */
#define SQL_ADD(sql, statement, ...)                                                               \
    sql_add(sql, statement, (const struct sql_value[]){__VA_ARGS__},                               \
            sizeof((const struct sql_value[]){__VA_ARGS__}) / sizeof(struct sql_value))
struct sql_step *sql_add(struct sql *sql, enum sql_statement statement,
                         const struct sql_value *values, size_t count);
struct sql_step *sql_add_plain(struct sql *sql, enum sql_statement statement);

/* Runs the script. Its steps and results can be read until the next script is begun. */
enum zkl_link_result sql_execute(struct sql *sql);

/* Reads a step's cells, row after row. Bytes end in an extra NUL; size may be NULL. */
struct sql_cursor {
    const char *next;
};
struct sql_cursor sql_cells(const struct sql *sql, const struct sql_step *step);
const char *sql_next_bytes(struct sql_cursor *cursor, size_t *size);
int64_t sql_next_number(struct sql_cursor *cursor);

/* session.c */
enum zkl_link_result sql_connect(struct sql *sql);
enum zkl_link_result sql_renew(struct sql *sql);
/* Passes on the result of a run or a check, after seeing to any table that it found missing. */
enum zkl_link_result sql_after(struct sql *sql, enum zkl_link_result result);
void sql_end(struct sql *sql);

/* upkeep.c */
enum zkl_link_result sql_reap(struct sql *sql);
enum zkl_link_result sql_raise_floor(struct sql *sql, int64_t now_us);
enum zkl_link_result sql_sweep(struct sql *sql);
/* Gives the last name, in byte order, that starts with prefix. */
struct sql_value sql_last_name(char name[ZKLOCK_NAME_MAX], const char *prefix);

/* requests.c */
bool sql_start(struct sql *sql, struct zkl_request *const *requests, size_t count);
enum zkl_link_result sql_run(struct sql *sql, struct zkl_request *const *requests, size_t count);

/* checks.c */
enum zkl_link_result sql_check(struct sql *sql, struct zkl_watched *entries, size_t count);
enum zkl_link_result sql_count(struct sql *sql, int64_t *count);
enum zkl_link_result sql_call_roll(struct sql *sql);

#endif
