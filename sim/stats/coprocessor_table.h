/* The summary's lines on the coprocessor, if it was used. */
#pragma once

#include <glib.h>
#include <jansson.h>

void coprocessor_table_append(GString *text, const json_t *statistics);
