/* Every option of zklock: its names, its help and where its value goes. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "zklock/cli.h"

#define OPTIONS_MAX 32

enum option_kind {
    OPTION_ON,
    OPTION_OFF,
    OPTION_ZERO,
    OPTION_TEXT,
    OPTION_DURATION,
    OPTION_NUMBER,
    OPTION_HELP,
    OPTION_VERSION
};

struct option_spec {
    unsigned groups;
    char letter;
    const char *name;
    const char *value; /* its name in the help; NULL if the option takes none */
    enum option_kind kind;
    size_t field;     /* an offset into struct args */
    const char *help; /* NULL for flock's other spellings */
    int min;
    int max;
};

/* Ends with an entry that has no name. */
extern const struct option_spec option_specs[OPTIONS_MAX];

/* Prints a subcommand's help, or with NULL the overview. */
void help_print(const struct subcommand *subcommand);

#endif
