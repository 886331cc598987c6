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

/* The granule as a thread sees it if `predecessor`, which may be NULL, has the nearest version. */
static void inherit(const struct version_store *store, const struct version *predecessor,
                    struct version *version)
{
    if (!predecessor) {
        memcpy(&version->data, committed(store, version->granule), sizeof version->data);
        return;
    }
    version->data = predecessor->data;
    overlay(&version->data, &predecessor->inherited, predecessor->guessed & ~predecessor->written);
}

struct version *version_store_open(struct version_store *store, struct version_set *set,
                                   uint64_t address)
{
    uint64_t granule = address >> GRANULE_SHIFT;
    struct version **link = bucket_of(store, granule);
    struct version *nearest = NULL;
    for (; *link && (*link)->owner->order <= set->order; link = &(*link)->next_in_bucket)
        nearest = (*link)->granule == granule ? *link : nearest;
    if (nearest && nearest->owner == set)
        return nearest;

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
    inherit(store, nearest, version);
    return version;
}

/* One word, as an older view now has it. */
struct change {
    uint64_t granule;
    unsigned word;
    uint64_t value;
    enum violation_cause cause;
    uint32_t site;
};

/* Returns the bytes that the thread's successors see changed too. */
static uint8_t refresh(struct version_store *store, struct version *version,
                       const struct change *change, uint8_t bytes)
{
    unsigned word = change->word, shift = 8 * word;
    uint64_t own = version->written | version->guessed;
    uint64_t *seen = &(own ? &version->inherited : &version->data)->words[word];
    uint64_t difference = (*seen ^ change->value) & version_spread(bytes);
    if (!difference)
        return 0;
    if (difference & version_spread((version->exposed & ~version->guessed) >> shift)) {
        struct violation violation = {change->cause, change->site, version->read_sites[word]};
        store->on_violation(store->context, version->owner, &violation);
    }
    *seen ^= difference;
    if (own)
        version->data.words[word] ^= difference & ~version_spread(own >> shift);
    return bytes & ~(version->written >> shift);
}

/* Shows the `bytes` of `view` to the versions from `first` on, as far as any is affected. */
static __attribute__((noinline)) void refresh_from(struct version_store *store,
                                                   struct version *first, struct change change,
                                                   const union granule_data *view, uint64_t bytes)
{
    for (; bytes; bytes &= ~(UINT64_C(0xff) << 8 * change.word)) {
        change.word = __builtin_ctzll(bytes) / 8;
        change.value = view->words[change.word];
        uint8_t left = bytes >> 8 * change.word;
        for (struct version *version = first; version && left; version = version->next_in_bucket) {
            if (version->granule == change.granule)
                left = refresh(store, version, &change, left);
        }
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
    if (version->next_in_bucket)
        refresh_from(store, version->next_in_bucket,
                     (struct change){version->granule, .cause = VIOLATION_STORE, .site = site},
                     &version->data, bytes);
}

void version_store_written(struct version_store *store, uint64_t address, uint64_t size,
                           enum violation_cause cause, uint32_t site)
{
    if (!store->live || !size)
        return;
    uint64_t last = address + size - 1;
    for (; address <= last; address = (address | (GRANULE_BYTES - 1)) + 1) {
        uint64_t granule = address >> GRANULE_SHIFT;
        struct version *first = *bucket_of(store, granule);
        uint64_t bytes = UINT64_MAX >> (GRANULE_BYTES - 1 - MIN(last - address, GRANULE_BYTES - 1));
        if (first)
            refresh_from(store, first, (struct change){granule, .cause = cause, .site = site},
                         (const union granule_data *)committed(store, granule),
                         bytes << address % GRANULE_BYTES);
    }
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
            refresh_from(store, version->next_in_bucket,
                         (struct change){version->granule, .cause = VIOLATION_SQUASHED_PRODUCER,
                                         .site = SITE_UNKNOWN},
                         &version->inherited, version->written);
    }
}
