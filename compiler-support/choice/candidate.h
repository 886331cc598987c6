/* The program's loops, and what is decided about each. */
#pragma once

#include "compiler-support/choice/machine.h"
#include "compiler-support/marker/marker.h"
#include "compiler-support/profile/profile.h"
#include "compiler-support/spice/spice.h"

/* One copy of a source loop: inlining may have made several. */
struct candidate {
    LLVMBasicBlockRef header;
    struct source_place place;
    const char *obstacle; /* NULL if it can be transformed */
    bool chosen;
    bool listed;    /* in the report */
    bool encloses;  /* another that is chosen, and is to have the first invocation */
    char *reason;   /* for the verdict */
    char *evidence; /* what the profile says of it */
    char *live_ins; /* once it has been transformed */
};

struct target {
    struct machine machine;
    unsigned threads; /* that the machine can run, of those asked for */
};

GArray *candidates_new(void);
/* Outer loops come before those that they hold. None is chosen or listed yet. */
GArray *candidates_find(LLVMModuleRef module, struct analysis *analysis);

static inline struct candidate *candidate_at(GArray *candidates, guint index)
{
    return &g_array_index(candidates, struct candidate, index);
}

/* Lists the candidate with a verdict. */
void candidate_decide(struct candidate *candidate, bool chosen, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* FILE:LINE, without folders. */
char *candidate_short_place(const struct candidate *candidate);
/* Sets `encloses` for those that lead to a chosen loop, perhaps through calls. */
void candidates_find_enclosures(GArray *candidates, struct analysis *analysis);

/* `basis` says what the verdicts rest on. */
char *candidates_report(GArray *candidates, const char *basis);
