/* Checks that a page ends with the table of keys in keys.def; with --update, makes it so. */
#include "sim/config/key.h"

#include <stdio.h>
#include <string.h>

static const char heading[] = "| Key | Default | Values | Meaning |\n|---|---|---|---|\n";

static char *with_current_table(const char *page)
{
    const char *table = strstr(page, heading);
    GString *current = g_string_new_len(page, table ? table - page : -1);
    g_string_append(current, heading);
    for (const struct key *key = key_table; key < key_table + KEY_ROWS; key++)
        g_string_append_printf(current, "| `%s` | %s | %s | %s |\n", key->name,
                               key_format(key, key->preset).text, key_range(key).text,
                               key->description);
    return g_string_free(current, false);
}

static bool check_page(const char *path, bool update, GError **error)
{
    g_autofree char *page = NULL;
    if (!g_file_get_contents(path, &page, NULL, error))
        return false;
    g_autofree char *current = with_current_table(page);
    if (update)
        return g_file_set_contents(path, current, -1, error);
    return strcmp(page, current) == 0 ||
           config_fail(error, "%s is out of date: build the target update-key-table", path);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    if (check_page(argv[argc - 1], argc > 2 && strcmp(argv[1], "--update") == 0, &error))
        return 0;
    fprintf(stderr, "%s\n", error->message);
    return 1;
}
