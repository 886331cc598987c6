/* Spice: speculative parallel iteration chunk execution. docs/spice.md describes the scheme. */
#pragma once

#include "compiler-support/bridge/bridge.h"

struct spice_settings {
    unsigned threads;
    unsigned features;       /* enum spice_feature */
    unsigned message_cycles; /* the target machine's speculation.message_latency */
};

/* Why the loop cannot be transformed, in words for the user; NULL if it can. */
const char *spice_obstacle(const struct loop *loop);

/* Says how the loop would be split, and how each live-in would be handled. Changes nothing. */
char *spice_describe(const struct loop *loop);

/* What the profiler and the choice of loops need to know, in the loop's own values. */
struct spice_survey {
    bool counted;          /* it is split by trip number, with all features on */
    GPtrArray *predicted;  /* phis of the header, but no induction variables */
    GPtrArray *reductions; /* the addresses of those in memory */
    bool has_cursor;       /* the first predicted one tells the trips apart */
};

/* Changes nothing. */
struct spice_survey spice_survey(const struct loop *loop);
void spice_survey_clear(struct spice_survey *survey);

/* Call once, before the first spice_transform. */
bool spice_link_runtime(LLVMModuleRef module, const struct spice_settings *settings,
                        GError **error);

/* Adds a gated, speculative path beside the loop, and region markers around both. Returns the
 * loop's description. Outer loops go first; `encloses` says that this one leads to another. */
char *spice_transform(const struct loop *loop, const struct spice_settings *settings,
                      bool encloses);
