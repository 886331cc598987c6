/* Seeded prose: made-up words, of which a few are common and most are rare, as in a language. */
#pragma once

#include "support.h"

/* The word's number, spelt in syllables. Stops at `end`. */
static inline char *spell_word(char *text, const char *end, uint32_t word)
{
    static const char *const syllables[16] = {"a",   "re", "in",  "to", "ka",  "mon", "est", "lu",
                                              "ver", "di", "sho", "ne", "pra", "ul",  "ti",  "gan"};
    do {
        for (const char *letter = syllables[word % 16]; *letter && text < end; letter++)
            *text++ = *letter;
        word /= 16;
    } while (word);
    return text;
}

/* The text ends in a NUL, which `length` does not count. */
static inline char *random_text(size_t length, struct random *random)
{
    char *text = allocate(length + 1, 1);
    const char *end = text + length;
    for (char *next = text; next < end;) {
        uint32_t vocabulary = UINT32_C(8) << random_below(random, 16);
        next = spell_word(next, end, random_below(random, vocabulary));
        if (next < end && random_below(random, 10) == 0)
            *next++ = ",.;\n"[random_below(random, 4)];
        if (next < end)
            *next++ = ' ';
    }
    return text;
}
