#include "sim/profile/shadow.h"

void shadow_destroy(struct shadow *shadow)
{
    for (size_t i = 0; i < G_N_ELEMENTS(shadow->tables); i++) {
        struct shadow_page **table = shadow->tables[i];
        for (size_t k = 0; table && k < SHADOW_TABLE_PAGES; k++) {
            if (table[k])
                g_free(table[k]->cells);
            g_free(table[k]);
        }
        g_free(table);
    }
}

struct shadow_page *shadow_add_page(struct shadow *shadow, uint64_t address)
{
    uint64_t number = address >> SPACE_PAGE_SHIFT;
    struct shadow_page ***table = &shadow->tables[number >> SHADOW_TABLE_SHIFT];
    if (!*table)
        *table = g_new0(struct shadow_page *, SHADOW_TABLE_PAGES);
    return (*table)[number % SHADOW_TABLE_PAGES] = g_new0(struct shadow_page, 1);
}

static void refine(struct shadow_page *page, unsigned shift)
{
    unsigned count = SPACE_PAGE_SIZE >> shift;
    struct shadow_cell *cells = g_new0(struct shadow_cell, count);
    for (unsigned i = 0; page->cells && i < count; i++)
        cells[i] = *shadow_cell_at(page, i << shift);
    g_free(page->cells);
    page->cells = cells;
    page->shift = shift;
}

void shadow_store(struct shadow_page *page, uint64_t address, unsigned size, uint64_t flipped,
                  struct moment now, struct access_site site)
{
    unsigned shift = __builtin_ctzll(address | size);
    if (G_UNLIKELY(!page->cells || shift < page->shift))
        refine(page, shift);
    unsigned bytes = 1 << page->shift;
    uint64_t cell_bits = UINT64_MAX >> (64 - 8 * bytes);
    struct shadow_cell *cell = shadow_cell_at(page, address);
    for (unsigned offset = 0; offset < size; offset += bytes, cell++) {
        cell->written = now;
        if (flipped >> 8 * offset & cell_bits) {
            cell->changed = now;
            cell->site = site;
        }
    }
}
