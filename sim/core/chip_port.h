/* What the SystemC platform sees of the cores. */
#pragma once

#include "mem/bus_arbiter.h"
#include "mem/coherence.h"

struct chip;
struct coprocessor;
struct shared_cache;

/* `port` carries the requests of all cores; each names its source. A fast-forward warms `l3`.
 * With a shared L1, it carries that cache's reads and write-backs, and `l3` is NULL. */
void chip_connect(struct chip *chip, struct bus_port port, struct shared_cache *l3);

/* NULL if it has none. */
struct coprocessor *chip_coprocessor(const struct chip *chip);

/* Takes every turn before cycle `until`, or before the bus has to act on a request made meanwhile.
 * Returns the cycle of the next turn. */
int64_t chip_run(struct chip *chip, int64_t until);

bool chip_has_stopped(const struct chip *chip);

void chip_snoop(struct chip *chip, unsigned core, struct bus_request *request);

/* A line or a message will reach `core` in `cycle`. */
void chip_deliver(struct chip *chip, unsigned core, const struct bus_request *request,
                  int64_t cycle);

/* Memory's answer will reach the shared L1 in `cycle`. */
void chip_fill_shared_l1(struct chip *chip, uint64_t address, int64_t cycle);

/* The bus has taken a message of `core`'s in `cycle`. */
void chip_message_sent(struct chip *chip, unsigned core, int64_t cycle);

/* The cycle of the next turn; CYCLE_NEVER if every core waits. */
int64_t chip_next_turn(const struct chip *chip);
