/* Scripts: building one, writing it out as SQL, running it and reading its results. */
#include <inttypes.h>
#include <stdlib.h>

#include "store/sql/sql.h"

const char *sql_text_of(const struct sql *sql, enum sql_statement statement)
{
    const char *own = sql->dialect->statements[statement];
    return own ? own : sql_statements[statement];
}

struct sql_step *sql_add(struct sql *sql, enum sql_statement statement,
                         const struct sql_value *values, size_t count)
{
    static struct sql_step left_out; /* never written: it has no rows, and changes nothing */
    if (!*sql_text_of(sql, statement))
        return &left_out;
    struct sql_step *step = &sql->steps[sql->count++];
    *step = (struct sql_step){.statement = statement, .count = count};
    for (size_t i = 0; i < count; i++)
        step->values[i] = values[i];
    return step;
}

struct sql_step *sql_add_plain(struct sql *sql, enum sql_statement statement)
{
    return sql_add(sql, statement, NULL, 0);
}

void sql_write_literal(const struct sql_value *value, const char *before, const char *after,
                       FILE *out)
{
    static const char digits[] = "0123456789abcdef";
    const unsigned char *bytes = value->bytes;
    if (!bytes) {
        fprintf(out, "%" PRId64, value->number);
        return;
    }
    fputs(before, out);
    for (size_t i = 0; i < value->size; i++) {
        putc_unlocked(digits[bytes[i] >> 4], out);
        putc_unlocked(digits[bytes[i] & 15], out);
    }
    fputs(after, out);
}

void sql_write(const struct sql *sql, const struct sql_step *step, FILE *out,
               void (*write_value)(const struct sql_value *value, FILE *out))
{
    const char *text = sql_text_of(sql, step->statement);
    for (const char *mark; (mark = strchr(text, '$')); text = mark + 2) {
        fwrite(text, 1, (size_t)(mark - text), out);
        if (mark[1] == 't')
            fputs(sql->dialect->clock, out);
        else if (mark[1] == 'l')
            fputs(sql->dialect->row_lock, out);
        else if (write_value)
            write_value(&step->values[mark[1] - '1'], out);
        else
            fwrite(mark, 1, 2, out);
    }
    fputs(text, out);
}

struct sql_step *sql_answered_step(struct sql *sql)
{
    struct sql_step *step = &sql->steps[sql->answering];
    const char *end = strchr(sql->answer ? sql->answer : sql_text_of(sql, step->statement), ';');
    sql->answer = end && end[1 + strspn(end + 1, "\n")] ? end + 1 : NULL;
    if (!sql->answer && sql->answering + 1 < sql->count)
        sql->answering++;
    return step;
}

void sql_put_row(struct sql *sql, struct sql_step *step)
{
    if (step->rows++ == 0)
        step->offset = (size_t)ftell(sql->sink);
}

void sql_put_cell(struct sql *sql, const void *bytes, size_t size)
{
    fwrite(&size, sizeof size, 1, sql->sink);
    if (size)
        fwrite(bytes, 1, size, sql->sink);
    putc_unlocked('\0', sql->sink);
}

struct sql_cursor sql_cells(const struct sql *sql, const struct sql_step *step)
{
    return (struct sql_cursor){sql->results + step->offset};
}

const char *sql_next_bytes(struct sql_cursor *cursor, size_t *size)
{
    size_t length;
    memcpy(&length, cursor->next, sizeof length);
    const char *bytes = cursor->next + sizeof length;
    cursor->next = bytes + length + 1;
    if (size)
        *size = length;
    return bytes;
}

int64_t sql_next_number(struct sql_cursor *cursor)
{
    return strtoll(sql_next_bytes(cursor, NULL), NULL, 10);
}

/* Tells whether a stream in memory holds all that was written. */
static bool close_stream(FILE *stream)
{
    bool failed = ferror(stream);
    return fclose(stream) == 0 && !failed;
}

char *sql_capture(void (*write)(void *data, FILE *out), void *data)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    write(data, out);
    if (close_stream(out))
        return text;
    free(text);
    return NULL;
}

enum zkl_link_result sql_no_memory(struct sql *sql)
{
    return zkl_link_broken(&sql->link, "out of memory");
}

static enum zkl_link_result collect(struct sql *sql)
{
    char *results = NULL;
    sql->answering = 0;
    sql->answer = NULL;
    sql->sink = open_memstream(&results, &sql->results_size);
    if (!sql->sink)
        return sql_no_memory(sql);
    enum zkl_link_result result = sql->dialect->execute(sql);
    bool complete = close_stream(sql->sink) && results;
    free(sql->results); /* only now, since the script's values may have pointed into them */
    sql->results = results;
    return complete ? result : sql_no_memory(sql);
}

enum zkl_link_result sql_execute(struct sql *sql)
{
    /* A pooler can fail over behind a connection that stays up. */
    struct sql_step *guard = sql->pooled && *sql->server ? sql_add_plain(sql, SQL_SERVER) : NULL;
    enum zkl_link_result result = collect(sql);
    sql->count = 0;
    sql->sent = false;
    if (result != ZKL_LINK_OK || !guard)
        return result;
    struct sql_cursor cells = sql_cells(sql, guard);
    if (guard->rows && strcmp(sql_next_bytes(&cells, NULL), sql->server) == 0)
        return ZKL_LINK_OK;
    return zkl_link_broken(&sql->link, "the pooler has moved to another server");
}
