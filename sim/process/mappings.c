#include "sim/process/backing.h"
#include "sim/process/state.h"

enum { MOST_HOLES = 1 << 18 }; /* bounds host memory; Linux itself allows 65,530 mappings */

struct hole {
    uint64_t start, end;
};

static int compare_addresses(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
    return compare_numbers(((const struct hole *)a)->end, ((const struct hole *)b)->end);
}

static int compare_sizes(const void *first, const void *second)
{
    const struct hole *a = first, *b = second;
    int order = compare_numbers(a->end - a->start, b->end - b->start);
    return order ? order : compare_numbers(b->start, a->start);
}

static void add_hole(struct mappings *mappings, uint64_t start, uint64_t end)
{
    if (start >= end)
        return;
    struct hole *hole = g_memdup2(&(struct hole){start, end}, sizeof *hole);
    g_tree_insert(mappings->holes_by_address, hole, hole);
    g_tree_insert(mappings->holes_by_size, hole, hole);
}

static struct hole *first_hole_reaching(const struct mappings *mappings, uint64_t address)
{
    GTreeNode *node = g_tree_lower_bound(mappings->holes_by_address, &(struct hole){0, address});
    return node ? g_tree_node_key(node) : NULL;
}

/* Removes the holes that overlap or touch a range; returns the range widened to cover them. */
static struct hole remove_holes(struct mappings *mappings, uint64_t start, uint64_t end)
{
    struct hole span = {start, end};
    for (struct hole *hole; (hole = first_hole_reaching(mappings, start)) && hole->start <= end;) {
        span = (struct hole){MIN(span.start, hole->start), MAX(span.end, hole->end)};
        g_tree_remove(mappings->holes_by_size, hole);
        g_tree_remove(mappings->holes_by_address, hole);
    }
    return span;
}

static void mark_used(struct mappings *mappings, uint64_t address, uint64_t size)
{
    struct hole span = remove_holes(mappings, address, address + size);
    add_hole(mappings, span.start, address);
    add_hole(mappings, address + size, span.end);
}

static void mark_free(struct mappings *mappings, uint64_t address, uint64_t size)
{
    struct hole span = remove_holes(mappings, address, address + size);
    add_hole(mappings, MAX(span.start, mappings->heap_start), MIN(span.end, MAPPING_CEILING));
}

void mappings_init(struct mappings *mappings, uint64_t limit)
{
    *mappings = (struct mappings){
        .holes_by_address = g_tree_new_full(compare_addresses, NULL, g_free, NULL),
        .holes_by_size = g_tree_new(compare_sizes),
        .backings = backings_new(),
        .limit = limit,
        .heap_start = MAPPING_CEILING,
    };
}

void mappings_start_heap(struct mappings *mappings, uint64_t address)
{
    mappings->heap_start = mappings->heap_end = address;
    add_hole(mappings, address, MAPPING_CEILING);
}

void mappings_destroy(struct mappings *mappings)
{
    g_tree_unref(mappings->backings);
    g_tree_unref(mappings->holes_by_size);
    g_tree_unref(mappings->holes_by_address);
}

uint64_t mappings_find(const struct mappings *mappings, uint64_t size)
{
    /* Of holes of this size, the key is the highest possible, so it sorts before them all. */
    struct hole key = {SPACE_SIZE, SPACE_SIZE + size};
    GTreeNode *node = g_tree_lower_bound(mappings->holes_by_size, &key);
    return node ? ((const struct hole *)g_tree_node_key(node))->end - size : 0;
}

bool mappings_are_free(const struct mappings *mappings, uint64_t address, uint64_t size)
{
    const struct hole *hole = first_hole_reaching(mappings, address);
    return hole && hole->start <= address && size <= hole->end - address;
}

uint64_t mappings_room(const struct process *process)
{
    uint64_t limit = MIN(process->mappings.limit, process->limits[RLIMIT_AS].rlim_cur);
    return limit - MIN(limit, process->mappings.mapped);
}

