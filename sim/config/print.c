/* The effective machine, written out in full. */
#include "sim/config/key.h"

#include <string.h>

enum { COMMENT_COLUMN = 28 };

char *config_to_yaml(const struct config *config)
{
    GString *yaml = g_string_new("# A machine for spmtsim --config. A key that is left out keeps "
                                 "its default.\n");
    g_string_append_printf(yaml, "format: %d\n", CONFIG_FORMAT);
    const char *previous = "";
    for (const struct key *key = key_table; key < key_table + KEY_ROWS; key++) {
        const char *dot = strchr(key->name, '.');
        if (dot && strncmp(key->name, previous, dot + 1 - key->name) != 0)
            g_string_append_printf(yaml, "\n%.*s:\n", (int)(dot - key->name), key->name);
        g_autofree char *entry =
            g_strdup_printf("%s%s: %s", dot ? "  " : "", dot ? dot + 1 : key->name,
                            key_format(key, key_get(key, config)).text);
        g_string_append_printf(yaml, "%-*s # %s\n", COMMENT_COLUMN, entry, key->description);
        previous = key->name;
    }
    return g_string_free(yaml, false);
}

static json_t *value_to_json(const struct key *key, uint64_t value)
{
    if (key->type == KEY_CORE_MODEL)
        return json_string(key_format(key, value).text);
    return key->type == KEY_BOOLEAN ? json_boolean(value) : json_integer((json_int_t)value);
}

json_t *config_to_json(const struct config *config)
{
    json_t *root = json_object();
    for (const struct key *key = key_table; key < key_table + KEY_ROWS; key++) {
        g_auto(GStrv) words = g_strsplit(key->name, ".", 0);
        json_t *section = root;
        char **word = words;
        for (; word[1]; word++) {
            if (!json_object_get(section, *word))
                json_object_set_new(section, *word, json_object());
            section = json_object_get(section, *word);
        }
        json_object_set_new(section, *word, value_to_json(key, key_get(key, config)));
    }
    return root;
}
