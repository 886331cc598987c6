/* Makes the values of the statistics. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdint.h>

static inline void set_count(json_t *object, const char *name, uint64_t value)
{
    json_object_set_new(object, name, json_integer((json_int_t)value));
}

/* Names from the user's files need not be UTF-8, as JSON must. */
static inline json_t *text(const char *bytes)
{
    if (!bytes)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(bytes, -1);
    return json_string(valid);
}

static inline json_t *pair(const char *first, uint64_t a, const char *second, uint64_t b)
{
    return json_pack("{sIsI}", first, (json_int_t)a, second, (json_int_t)b);
}
