/* What the options say about partitioning. */
#pragma once

#include <stdbool.h>

enum dependence_model { MODEL_DISTANCE, MODEL_COUNT };

/* What goes beyond the paper. */
enum spmt_feature {
    SPMT_PRECOMPUTE = 1 << 0,
    SPMT_SINK = 1 << 1,
    SPMT_TRIAL = 1 << 2,
    SPMT_ALL_FEATURES = (1 << 3) - 1,
};

struct spmt_settings {
    unsigned kinds; /* a bit for each enum thread_kind */
    unsigned features;
    enum dependence_model model;
    unsigned min_size, max_size; /* of a thread, in instructions; 0 leaves it to the machine */
    unsigned max_delay;          /* in percent of the way from a spawn to its join */
};
