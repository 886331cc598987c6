#include "sim/config/document.h"

#include "sim/config/key.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { MOST_BYTES = 1 << 20, MOST_DEPTH = 8, MOST_EVENTS = 10000 };

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_parser_t, yaml_parser_delete)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_event_t, yaml_event_delete)

struct source {
    const char *path;
    unsigned char *text; /* room for MOST_BYTES + 1 */
    size_t length;
};

/* The file may be a pipe or endless, so its size is known only by reading. */
static bool read_source(struct source *source, GError **error)
{
    FILE *file = fopen(source->path, "rb");
    if (!file)
        return config_fail(error, "%s: %s", source->path, g_strerror(errno));
    source->length = fread(source->text, 1, MOST_BYTES + 1, file);
    int failure = ferror(file) ? errno : 0;
    fclose(file);
    if (failure)
        return config_fail(error, "%s: %s", source->path, g_strerror(failure));
    if (source->length == 0) /* more likely a failed export than a wish for the default machine */
        return config_fail(error, "%s: the file is empty", source->path);
    if (source->length > MOST_BYTES)
        return config_fail(error, "%s: a machine file may be at most %d MB", source->path,
                           MOST_BYTES >> 20);
    return true;
}

static void start_parser(yaml_parser_t *parser, const struct source *source)
{
    if (!yaml_parser_initialize(parser))
        g_error("out of memory");
    yaml_parser_set_input_string(parser, source->text, source->length);
}

static bool syntax_error(const yaml_parser_t *parser, const struct source *source, GError **error)
{
    if (parser->error == YAML_READER_ERROR)
        return config_fail(error, "%s: not UTF-8 text: %s at byte %zu", source->path,
                           parser->problem, parser->problem_offset);
    /* Quoting the line shows what an editor hides, such as a tab. */
    g_autofree char *text = g_strndup((const char *)source->text, source->length);
    size_t line = parser->problem_mark.line + 1;
    g_auto(GStrv) lines = g_strsplit(text, "\n", line + 1);
    const char *culprit = g_strv_length(lines) >= line ? lines[line - 1] : "";
    return config_fail(error, "%s:%zu: not valid YAML: %s%s%s%s", source->path, line,
                       parser->problem, *culprit ? ", in " : "",
                       *culprit ? phrase_quote(culprit).text : "",
                       *culprit == '\t' ? "; indent with spaces, not tabs" : "");
}

/* libyaml takes quadratic time over nesting and over anchors, so those are bounded before it
 * builds the document. */
static bool check_limits(const struct source *source, GError **error)
{
    g_auto(yaml_parser_t) parser;
    start_parser(&parser, source);
    int depth = 0;
    int documents = 0;
    for (int events = 0; events < MOST_EVENTS; events++) {
        g_auto(yaml_event_t) event = {0};
        if (!yaml_parser_parse(&parser, &event))
            return syntax_error(&parser, source, error);
        if (event.type == YAML_STREAM_END_EVENT)
            return true;
        size_t line = event.start_mark.line + 1;
        bool opens =
            event.type == YAML_MAPPING_START_EVENT || event.type == YAML_SEQUENCE_START_EVENT;
        bool has_text = event.type == YAML_SCALAR_EVENT && event.data.scalar.length > 0;
        depth += opens;
        depth -= event.type == YAML_MAPPING_END_EVENT || event.type == YAML_SEQUENCE_END_EVENT;
        documents += event.type == YAML_DOCUMENT_START_EVENT;
        if (depth > MOST_DEPTH)
            return config_fail(error, "%s:%zu: nested more than %d deep", source->path, line,
                               MOST_DEPTH);
        if (documents > 1 && (opens || has_text))
            return config_fail(error, "%s:%zu: a second document; a file describes one machine",
                               source->path, line);
        if (has_text && memchr(event.data.scalar.value, '\0', event.data.scalar.length))
            return config_fail(error, "%s:%zu: text holds a NUL character", source->path, line);
    }
    return config_fail(error, "%s: more than %d keys and values", source->path, MOST_EVENTS);
}

static bool compose(yaml_document_t *document, const struct source *source, GError **error)
{
    g_auto(yaml_parser_t) parser;
    start_parser(&parser, source);
    return yaml_parser_load(&parser, document) || syntax_error(&parser, source, error);
}

bool document_read(yaml_document_t *document, const char *path, GError **error)
{
    struct source source = {path, g_malloc(MOST_BYTES + 1), 0};
    bool read = read_source(&source, error) && check_limits(&source, error) &&
                compose(document, &source, error);
    g_free(source.text);
    return read;
}

size_t document_line(const yaml_node_t *node)
{
    return node->start_mark.line + 1;
}
