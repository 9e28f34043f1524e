#include "batch/points/point_queue.h"

#include <stdlib.h>

// A ring of the points that are prepared and not yet finished, oldest first.
struct point_queue {
    struct sweep_context *context;
    struct point *points[MAX_OPEN_POINTS];
    size_t first, count;
    enum status status; // the gravest of the finished points
};

static void note_status(struct point_queue *queue, enum status status) {
    queue->context->batch->unfinished |= status == STATUS_INTERRUPTED;
    queue->status = batch_graver_status(queue->status, status);
}

// Finishes points, oldest first. It waits for them until at most `left` remain, and then goes on
// for as long as the oldest has ended already.
static void finish_points(struct point_queue *queue, size_t left) {
    struct pool *pool = queue->context->slots.pool;
    for (; queue->count > 0; queue->count--) {
        struct point *point = queue->points[queue->first];
        if (point->in_slot && queue->count <= left && !pool_is_done(pool, &point->task))
            return;
        if (point->in_slot)
            pool_wait(pool, &point->task);
        note_status(queue, point_finish(point));
        free(point);
        queue->first = (queue->first + 1) % COUNT_OF(queue->points);
    }
}

static void run_in_slot(void *point, int piece) {
    (void)piece;
    point_run(point);
}

// Hands a point to a slot or runs it on this thread, and adds it to the queue. A point that needs
// the whole machine first waits for all earlier ones.
static void start_point(struct point_queue *queue, struct point *point) {
    if (point->in_slot) {
        point->task = (struct task){.run = run_in_slot, .context = point};
        pool_submit(queue->context->slots.pool, &point->task, 1);
    } else if (point->stage == POINT_PENDING) {
        bool waits = point->prepared.planned && queue->count > 0;
        if (waits)
            finish_points(queue, 0);
        if (!waits || !batch_is_stopping(queue->context->batch))
            point_run(point);
    }
    queue->points[(queue->first + queue->count++) % COUNT_OF(queue->points)] = point;
}

enum status point_queue_run(struct sweep_context *context) {
    const struct sweep *sweep = context->sweep;
    struct batch *batch = context->batch;
    struct point_queue queue = {.context = context};
    size_t i = 0;
    for (; i < sweep_run_count(sweep); i++) {
        // Opening a point reads its inputs' headers, so the points that write them must have ended.
        bool reads_others = sweep->reads_others && sweep->reads_others[i];
        size_t most_open = (size_t)sweep_slots_max_open_points(&context->slots);
        finish_points(&queue, reads_others ? 0 : most_open - 1);
        if (batch_is_stopping(batch))
            break;
        struct point *point = calloc(1, sizeof *point);
        if (!point) {
            struct error error = {0};
            fail_memory(&error);
            note_status(&queue, request_report_failure(batch->request, &error));
            batch->stale.incomplete = true;
            break;
        }
        point_prepare(point, context, i);
        start_point(&queue, point);
    }
    finish_points(&queue, 0);
    if (i < sweep_run_count(sweep))
        note_status(&queue, STATUS_INTERRUPTED);
    return queue.status;
}
