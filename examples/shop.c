/* A shop whose tills, each a process, sell one stock to the last item and no further.
 *
 *     ZKLOCK_URL=zk://localhost:2181 ./shop
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zklock.h>

#define STOCK "shop/teapots"

enum { TEAPOTS = 100, TILLS = 4, TIMEOUT_MS = 30000 };

/* Each process opens its own client: one that is inherited through fork() holds nothing. */
static zklock_client *open_client(void)
{
    zklock_client *client = NULL;
    if (zklock_open(NULL, NULL, &client) != ZKLOCK_OK)
        errx(1, "%s", zklock_last_error());
    return client;
}

static void restock(void)
{
    zklock_client *client = open_client();
    if (zklock_stock_set(client, STOCK, TEAPOTS, TIMEOUT_MS) != ZKLOCK_OK)
        errx(1, "%s", zklock_last_error());
    zklock_close(client, TIMEOUT_MS);
}

/* Every fifth card is declined, and that teapot goes back on the shelf. */
static int charge_card(void *data)
{
    int *customers = data;
    return ++*customers % 5 == 0;
}

static void sell(void)
{
    zklock_client *client = open_client();
    int customers = 0, sold = 0, declined = 0;
    zklock_status status = ZKLOCK_OK;
    while ((status = zklock_stock_spend(client, STOCK, 1, TIMEOUT_MS, charge_card, &customers,
                                        &declined)) == ZKLOCK_OK)
        sold += !declined;
    if (status != ZKLOCK_SOLD_OUT)
        errx(1, "%s", zklock_last_error());
    printf("till %d sold %d\n", (int)getpid(), sold);
    zklock_close(client, TIMEOUT_MS);
}

static void run_in_processes(int count, void (*job)(void))
{
    for (int i = 0; i < count; i++) {
        pid_t child = fork();
        if (child < 0)
            err(1, "fork");
        if (child == 0) {
            job();
            exit(0);
        }
    }
    for (int status = 0; wait(&status) > 0;)
        if (status != 0)
            exit(1);
}

int main(void)
{
    run_in_processes(1, restock);
    run_in_processes(TILLS, sell);
    return 0;
}
