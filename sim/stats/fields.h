/* Makes and reads the values of the statistics. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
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

static inline double number(const json_t *object, const char *name)
{
    return json_number_value(json_object_get(object, name));
}

static inline bool same_field(const json_t *a, const json_t *b, const char *name)
{
    return json_equal(json_object_get(a, name), json_object_get(b, name));
}

static inline bool same_region(const json_t *a, const json_t *b)
{
    return same_field(a, b, "file") && same_field(a, b, "line") && same_field(a, b, "column");
}

/* Lists those that are not 0, and ends the line. */
static inline void append_causes(GString *text, json_t *counts)
{
    const char *separator = ": ", *cause;
    json_t *count;
    json_object_foreach(counts, cause, count)
    {
        if (json_integer_value(count) == 0)
            continue;
        g_string_append_printf(text, "%s%s %.0f", separator, cause, json_number_value(count));
        separator = ", ";
    }
    g_string_append_c(text, '\n');
}
