/* The machine's description: one field for each row of keys.def. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

G_BEGIN_DECLS

#define CONFIG_ERROR g_quark_from_static_string("config-error")

enum { CORE_IN_ORDER, CORE_OUT_OF_ORDER }; /* the values of core.model */

struct config {
#define KEY(field, ...) uint64_t field;
#include "sim/config/keys.def"
#undef KEY
};

/* Sets every key as in the default preset. */
void config_init(struct config *config);

/* Replaces the whole machine with a preset, or with a file's changes to the preset that it extends.
 * A failure leaves it as it was. */
bool config_load(struct config *config, const char *file_or_preset, GError **error);

/* Applies one KEY=VALUE. */
bool config_set(struct config *config, const char *assignment, GError **error);

/* Checks the rules that span several keys, so it belongs after the last change. */
bool config_validate(const struct config *config, GError **error);

/* config_load accepts both forms. The caller owns the result. */
char *config_to_yaml(const struct config *config);
json_t *config_to_json(const struct config *config);

G_END_DECLS
