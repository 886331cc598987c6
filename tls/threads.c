#include "tls/threads.h"

/* An order is a rank and an id in one number, above the 0 of code outside speculation. */
enum { ID_BITS = 8 };

void tls_doom(struct tls *tls, struct tls_thread *thread, struct doom why)
{
    if (!thread->speculative || thread->doomed)
        return;
    thread->doomed = true;
    thread->doom = why;
    tls->on_doom(tls->context, thread);
}

static void on_violation(void *context, struct version_set *reader,
                         const struct violation *violation)
{
    static const enum squash_cause causes[] = {
        [VIOLATION_STORE] = SQUASH_CONFLICT,
        [VIOLATION_SYSTEM_CALL] = SQUASH_SYSTEM_CALL,
        [VIOLATION_SQUASHED_PRODUCER] = SQUASH_PRODUCER,
    };
    tls_doom(context, (struct tls_thread *)reader,
             (struct doom){causes[violation->cause], violation->store_site, violation->load_site});
}

static unsigned conflict_hash(const void *key)
{
    const struct conflict *conflict = key;
    return conflict->store_site * 31 + conflict->load_site;
}

static gboolean conflict_equal(const void *first, const void *second)
{
    const struct conflict *a = first, *b = second;
    return a->store_site == b->store_site && a->load_site == b->load_site;
}

void tls_init(struct tls *tls, struct address_space *space, unsigned threads, uint64_t capacity,
              doom_handler *on_doom, void *context)
{
    *tls = (struct tls){
        .threads = g_new0(struct tls_thread, threads),
        .thread_count = threads,
        .on_doom = on_doom,
        .context = context,
        .conflicts = g_hash_table_new_full(conflict_hash, conflict_equal, g_free, NULL),
    };
    version_store_init(&tls->store, space, capacity, on_violation, tls);
    for (unsigned id = 0; id < threads; id++) {
        tls->threads[id].id = id;
        tls->threads[id].counts = &tls->counts;
        version_set_init(&tls->store, &tls->threads[id].versions, id);
    }
}

void tls_destroy(struct tls *tls)
{
    for (unsigned id = 0; id < tls->thread_count; id++)
        tls->threads[id].speculative = false;
    for (unsigned id = 0; id < tls->thread_count; id++)
        version_store_discard(&tls->store, &tls->threads[id].versions);
    version_store_destroy(&tls->store);
    g_hash_table_unref(tls->conflicts);
    g_free(tls->threads);
}

void tls_attempt(struct tls_thread *thread)
{
    thread->speculative = true;
    thread->attempt++;
    thread->counts->spawned++;
}

void tls_enter(struct tls_thread *thread, uint64_t rank, const struct hart *hart)
{
    thread->rank = rank;
    thread->versions.order = (thread->rank << ID_BITS | thread->id) + 1;
    thread->checkpoint = *hart;
    tls_attempt(thread);
}

struct tls_thread *tls_older_than(const struct tls *tls, const struct tls_thread *thread)
{
    for (unsigned id = 0; id < tls->thread_count; id++) {
        struct tls_thread *other = &tls->threads[id];
        if (other->speculative && other->versions.order < thread->versions.order)
            return other;
    }
    return NULL;
}

void tls_commit(struct tls *tls, struct tls_thread *thread)
{
    version_store_commit(&tls->store, &thread->versions);
    thread->speculative = false;
    thread->counts->committed++;
}

static void record_conflict(struct tls *tls, const struct doom *why, uint64_t cycles_lost)
{
    struct conflict key = {.store_site = why->store_site, .load_site = why->load_site};
    struct conflict *conflict = g_hash_table_lookup(tls->conflicts, &key);
    if (!conflict) {
        conflict = g_memdup2(&key, sizeof key);
        g_hash_table_add(tls->conflicts, conflict);
    }
    conflict->squashes++;
    conflict->cycles_lost += cycles_lost;
}

void tls_squash(struct tls *tls, struct tls_thread *thread, enum squash_cause cause,
                uint64_t cycles_lost)
{
    if (thread->doomed)
        cause = thread->doom.cause;
    if (cause == SQUASH_CONFLICT || cause == SQUASH_SYSTEM_CALL)
        record_conflict(tls, &thread->doom, cycles_lost);
    thread->counts->squashed++;
    thread->counts->cycles_lost += cycles_lost;
    thread->counts->squashes[cause]++;
    thread->speculative = thread->doomed = false;
    version_store_discard(&tls->store, &thread->versions);
}

void tls_doom_all(struct tls *tls, enum squash_cause cause)
{
    for (unsigned id = 0; id < tls->thread_count; id++)
        tls_doom(tls, &tls->threads[id], (struct doom){.cause = cause});
}
