#include "sim/cli/output_file.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail(GError **error, const char *path, const char *cause)
{
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "cannot write %s: %s", path, cause);
    return false;
}

static bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_descriptor(const struct stat *file, int descriptor)
{
    struct stat open;
    return fstat(descriptor, &open) == 0 && same_file(file, &open);
}

/* Devices, pipes and wherever our own output goes are added to, never replaced. */
static bool is_stream(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 &&
           (!S_ISREG(file.st_mode) || is_descriptor(&file, STDOUT_FILENO) ||
            is_descriptor(&file, STDERR_FILENO));
}

static bool is_input(const struct stat *file, char *const *inputs)
{
    for (struct stat input; *inputs; inputs++) {
        if (stat(*inputs, &input) == 0 && same_file(file, &input))
            return true;
    }
    return is_descriptor(file, STDIN_FILENO);
}

/* A link keeps pointing at the result. */
static char *behind_links(const char *path)
{
    char *target = realpath(path, NULL);
    return target ? target : g_strdup(path);
}

bool output_file_check(const char *path, char *const *inputs, GError **error)
{
    struct stat file;
    if (stat(path, &file) == 0) {
        if (S_ISDIR(file.st_mode))
            return fail(error, path, g_strerror(EISDIR));
        if (S_ISREG(file.st_mode) && is_input(&file, inputs))
            return fail(error, path, "it is an input of this run");
        if (access(path, W_OK) != 0)
            return fail(error, path, g_strerror(errno));
    } else if (errno != ENOENT || !*path) {
        return fail(error, path, g_strerror(errno));
    }
    if (is_stream(path))
        return true;
    g_autofree char *target = behind_links(path);
    g_autofree char *trial = g_strconcat(target, ".XXXXXX", NULL);
    int descriptor = g_mkstemp(trial);
    if (descriptor < 0)
        return fail(error, path, g_strerror(errno));
    close(descriptor);
    unlink(trial);
    return true;
}

bool output_file_write(const char *path, const char *contents, GError **error)
{
    if (!is_stream(path)) {
        g_autofree char *target = behind_links(path);
        return g_file_set_contents(target, contents, -1, error);
    }
    FILE *stream = fopen(path, "ae");
    if (!stream)
        return fail(error, path, g_strerror(errno));
    bool written = fputs(contents, stream) >= 0;
    return (fclose(stream) == 0 && written) || fail(error, path, g_strerror(errno));
}
