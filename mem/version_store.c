#include "mem/version_store.h"

enum { MOST_BUCKET_BITS = 20 };

void version_store_init(struct version_store *store, struct address_space *space, uint64_t capacity,
                        violation_handler *on_violation, void *context)
{
    uint64_t buckets = UINT64_C(1) << MIN(g_bit_storage(capacity - 1), MOST_BUCKET_BITS);
    *store = (struct version_store){
        .space = space,
        .buckets = g_new0(struct version *, buckets),
        .bucket_mask = buckets - 1,
        .absent.granule = UINT64_MAX,
        .on_violation = on_violation,
        .context = context,
    };
}

void version_store_destroy(struct version_store *store)
{
    while (store->spare) {
        struct version *version = store->spare;
        store->spare = version->next_owned;
        g_free(version);
    }
    g_free(store->buckets);
}

void version_set_init(struct version_store *store, struct version_set *set, unsigned id)
{
    set->order = 0;
    set->id = id;
    set->versions = NULL;
    for (size_t i = 0; i < RECENT_VERSIONS; i++)
        set->recent[i] = &store->absent;
}

/* Neighbours stay together for the host's caches; the high bits keep threads' stacks apart. */
static struct version **bucket_of(const struct version_store *store, uint64_t granule)
{
    return &store->buckets[(granule + (granule >> 14) * 617) & store->bucket_mask];
}

static uint8_t *committed(const struct version_store *store, uint64_t granule)
{
    return store->space->base + (granule << GRANULE_SHIFT);
}

static void overlay(union granule_data *under, const union granule_data *over, uint64_t bytes)
{
    for (unsigned word = 0; bytes; word++, bytes >>= 8)
        under->words[word] ^= (under->words[word] ^ over->words[word]) & version_spread(bytes);
}

/* The granule as the predecessors of `version` leave it. */
static void inherit(const struct version_store *store, const struct version *version,
                    union granule_data *view)
{
    memcpy(view, committed(store, version->granule), sizeof *view);
    for (const struct version *older = *bucket_of(store, version->granule); older != version;
         older = older->next_in_bucket) {
        if (older->granule == version->granule && older->written)
            overlay(view, &older->data, older->written);
    }
}

struct version *version_store_open(struct version_store *store, struct version_set *set,
                                   uint64_t address)
{
    uint64_t granule = address >> GRANULE_SHIFT;
    struct version **link = bucket_of(store, granule);
    for (; *link && (*link)->owner->order <= set->order; link = &(*link)->next_in_bucket) {
        if ((*link)->granule == granule && (*link)->owner == set)
            return *link;
    }

    struct version *version = store->spare;
    if (version)
        store->spare = version->next_owned;
    else
        version = g_new(struct version, 1);
    version->granule = granule;
    version->exposed = version->written = version->settled = 0;
    version->guessed = version->deferred = 0;
    version->owner = set;
    version->next_in_bucket = *link;
    version->next_owned = set->versions;
    *link = set->versions = version;
    store->live++;
    inherit(store, version, &version->data);
    return version;
}

static __attribute__((noinline)) void refresh(struct version_store *store, struct version *version,
                                              enum violation_cause cause, uint32_t site)
{
    union granule_data view;
    inherit(store, version, &view);
    uint64_t own = version->written | version->guessed;
    uint64_t trusted = version->exposed & ~version->guessed;
    union granule_data *seen = own ? &version->inherited : &version->data;
    for (unsigned word = 0; word < VERSION_WORDS; word++) {
        uint64_t changed = view.words[word] ^ seen->words[word];
        if (changed && (changed & version_spread(trusted >> 8 * word))) {
            struct violation violation = {cause, site, version->read_sites[word]};
            store->on_violation(store->context, version->owner, &violation);
            break;
        }
    }
    *seen = view;
    if (own)
        overlay(&version->data, &view, ~own);
}

static void refresh_from(struct version_store *store, struct version *first, uint64_t granule,
                         enum violation_cause cause, uint32_t site)
{
    for (struct version *version = first; version; version = version->next_in_bucket) {
        if (version->granule == granule)
            refresh(store, version, cause, site);
    }
}

static void put(struct version *version, uint64_t address, unsigned size, uint64_t value)
{
    if (!(version->written | version->guessed))
        version->inherited = version->data;
    bytes_write(version->data.bytes + address % GRANULE_BYTES, size, value);
}

void version_guess(struct version *version, uint64_t address, unsigned size, uint64_t value)
{
    put(version, address, size, value);
    version->guessed |= version_byte_mask(address, size);
}

void version_store_write(struct version_store *store, struct version *version, uint64_t address,
                         unsigned size, uint64_t value, uint32_t site)
{
    uint64_t bytes = version_byte_mask(address, size);
    put(version, address, size, value);
    version->written |= bytes;
    version->settled |= bytes;
    version->deferred &= ~bytes;
    refresh_from(store, version->next_in_bucket, version->granule, VIOLATION_STORE, site);
}

void version_store_written(struct version_store *store, uint64_t address, uint64_t size,
                           enum violation_cause cause, uint32_t site)
{
    if (!store->live || !size)
        return;
    uint64_t last = (address + size - 1) >> GRANULE_SHIFT;
    for (uint64_t granule = address >> GRANULE_SHIFT; granule <= last; granule++)
        refresh_from(store, *bucket_of(store, granule), granule, cause, site);
}

void version_store_remapped(struct version_store *store, uint64_t address, uint64_t size)
{
    for (uint64_t i = 0; store->live && i <= store->bucket_mask; i++) {
        for (struct version *version = store->buckets[i]; version;
             version = version->next_in_bucket) {
            if ((version->granule << GRANULE_SHIFT) - address >= size)
                continue;
            struct violation violation = {.cause = VIOLATION_SYSTEM_CALL};
            if (version->exposed)
                violation.load_site = version->read_sites[__builtin_ctzll(version->exposed) / 8];
            store->on_violation(store->context, version->owner, &violation);
        }
    }
}

/* Takes the set's next version out of the store. It stays readable until the next open. */
static struct version *take_version(struct version_store *store, struct version_set *set)
{
    struct version *version = set->versions;
    struct version **link = bucket_of(store, version->granule);
    while (*link != version)
        link = &(*link)->next_in_bucket;
    *link = version->next_in_bucket;
    *version_set_recent(set, version->granule) = &store->absent;
    set->versions = version->next_owned;
    version->next_owned = store->spare;
    store->spare = version;
    store->live--;
    return version;
}

/* Younger threads already see these bytes, so nothing needs a refresh. */
void version_store_commit(struct version_store *store, struct version_set *set)
{
    while (set->versions) {
        const struct version *version = take_version(store, set);
        if (version->written)
            overlay((union granule_data *)committed(store, version->granule), &version->data,
                    version->written);
    }
}

void version_store_discard(struct version_store *store, struct version_set *set)
{
    while (set->versions) {
        const struct version *version = take_version(store, set);
        if (version->written)
            refresh_from(store, version->next_in_bucket, version->granule,
                         VIOLATION_SQUASHED_PRODUCER, SITE_UNKNOWN);
    }
}
