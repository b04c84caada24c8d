/* Tables with aligned columns. */
#ifndef TOOLS_TABLE_H
#define TOOLS_TABLE_H

#include <stdio.h>

struct table;

/* Starts a table. alignment has an 'l' or an 'r' for each column, and must outlast the table. */
struct table *table_new(const char *alignment);

/* Fills the next cell, row by row. The text is made printable, so it may be anyone's. */
__attribute__((format(printf, 2, 3))) void table_cell(struct table *table, const char *format, ...);

/* Fills a whole row, such as the headings, from one string for each column. */
void table_row(struct table *table, const char *const *cells);

/* Prints the table and frees it. */
void table_finish(struct table *table, FILE *out);

#endif
