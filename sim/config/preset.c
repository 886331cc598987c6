#include "sim/config/preset.h"

#include "sim/config/key.h"

#include <string.h>

/* Section 4.1 of the SpMT paper. It gives neither the branch keys nor the cache's ways. */
static const char *const spmt_ooo[] = {
    "cores=6",
    "core.model=out-of-order",
    "core.issue_width=4",
    "latency.variable_shift=1",
    "latency.load_to_address=0",
    "latency.float_load=0",
    "latency.float=1",
    "latency.float_compare=1",
    "latency.transfer=1",
    "latency.multiply=1",
    "latency.divide_32=1",
    "latency.divide_64=1",
    "latency.remainder=0",
    "latency.divide_single=1",
    "latency.divide_double=1",
    "latency.sqrt_single=1",
    "latency.sqrt_double=1",
    "branch.return_stack=64",
    "branch.return_penalty=0",
    "branch.indirect_penalty=0",
    "branch.mispredict_penalty=3",
    "l1d.shared=true",
    "l1d.size=256KB",
    "l1d.ways=16",
    "memory.latency=10",
    "speculation.message_latency=2",
    "spmt.assign_latency=2",
    "spmt.preempt_latency=2",
    "spmt.throttle_distance=32",
    NULL,
};

/* The coprocessor paper fixes only the cost of a copy, which the dma keys have by default. */
static const char *const soc_coproc[] = {
    "cores=1",
    "core.bundled=false",
    "core.issue_width=1",
    "latency.multiply=3",
    "speculation.enabled=false",
    "coproc.enabled=true",
    NULL,
};

static const struct preset {
    const char *name;
    const char *const *changes; /* KEY=VALUE, against the defaults in keys.def */
} presets[] = {
    {"itanium2-cmp", (const char *const[]){NULL}},
    {"spmt-ooo", spmt_ooo},
    {"soc-coproc", soc_coproc},
};

static const struct preset *find_preset(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(presets); i++)
        if (strcmp(presets[i].name, name) == 0)
            return &presets[i];
    return NULL;
}

bool preset_exists(const char *name)
{
    return find_preset(name) != NULL;
}

char *preset_names(void)
{
    const char *names[G_N_ELEMENTS(presets) + 1] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(presets); i++)
        names[i] = presets[i].name;
    return g_strjoinv(", ", (char **)names);
}

bool preset_load(struct config *config, const char *name, GError **error)
{
    const struct preset *preset = find_preset(name);
    if (!preset) {
        g_autofree char *names = preset_names();
        return config_fail(error, "unknown preset %s; the presets are: %s", phrase_quote(name).text,
                           names);
    }
    config_init(config);
    for (const char *const *change = preset->changes; *change; change++)
        if (!config_set(config, *change, error))
            return false;
    return true;
}
