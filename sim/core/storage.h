/* Where speculative threads keep their lines: what thread logic asks of the caches. */
#pragma once

#include "sim/core/chip.h"

/* core->thread has come to the core, or has become speculative. */
void storage_switch(struct core *core, int64_t now);

/* The orders of the speculative threads have been renumbered. */
void storage_reorder(struct chip *chip);

/* Commits the thread's versions, and its lines wherever it has run. */
void storage_commit(struct chip *chip, struct tls_thread *thread, int64_t now);

/* Drops its lines and its instructions in flight, before its versions go. */
void storage_squash(struct chip *chip, const struct tls_thread *thread);

/* A bit for each thread that pins the set in which the core last found no way. */
uint64_t storage_blockers(const struct core *core);

/* A fast-forward's accesses: they leave the caches as timed ones would, and count nothing. */
void storage_warm_load(struct core *core, uint64_t address, unsigned size, bool past_l1);
void storage_warm_store(struct core *core, uint64_t address, unsigned size);
void storage_warm_fetch(struct core *core, struct block *block);
