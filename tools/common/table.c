/* Tables with aligned columns. */
#include "common/table.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "common/must.h"
#include "common/text.h"

#define GAP 2

struct cell {
    STAILQ_ENTRY(cell) link;
    size_t column;
    char *text;
};

struct table {
    STAILQ_HEAD(, cell) cells;
    const char *alignment;
    size_t columns;
    size_t filled;
    size_t widths[];
};

struct table *table_new(const char *alignment)
{
    size_t columns = strlen(alignment);
    struct table *table = must(calloc(1, sizeof *table + columns * sizeof(size_t)));
    STAILQ_INIT(&table->cells);
    table->alignment = alignment;
    table->columns = columns;
    return table;
}

void table_cell(struct table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *raw = must(zkl_vformat(format, arguments));
    va_end(arguments);

    struct cell *cell = must(malloc(sizeof *cell));
    cell->text = text_printable(raw);
    cell->column = table->filled++ % table->columns;
    STAILQ_INSERT_TAIL(&table->cells, cell, link);
    free(raw);

    size_t width = text_columns(cell->text);
    if (width > table->widths[cell->column])
        table->widths[cell->column] = width;
}

void table_row(struct table *table, const char *const *cells)
{
    for (size_t i = 0; i < table->columns; i++)
        table_cell(table, "%s", cells[i]);
}

/* Spaces are owed until some text follows them, so that no line ends in blanks. */
static void print_cell(const struct table *table, const struct cell *cell, size_t *owed, FILE *out)
{
    size_t padding = table->widths[cell->column] - text_columns(cell->text);
    size_t before = table->alignment[cell->column] == 'r' ? padding : 0;
    *owed += before;
    if (*cell->text) {
        fprintf(out, "%*s%s", (int)*owed, "", cell->text);
        *owed = 0;
    }
    *owed += padding - before + GAP;
    if (cell->column + 1 == table->columns) {
        fputc('\n', out);
        *owed = 0;
    }
}

void table_finish(struct table *table, FILE *out)
{
    size_t owed = 0;
    for (struct cell *cell; (cell = STAILQ_FIRST(&table->cells));) {
        print_cell(table, cell, &owed, out);
        STAILQ_REMOVE_HEAD(&table->cells, link);
        free(cell->text);
        free(cell);
    }
    free(table);
}
