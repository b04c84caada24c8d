/* zklock-bench: times a lock on a real store, and checks it as it runs. */
#include <err.h>
#include <locale.h>
#include <stdio.h>
#include <sysexits.h>

#include "report.h"
#include "run.h"

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    struct plan plan = plan_from_arguments(argc, argv);

    struct board *boards[RECIPE_COUNT];
    int count = 0;
    int status = EX_OK;
    bool go_on = true;
    for (enum recipe recipe = ZKLOCK; recipe < RECIPE_COUNT && go_on; recipe++) {
        if (!plan.recipes[recipe])
            continue;
        struct board *board = boards[count++] = board_new(&plan, recipe);
        go_on = run(board);
        if (board->violations)
            status = EX_VIOLATION;
    }
    report(boards, count);
    if (fflush(stdout) != 0)
        err(EX_IOERR, "cannot write the results");
    return status;
}
