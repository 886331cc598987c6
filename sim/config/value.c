/* Values as people write them, and as we print them. */
#include "sim/config/key.h"

#include <inttypes.h>

#define UNLIMITED "unlimited"

/* Each list starts with the spelling that is printed. A unit is 1,024 times the one before. */
static const char *const *const size_units[] = {
    (const char *const[]){"", "B", "byte", "bytes", NULL},
    (const char *const[]){"KB", "KiB", "K", NULL},
    (const char *const[]){"MB", "MiB", "M", NULL},
    (const char *const[]){"GB", "GiB", "G", NULL},
};
static const char *const *const truth_words[] = {
    (const char *const[]){"false", "no", "off", "0", NULL},
    (const char *const[]){"true", "yes", "on", "1", NULL},
};
static const char *const *const model_words[] = {
    [CORE_IN_ORDER] = (const char *const[]){"in-order", NULL},
    [CORE_OUT_OF_ORDER] = (const char *const[]){"out-of-order", NULL},
};
static const char *const cycle_words[] = {"cycle", "cycles", NULL};

static const char *const type_names[] = {
    [KEY_COUNT] = "a whole number",
    [KEY_LIMIT] = "a whole number",
    [KEY_CYCLES] = "a whole number of cycles",
    [KEY_POWER_OF_TWO] = "a power of two",
    [KEY_SIZE] = "a whole number of bytes",
    [KEY_LINE_SIZE] = "a power-of-two number of bytes",
    [KEY_BOOLEAN] = "true or false",
    [KEY_CORE_MODEL] = "in-order or out-of-order",
};

/* The spellings of each of the key's values; NULL if it takes a number. */
static const char *const *const *words_of(const struct key *key)
{
    return key->type == KEY_BOOLEAN      ? truth_words
           : key->type == KEY_CORE_MODEL ? model_words
                                         : NULL;
}

static bool is_size(const struct key *key)
{
    return key->type == KEY_SIZE || key->type == KEY_LINE_SIZE;
}

static bool is_among(const char *word, const char *const *spellings)
{
    for (; *spellings; spellings++)
        if (g_ascii_strcasecmp(word, *spellings) == 0)
            return true;
    return false;
}

/* What the unit multiplies by, or 0 if the key has no such unit. */
static uint64_t unit_scale(const struct key *key, const char *unit)
{
    if (!is_size(key))
        return *unit == '\0' || (key->type == KEY_CYCLES && is_among(unit, cycle_words));
    for (unsigned power = 0; power < G_N_ELEMENTS(size_units); power++)
        if (is_among(unit, size_units[power]))
            return UINT64_C(1) << 10 * power;
    return 0;
}

static bool parse_word(const struct key *key, const char *text, uint64_t *value)
{
    for (*value = key->least; *value <= key->greatest; ++*value)
        if (is_among(text, words_of(key)[*value]))
            return true;
    return false;
}

/* Every limit is far below 2^53, so a double holds each accepted value exactly. */
static bool parse_number(const struct key *key, char *text, uint64_t *value)
{
    if (key->type == KEY_LIMIT && g_ascii_strcasecmp(text, UNLIMITED) == 0) {
        *value = key->greatest;
        return true;
    }
    char *unit;
    double number = g_ascii_strtod(text, &unit);
    uint64_t scale = unit_scale(key, g_strchug(unit));
    number *= (double)scale;
    if (unit == text || scale == 0 || !(number >= key->least && number <= key->greatest))
        return false;
    *value = (uint64_t)number;
    bool needs_power = key->type == KEY_POWER_OF_TWO || key->type == KEY_LINE_SIZE;
    return *value == number && (!needs_power || (*value & (*value - 1)) == 0);
}

bool key_parse(const struct key *key, const char *text, uint64_t *value, GError **error)
{
    g_autofree char *bare = g_strstrip(g_strdup(text));
    if (words_of(key) ? parse_word(key, bare, value) : parse_number(key, bare, value))
        return true;
    return config_fail(error, "%s must be %s, not %s", key->name, key_range(key).text,
                       phrase_quote(text).text);
}

struct phrase key_format(const struct key *key, uint64_t value)
{
    struct phrase phrase;
    if (key->type == KEY_LIMIT && value == key->greatest)
        return (struct phrase){UNLIMITED};
    if (words_of(key)) {
        g_strlcpy(phrase.text, words_of(key)[value][0], sizeof phrase.text);
        return phrase;
    }
    unsigned power = 0;
    for (; is_size(key) && value && value % 1024 == 0 && power + 1 < G_N_ELEMENTS(size_units);
         power++)
        value /= 1024;
    g_snprintf(phrase.text, sizeof phrase.text, "%" PRIu64 "%s", value, size_units[power][0]);
    return phrase;
}

struct phrase key_range(const struct key *key)
{
    struct phrase phrase;
    if (words_of(key))
        g_strlcpy(phrase.text, type_names[key->type], sizeof phrase.text);
    else if (key->type == KEY_LIMIT)
        g_snprintf(phrase.text, sizeof phrase.text,
                   "%s from %" PRIu64 " to %" PRIu64 ", which is %s", type_names[key->type],
                   key->least, key->greatest, UNLIMITED);
    else
        g_snprintf(phrase.text, sizeof phrase.text, "%s from %s to %s", type_names[key->type],
                   key_format(key, key->least).text, key_format(key, key->greatest).text);
    return phrase;
}
