/* Finds the files that come with spmtcc. */
#pragma once

#include <glib.h>

/* Both paths start from spmtcc's own folder. NULL if neither leads to a file that passes `test`. */
static inline char *installation_find(const char *installed, const char *built, GFileTest test)
{
    const char *const places[] = {installed, built};
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = self ? g_path_get_dirname(self) : NULL;
    for (size_t i = 0; folder && i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_build_filename(folder, places[i], NULL);
        if (g_file_test(path, test))
            return g_steal_pointer(&path);
    }
    return NULL;
}
