/* The configuration, as each part of a core wants it. */
#pragma once

#include "isa/core_model.h"
#include "mem/private_caches.h"
#include "sim/config/config.h"
#include "sim/core/branch_predictor.h"
#include "sim/core/window.h"

struct machine_model {
    struct core_model core, coprocessor;
    struct branch_model branches, coprocessor_branches;
    struct private_caches_model caches;
    struct window_model window;
};

struct machine_model machine_model_from(const struct config *config);
