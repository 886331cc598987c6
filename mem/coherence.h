/* The snooping write-invalidate protocol: MESI, and one more state for speculative versions. */
#pragma once

#include "mem/stamp.h"

enum line_state {
    INVALID,
    SHARED,
    EXCLUSIVE,
    MODIFIED,
    VERSIONED, /* written speculatively; only older threads hold other copies */
};

enum bus_command {
    BUS_READ,
    BUS_WRITE,             /* asks for the only copy, and for the data if the writer has none */
    BUS_SPECULATIVE_WRITE, /* the same, but older threads keep their copies */
    BUS_CLAIM,             /* a commit takes the only copy of a line that its thread wrote */
    BUS_WRITE_BACK,
    BUS_MESSAGE,
    BUS_DMA_READ,  /* takes bytes from any cache that has them, and changes no state */
    BUS_DMA_WRITE, /* puts bytes in L3, and removes every other copy of their line */
};

/* What one core tells others. The bus does not look inside. */
struct bus_message {
    uint64_t targets; /* a bit for each core */
    unsigned type;
    unsigned bytes;
    uint64_t words[3];
};

struct bus_request {
    enum bus_command command;
    unsigned source;
    union {
        struct bus_message message;
        struct {
            uint64_t address;
            uint64_t order; /* of the asking thread; 0 outside speculation */
            unsigned miss;
            uint16_t burst_bytes; /* of the DMA engine, from its first byte to its last */
            bool whole_line;      /* it leaves none out */

            /* Gathered as the caches snoop it. The source snoops last. */
            uint8_t holders, writers; /* valid and writable copies before the request */
            bool shared;              /* another copy remains */
            bool supplied;            /* by the cache of core `supplying_core` */
            bool forwarded;           /* with speculative data */
            bool flushed;             /* dirty data goes to L3 on the way */
            bool outdated; /* a younger thread has a version, which the source does not get */
            bool needs_data;
            uint8_t supplying_core;
            enum supplier supplier;
        };
    };
};

/* Queues a request for the bus, to leave no earlier than `cycle`. */
struct bus_port {
    void *context;
    void (*request)(void *context, const struct bus_request *request, int64_t cycle);
};

static inline bool bus_request_expects_line(const struct bus_request *request)
{
    return request->command <= BUS_SPECULATIVE_WRITE;
}

static inline bool bus_request_is_burst(const struct bus_request *request)
{
    return request->command >= BUS_DMA_READ;
}

/* The single-writer rule. With data held once, breaking it would show only as wrong timing. */
static inline bool bus_request_saw_single_writer(const struct bus_request *request)
{
    return request->writers == 0 || request->holders == 1;
}
