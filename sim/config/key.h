/* The rows of keys.def as data, and how their values are read and written. */
#pragma once

#include "sim/config/config.h"

/* The version of the file format. */
enum { CONFIG_FORMAT = 1 };

enum key_type {
    KEY_COUNT,
    KEY_LIMIT, /* a count whose greatest value is also spelt "unlimited" */
    KEY_CYCLES,
    KEY_POWER_OF_TWO,
    KEY_SIZE,
    KEY_LINE_SIZE,
    KEY_BOOLEAN,
    KEY_CORE_MODEL,
};

struct key {
    const char *name;
    enum key_type type;
    uint64_t preset, least, greatest;
    const char *description;
    size_t offset; /* in struct config */
};

enum { KEY_ROWS = sizeof(struct config) / sizeof(uint64_t) };

extern const struct key key_table[KEY_ROWS];

/* Short text that is returned by value. */
struct phrase {
    char text[128];
};

uint64_t key_get(const struct key *key, const struct config *config);
void key_put(const struct key *key, struct config *config, uint64_t value);

/* The error names the nearest real key. */
const struct key *key_find(const char *name, GError **error);

/* Whether some key's name starts with `name` and a dot. */
bool key_is_section(const char *name);

bool key_parse(const struct key *key, const char *text, uint64_t *value, GError **error);
struct phrase key_format(const struct key *key, uint64_t value);

/* The values that the key accepts, in words. */
struct phrase key_range(const struct key *key);

/* A user's text, quoted and cut to fit in a one-line message. */
struct phrase phrase_quote(const char *text);

/* Sets the error, and returns false. */
bool config_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
