/* Lets a second build of a program run on the same input without touching the host.
 *
 * One process records the results of its calls on files, and the other is given those results in
 * place of making its own. Output is not sent, only digested, so the two may write different
 * things and stay in step. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

struct journal;

/* Takes over the stream. */
struct journal *journal_new(FILE *stream, bool replays);
struct journal *journal_open(const char *path, bool replays, GError **error);
void journal_free(struct journal *journal);

/* Whether all that has been recorded could be written. */
bool journal_flush(struct journal *journal);

/* Whether the replaying process asked for something that the recording one did not. It was then
 * killed. */
bool journal_has_diverged(const struct journal *journal);

enum output_kind { OUTPUT_STANDARD, OUTPUT_ERROR, OUTPUT_FILES, OUTPUT_KINDS };

/* Of all that the process wrote there. Valid as long as the journal; ends its use for calls. */
const char *journal_digest(struct journal *journal, enum output_kind kind);
