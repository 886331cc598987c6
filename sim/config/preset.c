#include "sim/config/preset.h"

#include "sim/config/key.h"

#include <string.h>

static const struct preset {
    const char *name;
    const char *const *changes; /* KEY=VALUE, against the defaults in keys.def */
} presets[] = {
    {"itanium2-cmp", (const char *const[]){NULL}},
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
