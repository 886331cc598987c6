/* The table of keys, and finding one by name. */
#include "sim/config/key.h"

#include <string.h>

/* No key is this long, so the rest of a name cannot bring it nearer to one. */
enum { LONGEST_NAME = 64 };

const struct key key_table[KEY_ROWS] = {
#define KEY(field, name, type, preset, least, greatest, description)                               \
    {name, KEY_##type, preset, least, greatest, description, offsetof(struct config, field)},
#include "sim/config/keys.def"
#undef KEY
};

uint64_t key_get(const struct key *key, const struct config *config)
{
    return G_STRUCT_MEMBER(const uint64_t, config, key->offset);
}

void key_put(const struct key *key, struct config *config, uint64_t value)
{
    G_STRUCT_MEMBER(uint64_t, config, key->offset) = value;
}

bool config_fail(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(CONFIG_ERROR, 0, format, arguments));
    va_end(arguments);
    return false;
}

struct phrase phrase_quote(const char *text)
{
    g_autofree char *start = g_strndup(text, LONGEST_NAME);
    g_autofree char *escaped = g_strescape(start, NULL);
    struct phrase quoted;
    g_snprintf(quoted.text, sizeof quoted.text, "'%.*s%s'", LONGEST_NAME, escaped,
               strlen(escaped) >= LONGEST_NAME ? "..." : "");
    return quoted;
}

/* Insertions, deletions and replacements, without regard to case. */
static unsigned edit_distance(const char *typed, const char *real)
{
    unsigned length = strnlen(typed, LONGEST_NAME);
    unsigned row[LONGEST_NAME + 1];
    for (unsigned i = 0; i <= length; i++)
        row[i] = i;
    for (; *real; real++) {
        unsigned diagonal = row[0]++;
        for (unsigned i = 1; i <= length; i++) {
            unsigned replaced = diagonal + (g_ascii_tolower(typed[i - 1]) != *real);
            unsigned shifted = MIN(row[i], row[i - 1]) + 1;
            diagonal = row[i];
            row[i] = MIN(replaced, shifted);
        }
    }
    return row[length];
}

static const char *last_word(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

/* A missing or wrong section counts as three slips, however long its name. */
static unsigned name_distance(const char *typed, const char *real)
{
    unsigned whole = edit_distance(typed, real);
    unsigned misplaced = 3 + 2 * edit_distance(last_word(typed), last_word(real));
    return MIN(whole, misplaced);
}

static const char *nearest_name(const char *typed)
{
    const char *nearest = "extends";
    if (name_distance(typed, "format") < name_distance(typed, nearest))
        nearest = "format";
    for (const struct key *key = key_table + KEY_ROWS; key-- > key_table;)
        if (name_distance(typed, key->name) <= name_distance(typed, nearest))
            nearest = key->name;
    return nearest;
}

static const struct key *first_in_section(const char *name)
{
    for (const struct key *key = key_table; key < key_table + KEY_ROWS; key++)
        if (g_str_has_prefix(key->name, name) && key->name[strlen(name)] == '.')
            return key;
    return NULL;
}

bool key_is_section(const char *name)
{
    return first_in_section(name) != NULL;
}

const struct key *key_find(const char *name, GError **error)
{
    for (const struct key *key = key_table; key < key_table + KEY_ROWS; key++)
        if (strcmp(key->name, name) == 0)
            return key;
    const struct key *member = first_in_section(name);
    const char *nearest = nearest_name(name);
    if (member)
        config_fail(error, "'%s' is a section, not a key; it holds keys such as '%s'", name,
                    member->name);
    else if (strcmp(name, nearest) == 0)
        config_fail(error, "'%s' belongs in a machine file", name);
    else
        config_fail(error, "unknown key %s; the nearest is '%s'", phrase_quote(name).text, nearest);
    return NULL;
}
