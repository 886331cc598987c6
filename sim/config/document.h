/* Reads a file as one YAML document, within limits that keep a wrong file from taking long. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <yaml.h>

/* On success the caller deletes the document, which has no root if the file holds no value. */
bool document_read(yaml_document_t *document, const char *path, GError **error);

/* The line of the file, from 1, on which the node starts. */
size_t document_line(const yaml_node_t *node);
