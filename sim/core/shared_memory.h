/* What the out-of-order cores have in common. */
#pragma once

#include "mem/shared_l1.h"
#include "sim/core/store_table.h"
#include "tls/threads.h"

/* What a thread has in flight, on any core. */
struct thread_work {
    unsigned unresolved;
    int64_t done; /* for a thread that is off the cores, the latest time that is known */
};

/* A load that has taken its value from an older thread's store in flight. Either time may be
 * unresolved. */
struct race {
    int64_t load_issue, store_done;
    struct tls_thread *reader;
    unsigned writer;
    uint32_t load_site, store_site;
};

struct shared_memory {
    struct shared_l1 l1;
    struct store_table stores;
    GArray *races; /* that cannot be judged yet */
    struct thread_work work[MAX_THREADS];
};
