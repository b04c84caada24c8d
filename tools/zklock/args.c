/* Reads the command line. Options may come before or after the subcommand and its operands. */
#include <ctype.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "common/must.h"
#include "common/parse.h"
#include "zklock/options.h"

#define OPERAND 1      /* what getopt_long returns for a word that is no option */
#define FIRST_LONG 256 /* it returns this plus the spec's index for a long option */

/* The options of some groups, as getopt_long wants them. */
struct syntax {
    char letters[2 * OPTIONS_MAX + 3];
    struct option names[OPTIONS_MAX];
};

void usage_error(const struct args *args, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *problem = must(zkl_vformat(format, arguments));
    va_end(arguments);
    say("%s", problem);
    free(problem);

    const struct subcommand *subcommand = args->subcommand;
    fprintf(stderr, "Try 'zklock %s%s--help'.\n", subcommand ? subcommand->name : "",
            subcommand ? " " : "");
    exit(EX_USAGE);
}

static _Noreturn void exit_after_printing(void)
{
    flush_output();
    exit(EX_OK);
}

static struct syntax syntax_of(unsigned groups)
{
    struct syntax syntax = {.letters = "-:"};
    char *letter = strchr(syntax.letters, '\0');
    struct option *name = syntax.names;
    for (const struct option_spec *spec = option_specs; spec->name; spec++) {
        if (!(spec->groups & groups))
            continue;
        *name++ = (struct option){spec->name, spec->value ? required_argument : no_argument, NULL,
                                  FIRST_LONG + (int)(spec - option_specs)};
        if (spec->letter)
            *letter++ = spec->letter;
        if (spec->letter && spec->value)
            *letter++ = ':';
    }
    return syntax;
}

static const struct option_spec *spec_of(int found, unsigned groups)
{
    for (const struct option_spec *spec = option_specs; spec->name; spec++)
        if (spec->groups & groups &&
            (found == spec->letter || found == FIRST_LONG + (spec - option_specs)))
            return spec;
    return NULL;
}

static void take_option(struct args *args, const struct option_spec *spec)
{
    void *field = (char *)args + spec->field;
    char name[32];
    snprintf(name, sizeof name, "--%s", spec->name);
    switch (spec->kind) {
    case OPTION_ON:
    case OPTION_OFF:
        *(bool *)field = spec->kind == OPTION_ON;
        break;
    case OPTION_ZERO:
        *(int *)field = 0;
        break;
    case OPTION_TEXT:
        *(const char **)field = optarg;
        break;
    case OPTION_DURATION:
        *(int *)field = parse_duration_ms(name, optarg);
        if (*(int *)field < spec->min)
            usage_error(args, "%s must be more than 0", name);
        break;
    case OPTION_NUMBER:
        *(int *)field = (int)parse_number(name, optarg, spec->min, spec->max);
        break;
    case OPTION_HELP:
        help_print(args->subcommand);
        exit_after_printing();
    case OPTION_VERSION:
        puts("zklock " PACKAGE_VERSION);
        exit_after_printing();
    }
}

/* What follows an '=' is never repeated, since it may hold a password. */
static _Noreturn void reject_option(const struct args *args, int found, const char *word)
{
    int length = (int)strcspn(word, "=");
    if (found == ':')
        usage_error(args, "%.*s needs a value", length, word);
    if (optopt >= FIRST_LONG)
        usage_error(args, "%.*s takes no value", length, word);
    if (optopt == 0)
        usage_error(args, "unknown or ambiguous option %.*s", length, word);
    if (optopt == 'c' && args->subcommand && args->subcommand->groups & FOR_RUN)
        usage_error(args, "there is no -c: for a shell, write NAME -- sh -c 'COMMAND'");
    if (isdigit((unsigned char)optopt))
        usage_error(args, "a number cannot be negative");
    usage_error(args, "unknown option -%c", optopt);
}

/* No name has an empty level, so this can only be a URL, which must not be repeated either. */
static void reject_url(const struct args *args, const char *word)
{
    if (strstr(word, "://"))
        usage_error(args, "give the store's URL with --url, or in $ZKLOCK_URL");
}

static const struct subcommand *find_subcommand(const struct args *args, const char *word)
{
    for (const struct subcommand *each = subcommands; each->name; each++)
        if (strcmp(each->name, word) == 0)
            return each;
    reject_url(args, word);
    usage_error(args, "unknown subcommand '%s'", word);
}

/* The subcommand is the first operand. Which options take values is the same for all of them. */
static void take_subcommand(struct args *args, int argc, char **argv)
{
    struct syntax syntax = syntax_of(~0U);
    for (int found; (found = getopt_long(argc, argv, syntax.letters, syntax.names, NULL)) != -1;) {
        if (found != OPERAND)
            continue;
        if (strcmp(optarg, "help") == 0) {
            help_print(argv[optind] ? find_subcommand(args, argv[optind]) : NULL);
            exit_after_printing();
        }
        args->subcommand = find_subcommand(args, optarg);
        return;
    }
}

static void take_operand(struct args *args, const char *word)
{
    const struct subcommand *subcommand = args->subcommand;
    if (subcommand->groups & FOR_CLIENT)
        reject_url(args, word);
    if (args->operand_count == subcommand->max_operands)
        usage_error(args, "too many operands: write zklock %s %s", subcommand->name,
                    subcommand->operands);
    args->operands[args->operand_count++] = word;
}

/* As with flock, the "--" may be left out. One further on, though, suggests a second name. */
static void take_bare_command(struct args *args, char **words)
{
    for (char **word = words; *word; word++)
        if (strcmp(*word, "--") == 0)
            usage_error(args, "run takes one NAME, then --, then the command");
    args->command = words;
}

static void take_words(struct args *args, int argc, char **argv)
{
    unsigned groups = args->subcommand ? args->subcommand->groups : ~0U;
    struct syntax syntax = syntax_of(groups);
    bool past_subcommand = false;
    optind = 0;
    for (int found; (found = getopt_long(argc, argv, syntax.letters, syntax.names, NULL)) != -1;) {
        const struct option_spec *spec = spec_of(found, groups);
        if (spec) {
            take_option(args, spec);
        } else if (found != OPERAND) {
            reject_option(args, found, argv[optind - 1]);
        } else if (!past_subcommand || !args->subcommand) {
            past_subcommand = true;
        } else if (groups & FOR_RUN && args->operand_count == 1) {
            take_bare_command(args, argv + optind - 1);
            return;
        } else {
            take_operand(args, optarg);
        }
    }
    if (!args->subcommand)
        usage_error(args, "a subcommand is missing, such as run, status or list");
    if (groups & FOR_RUN)
        args->command = argv + optind;
    else
        for (int i = optind; i < argc; i++)
            take_operand(args, argv[i]);
}

void args_parse(struct args *args, int argc, char **argv)
{
    *args = (struct args){.timeout_ms = UNSET,
                          .connect_timeout_ms = UNSET,
                          .kill_after_ms = UNSET,
                          .busy_exit_code = EXIT_BUSY};
    take_subcommand(args, argc, argv);
    take_words(args, argc, argv);

    const struct subcommand *subcommand = args->subcommand;
    if (args->operand_count < subcommand->min_operands || (args->command && !*args->command))
        usage_error(args, "something is missing: write zklock %s %s", subcommand->name,
                    subcommand->operands);
    if (subcommand->groups & FOR_QUERY && args->timeout_ms == UNSET)
        args->timeout_ms = DEFAULT_PATIENCE_MS;
}
