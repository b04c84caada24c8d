/* zklock: flock(1) for a cluster, and the operator's view. This file lists the subcommands. */
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <unistd.h>

#include "zklock/cli.h"

#define QUERY (FOR_ALL | FOR_CLIENT | FOR_QUERY)

const struct subcommand subcommands[] = {
    {"run", "NAME -- COMMAND...", 1, 1, FOR_ALL | FOR_CLIENT | FOR_RUN, run_main,
     "run a command under a lock",
     "Waits for the lock NAME, then runs COMMAND, without a shell, with ZKLOCK_TOKEN\n"
     "and ZKLOCK_NAME set. The command and all that it started are dead before the\n"
     "lock passes on. Exits with the command's status, or 75 when busy or timed out,\n"
     "69 when the store is unreachable, 76 when the lock was lost.\n"},
    {"status", "NAME", 1, 1, QUERY, status_main, "show who holds a lock and who waits",
     "Shows the holders and waiters of the lock NAME, in the order of its queue.\n"},
    {"list", "[PREFIX]", 0, 1, QUERY | FOR_LIST, list_main, "list the locks in use",
     "Lists the locks that are held or waited for, and whose names start with PREFIX.\n"},
    {"watch", "NAME", 1, 1, QUERY, watch_main, "show a lock's queue whenever it changes",
     "Shows the queue of the lock NAME now and after each change, until interrupted.\n"},
    {"leader", "NAME", 1, 1, QUERY | FOR_LEADER, leader_main, "show who leads an election",
     "Shows who leads the election NAME. Exits with 1 if nobody does.\n"},
    {"evict", "NAME [TOKEN|ID]", 1, 2, QUERY, evict_main, "take a lock from its holder",
     "Removes the holder of the lock NAME, or the entry with that token or id. The\n"
     "next in line is granted at once, possibly before the holder has stopped.\n"},
    {"stock", "get|set|take|give NAME [COUNT]", 2, 3, QUERY, stock_main, "read or change a stock",
     "Reads or changes the stock NAME, and prints how many are left. take and give\n"
     "move 1 unless told. take gets all or nothing, and exits with 1 when sold out.\n"},
    {"doctor", "", 0, 0, QUERY, doctor_main, "check the store and say what to change",
     "Checks the URL, the connection, the lease, the right to read and to lock, and\n"
     "the store's settings. It briefly takes a lock of its own.\n"},
    {"init", "", 0, 0, QUERY, init_main, "prepare a store",
     "Creates the store's root, tables or keys. On Redis and SQL it also declares that\n"
     "no lock from before a restart or failover is still held: be sure of that first.\n"},
    {"schema", "[STORE]", 0, 1, FOR_ALL, schema_main, "print the SQL that creates the tables",
     "Prints the SQL that creates the tables of STORE (postgresql, mysql or sqlite),\n"
     "or of the store in the URL. It does not connect.\n"},
    {0},
};

/* Were stderr closed, a connection could get its number, and our messages with it. The fillers
 * close on exec, so a command finds its descriptors as we did. */
static void fill_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDONLY | O_CLOEXEC);
}

int main(int argc, char **argv)
{
    fill_closed_streams();
    setlocale(LC_CTYPE, "");
    program_invocation_short_name = "zklock";

    struct args args;
    args_parse(&args, argc, argv);
    int code = args.subcommand->main(&args);
    flush_output();
    return code;
}
