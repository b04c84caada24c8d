/* Reads and conditionally writes a name's value. Its version is the node's, plus 1. */
#include <stdlib.h>
#include <string.h>

#include "store/zookeeper/internal.h"

/* A reply, followed by its data. */
struct reading {
    struct zkl_reply reply;
    char data[];
};

static void on_value(int rc, const char *bytes, int size, const struct Stat *stat, const void *data)
{
    struct zk_job *job = zk_job_enter(data);
    if (!job)
        return;
    size_t length = size > 0 ? (size_t)size : 0;
    struct reading *reading = rc == ZOK ? malloc(sizeof *reading + length) : NULL;
    if (reading) {
        reading->reply = (struct zkl_reply){
            .data = reading->data, .size = length, .version = (int64_t)(uint32_t)stat->version + 1};
        memcpy(reading->data, length ? bytes : "", length);
    }
    job->state = reading;
    job->free_state = free;
    zk_job_leave(job, rc == ZOK && !reading ? ZSYSTEMERROR : rc);
}

static void got(struct zk_job *job)
{
    const struct reading *reading = job->state;
    if (reading)
        zk_job_reply(job, &reading->reply);
    else
        zk_job_finish(job, ZKL_DONE);
}

void zk_start_get(struct zk_job *job)
{
    char path[ZK_PATH_SIZE];
    zk_path_of_value(path, &job->store->config, job->request->name);
    job->step = got;
    zk_job_sync(job);
    zk_job_called(job, zoo_aget(job->store->handle, path, 0, on_value, job));
}

static void put(struct zk_job *job)
{
    zk_job_finish(job, job->result == ZOK ? ZKL_DONE : ZKL_CONFLICT);
}

static void refuse_last_version(struct zk_job *job)
{
    zk_job_reply(job,
                 &(struct zkl_reply){
                     .outcome = ZKL_REFUSED,
                     .status = ZKLOCK_UNSAFE,
                     .message = "the value has had 2^32 writes, and ZooKeeper cannot make the "
                                "next one conditional: set its node to the same data by hand"});
}

void zk_start_put(struct zk_job *job)
{
    const struct zkl_request *request = job->request;
    int32_t version = (int32_t)(uint32_t)(request->version - 1);
    if (request->version == 0) {
        zk_start_first_put(job);
    } else if (version == -1) {
        job->step = refuse_last_version;
        zk_job_sync(job);
    } else {
        char path[ZK_PATH_SIZE];
        zk_path_of_value(path, &job->store->config, request->name);
        job->step = put;
        zk_job_called(job, zoo_aset(job->store->handle, path, request->data, (int)request->size,
                                    version, zk_on_stat, job));
    }
}
