/* A thread gains if its parent has far to go to the join, and it has work to do meanwhile. */
#include "sim/spmt/thread.h"

enum { MOST_GAIN = 4, SMALL_LOSS = -1, LOSS = -2, SQUASH_LOSS = -3 };

static void score(struct spmt *spmt, const struct spmt_thread *thread, int points)
{
    throttle_score(&spmt->throttle, thread_throttle_key(spmt, thread), points);
}

void score_commit(struct spmt *spmt, const struct spmt_thread *thread)
{
    uint64_t least = spmt->chip->config.spmt_throttle_distance;
    uint64_t distance = spmt->retired - thread->spawned_at;
    throttle_measure(&spmt->throttle, thread_throttle_key(spmt, thread), distance);
    bool stopped = thread->waited || thread->state >= THREAD_WAITING;
    bool fruitless = stopped && !thread->has_children && 2 * thread_instructions(thread) < least;
    score(spmt, thread,
          distance < least || fruitless ? LOSS : (int)MIN(distance / least, MOST_GAIN));
}

/* One that merely found no core in time is not to blame. */
static void score_unstarted(struct spmt *spmt, const struct spmt_thread *thread)
{
    const struct spmt_thread *predecessor = thread_at(thread->place.older);
    if (thread->parent != predecessor->serial)
        return;
    uint64_t distance = thread_position(spmt, predecessor) - thread->spawned_at;
    throttle_measure(&spmt->throttle, thread_throttle_key(spmt, thread), distance);
    if (distance < spmt->chip->config.spmt_throttle_distance)
        score(spmt, thread, LOSS);
}

void score_squash(struct spmt *spmt, const struct spmt_thread *thread, enum squash_cause cause)
{
    switch (cause) {
    case SQUASH_CANCEL:
        if (!(thread->in_prelude && thread->has_started)) /* a loop's last trip ends its own */
            score(spmt, thread, thread->has_started ? LOSS : SMALL_LOSS);
        break;
    case SQUASH_UNSTARTED:
        score_unstarted(spmt, thread);
        break;
    case SQUASH_CONFLICT:
    case SQUASH_REGISTER:
    case SQUASH_VALUE:
        score(spmt, thread, SQUASH_LOSS);
        break;
    default:
        break;
    }
}
