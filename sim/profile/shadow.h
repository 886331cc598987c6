/* When each byte and line of the guest's memory was last used. Ticks advance
 * wherever a sampled invocation or one of its segments begins or ends. */
#pragma once

#include "isa/probe.h"
#include "mem/address_space.h"

#include <glib.h>

/* A load or store: its address, and the instrumented block on whose behalf it ran. */
struct access_site {
    uint32_t pc, block;
};

struct moment {
    uint32_t tick;
    uint32_t time; /* in instructions */
};

struct shadow_cell {
    struct moment changed; /* by the store at `site` */
    struct moment written; /* perhaps with the value that was there */
    struct access_site site;
};

struct shadow_line {
    uint32_t touched, written;
};

/* A cell covers 1 << shift bytes: as many as the narrowest store to the page so far. */
struct shadow_page {
    struct shadow_cell *cells; /* NULL before the first store */
    unsigned shift;
    struct shadow_line lines[SPACE_PAGE_SIZE >> PROFILE_LINE_SHIFT];
};

enum { SHADOW_TABLE_SHIFT = 13, SHADOW_TABLE_PAGES = 1 << SHADOW_TABLE_SHIFT };

struct shadow {
    struct shadow_page **tables[SPACE_SIZE >> SPACE_PAGE_SHIFT >> SHADOW_TABLE_SHIFT];
};

void shadow_destroy(struct shadow *shadow);
struct shadow_page *shadow_add_page(struct shadow *shadow, uint64_t address);

static inline struct shadow_page *shadow_page_at(struct shadow *shadow, uint64_t address)
{
    uint64_t number = address >> SPACE_PAGE_SHIFT;
    struct shadow_page **table = shadow->tables[number >> SHADOW_TABLE_SHIFT];
    struct shadow_page *page = table ? table[number % SHADOW_TABLE_PAGES] : NULL;
    return G_LIKELY(page) ? page : shadow_add_page(shadow, address);
}

static inline struct shadow_line *shadow_line_at(struct shadow_page *page, uint64_t address)
{
    return &page->lines[address % SPACE_PAGE_SIZE >> PROFILE_LINE_SHIFT];
}

static inline struct shadow_cell *shadow_cell_at(struct shadow_page *page, uint64_t address)
{
    return &page->cells[address % SPACE_PAGE_SIZE >> page->shift];
}

/* Records a store within one page. `flipped` has the bits that it changes. */
void shadow_store(struct shadow_page *page, uint64_t address, unsigned size, uint64_t flipped,
                  struct moment now, struct access_site site);
