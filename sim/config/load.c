/* A machine file: sections and keys become dotted names, and change the preset that it extends. */
#include "sim/config/document.h"
#include "sim/config/key.h"
#include "sim/config/preset.h"

#include <string.h>

struct loader {
    yaml_document_t document;
    GHashTable *lines; /* of every name so far */
    size_t line;       /* of the entry being read */
    struct config base;
    struct config changes; /* kept apart, since `extends` may come last */
    bool changed[KEY_ROWS];
};

static yaml_node_t *node_at(struct loader *loader, int index)
{
    return yaml_document_get_node(&loader->document, index);
}

/* NULL for a list or a mapping. */
static const char *text_of(const yaml_node_t *node)
{
    return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

/* As is a section whose keys are all commented out. */
static bool is_empty(const yaml_node_t *node)
{
    return g_strcmp0(text_of(node), "") == 0;
}

/* A misspelt section is reported with its first key, which shows better what was meant. */
static char *name_to_report(struct loader *loader, const char *name, const yaml_node_t *value)
{
    const char *first = NULL;
    if (value->type == YAML_MAPPING_NODE &&
        value->data.mapping.pairs.start < value->data.mapping.pairs.top)
        first = text_of(node_at(loader, value->data.mapping.pairs.start->key));
    return g_strjoin(".", name, first, NULL);
}

static bool read_value(struct loader *loader, const char *name, const yaml_node_t *value,
                       GError **error)
{
    bool is_extends = strcmp(name, "extends") == 0;
    bool is_format = strcmp(name, "format") == 0;
    const struct key *key = key_find(name, NULL);
    if (!key && !is_extends && !is_format) {
        g_autofree char *reported = name_to_report(loader, name, value);
        key_find(reported, error);
        return false;
    }
    const char *text = text_of(value);
    if (!text)
        return config_fail(error, "%s takes a single value, not a list or a section", name);
    if (is_extends)
        return preset_load(&loader->base, text, error);
    if (is_format)
        return g_ascii_string_to_unsigned(text, 10, CONFIG_FORMAT, CONFIG_FORMAT, NULL, NULL) ||
               config_fail(error, "format is %s, but this version reads format %d",
                           phrase_quote(text).text, CONFIG_FORMAT);
    uint64_t number;
    if (!key_parse(key, text, &number, error))
        return false;
    key_put(key, &loader->changes, number);
    loader->changed[key - key_table] = true;
    return true;
}

static bool note_name(struct loader *loader, const char *name, GError **error)
{
    size_t first = GPOINTER_TO_SIZE(g_hash_table_lookup(loader->lines, name));
    if (first)
        return config_fail(error, "duplicate key '%s'; it is first set on line %zu", name, first);
    g_hash_table_insert(loader->lines, g_strdup(name), GSIZE_TO_POINTER(loader->line));
    return true;
}

/* Only real sections are entered, so an alias that holds itself cannot recurse for ever. */
static bool read_mapping(struct loader *loader, const char *section, const yaml_node_t *mapping,
                         GError **error)
{
    for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
         pair < mapping->data.mapping.pairs.top; pair++) {
        const char *word = text_of(node_at(loader, pair->key));
        const yaml_node_t *value = node_at(loader, pair->value);
        loader->line = document_line(node_at(loader, pair->key));
        if (!word)
            return config_fail(error, "a key must be a name, not a list or a section");
        g_autofree char *name = section ? g_strjoin(".", section, word, NULL) : g_strdup(word);
        if (!note_name(loader, name, error))
            return false;
        bool is_section = key_is_section(name);
        if (is_section && value->type == YAML_MAPPING_NODE) {
            if (!read_mapping(loader, name, value, error))
                return false;
        } else if (!(is_section && is_empty(value)) && !read_value(loader, name, value, error)) {
            return false;
        }
    }
    return true;
}

static bool read_root(struct loader *loader, GError **error)
{
    const yaml_node_t *root = yaml_document_get_root_node(&loader->document);
    if (!root || is_empty(root))
        return true;
    loader->line = document_line(root);
    if (root->type != YAML_MAPPING_NODE)
        return config_fail(error, "expected lines of the form 'key: value', such as 'cores: 2'");
    return read_mapping(loader, NULL, root, error);
}

static bool load_file(struct config *config, const char *path, GError **error)
{
    struct loader loader = {0};
    if (!document_read(&loader.document, path, error))
        return false;
    config_init(&loader.base);
    loader.lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool read = read_root(&loader, error);
    g_hash_table_unref(loader.lines);
    yaml_document_delete(&loader.document);
    if (!read) {
        g_prefix_error(error, "%s:%zu: ", path, loader.line);
        return false;
    }
    for (const struct key *key = key_table; key < key_table + KEY_ROWS; key++)
        key_put(key, config,
                key_get(key, loader.changed[key - key_table] ? &loader.changes : &loader.base));
    return true;
}

bool config_load(struct config *config, const char *file_or_preset, GError **error)
{
    if (preset_exists(file_or_preset))
        return preset_load(config, file_or_preset, error);
    if (g_file_test(file_or_preset, G_FILE_TEST_EXISTS))
        return load_file(config, file_or_preset, error);
    g_autofree char *names = preset_names();
    return config_fail(error, "%s: no such file or preset; the presets are: %s", file_or_preset,
                       names);
}