uint64_t mappings_bytes_in(const struct process *process, uint64_t address, uint64_t size)
{
    if (mappings_are_free(&process->mappings, address, size))
        return 0;
    const uint8_t *pages = process->space->pages + (address >> SPACE_PAGE_SHIFT);
    uint64_t count = 0;
    for (uint64_t i = 0; i < size >> SPACE_PAGE_SHIFT; i++)
        count += pages[i] != 0;
    return count << SPACE_PAGE_SHIFT;
}

/* Mapping between free neighbours adds a hole, and so does unmapping between mapped ones. */
static bool too_fragmented(const struct process *process, uint64_t address, uint64_t size,
                           bool neighbours_mapped)
{
    return g_tree_nnodes(process->mappings.holes_by_address) >= MOST_HOLES &&
           address_space_page_has(process->space, address - 1, PAGE_MAPPED) == neighbours_mapped &&
           address_space_page_has(process->space, address + size, PAGE_MAPPED) == neighbours_mapped;
}

int mappings_map(struct process *process, uint64_t address, uint64_t size, unsigned permissions)
{
    uint64_t added = size - mappings_bytes_in(process, address, size);
    if (added > mappings_room(process) || too_fragmented(process, address, size, false))
        return -ENOMEM;
    backings_remove(process, address, size);
    address_space_map(process->space, address, size, permissions);
    mark_used(&process->mappings, address, size);
    process->mappings.mapped += added;
    process->mappings.most_mapped = MAX(process->mappings.most_mapped, process->mappings.mapped);
    return 0;
}

int mappings_unmap(struct process *process, uint64_t address, uint64_t size)
{
    uint64_t removed = mappings_bytes_in(process, address, size);
    if (removed == 0)
        return 0;
    if (too_fragmented(process, address, size, true))
        return -ENOMEM;
    backings_remove(process, address, size);
    address_space_unmap(process->space, address, size);
    mark_free(&process->mappings, address, size);
    process->mappings.mapped -= removed;
    return 0;
}

void mappings_move(struct process *process, uint64_t from, uint64_t to, uint64_t size)
{
    backings_move(process, from, to, size);
    address_space_move(process->space, from, to, size);
    mark_free(&process->mappings, from, size);
    mark_used(&process->mappings, to, size);
}

void mappings_grow_stack(struct process *process, uint64_t size)
{
    struct mappings *mappings = &process->mappings;
    uint64_t wanted = STACK_TOP - page_floor(MIN(size, LARGEST_STACK));
    if (wanted >= mappings->stack_bottom)
        return;
    /* An unlimited stack must not take all the memory from the heap. */
    uint64_t growth = MIN(mappings->stack_bottom - wanted, page_floor(mappings_room(process) / 2));
    uint64_t bottom = mappings->stack_bottom - growth;
    unsigned permissions = process->space->pages[(STACK_TOP - 1) >> SPACE_PAGE_SHIFT];
    if (growth && mappings_bytes_in(process, bottom, growth) == 0 &&
        mappings_map(process, bottom, growth, permissions) == 0)
        mappings->stack_bottom = bottom;
}

GString *mappings_describe(const struct process *process)
{
    enum { SHOWN = PAGE_MAPPED | PAGE_READ | PAGE_WRITE | PAGE_EXECUTE };
    const uint8_t *pages = process->space->pages;
    GString *text = g_string_new(NULL);
    for (uint64_t start = 0, end; start < SPACE_SIZE; start = end) {
        const struct hole *hole = first_hole_reaching(&process->mappings, start + 1);
        if (hole && hole->start == start) {
            end = hole->end;
            continue;
        }
        unsigned flags = pages[start >> SPACE_PAGE_SHIFT] & SHOWN;
        uint64_t limit = hole ? hole->start : SPACE_SIZE;
        for (end = start; end < limit && (pages[end >> SPACE_PAGE_SHIFT] & SHOWN) == flags;)
            end += SPACE_PAGE_SIZE;
        if (flags)
            g_string_append_printf(text, "%08" PRIx64 "-%08" PRIx64 " %c%c%cp 00000000 00:00 0%s\n",
                                   start, end, flags & PAGE_READ ? 'r' : '-',
                                   flags & PAGE_WRITE ? 'w' : '-', flags & PAGE_EXECUTE ? 'x' : '-',
                                   end == STACK_TOP ? " [stack]" : "");
    }
    return text;
}
