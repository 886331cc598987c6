#include "compiler-support/driver/toolchain.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc G_GNUC_UNUSED, char **argv)
{
    g_autoptr(GError) error = NULL;
    struct options options;
    bool succeeded = options_parse(&options, (const char *const *)argv + 1, &error);
    if (succeeded && options.help) {
        g_autofree char *help = options_help();
        fputs(help, stdout);
    } else if (succeeded) {
        if (g_ptr_array_find_with_equal_func(options.clang_arguments, "--version", g_str_equal,
                                             NULL)) {
            puts("spmtcc " SPMT_VERSION);
            fflush(stdout);
        }
        succeeded = toolchain_build(&options, &error);
    }
    for (guint i = 0; i < options.notices->len; i++)
        fprintf(stderr, "spmtcc: %s\n", (const char *)options.notices->pdata[i]);
    if (error)
        fprintf(stderr, "spmtcc: %s\n", error->message);
    options_clear(&options);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
