/* A store and its workers, with every way to hurt them. */
#ifndef FAULTS_RIG_H
#define FAULTS_RIG_H

#include "faults/worker.h"
#include "support/ensemble.h"

struct rig {
    struct ensemble *ensemble; /* NULL unless the store is ZooKeeper */
    struct server *servers[MEMBERS];
    int server_count;
    struct proxy *doors[WORKERS][MEMBERS]; /* each worker's own way to each server */
    int door_count;                        /* for each worker */
    struct worker workers[WORKERS];
    pid_t pids[WORKERS]; /* 0 while a worker is dead */
    int leader;
    int64_t store_died_ms; /* 0 unless the one server is down */
    unsigned seed;
};

/* Starts the servers. The workers start with the first rig_mend(), as children of its caller. */
void rig_start(struct rig *rig, enum server_kind kind, struct arena *arena, unsigned seed);

/* Gives a random number below bound. */
int rig_draw(struct rig *rig, int bound);

/* Inflicts one fault, which lasts until rig_mend(), and gives its name and its victim's index. */
const char *rig_hurt(struct rig *rig);

/* Ends every fault. */
void rig_mend(struct rig *rig);

/* Kills the workers, and fails if one had ended by itself. */
void rig_kill_workers(struct rig *rig);

#endif
