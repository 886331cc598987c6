#include "sim/coproc/instruction_memory.h"

#include "sim/core/chip.h"

enum { IMAGES_KEPT = 64 };

struct code_image *code_image_new(struct chip *chip, struct address_range range)
{
    struct code_image *image = g_new0(struct code_image, 1);
    image->subset =
        (struct code_subset){range, chip->config.coproc_single, chip->config.coproc_double};
    code_cache_init(&image->cache, &chip->space, chip->program, &chip->model.coprocessor, 1,
                    chip->config.branch_histories);
    image->cache.code.subset = &image->subset;
    for (uint64_t pc = range.address; pc < range.address + range.size;) {
        const struct block *block = code_cache_block(&image->cache, pc);
        image->bytes += block->timing.fetch_bytes;
        pc = block->end;
    }
    return image;
}

void code_image_free(struct code_image *image)
{
    code_cache_destroy(&image->cache);
    g_free(image);
}

uint64_t code_image_address(const struct code_image *image)
{
    return 2 * SPACE_SIZE + image->subset.range.address * BUNDLE_BYTES;
}

void instruction_memory_clear(struct instruction_memory *memory)
{
    while (memory->images.length)
        code_image_free(g_queue_pop_head(&memory->images));
    memory->is_stale = false;
}

struct code_image *instruction_memory_find(struct instruction_memory *memory, struct chip *chip,
                                           struct address_range range)
{
    GQueue *images = &memory->images;
    if (memory->is_stale)
        instruction_memory_clear(memory);
    for (GList *link = images->head; link; link = link->next) {
        struct code_image *image = link->data;
        if (image->subset.range.address == range.address &&
            image->subset.range.size == range.size) {
            g_queue_unlink(images, link);
            g_queue_push_head_link(images, link);
            return image;
        }
    }
    while (images->length > IMAGES_KEPT && !((struct code_image *)images->tail->data)->is_resident)
        code_image_free(g_queue_pop_tail(images));
    g_queue_push_head(images, code_image_new(chip, range));
    return images->head->data;
}

void instruction_memory_load(struct instruction_memory *memory, uint64_t capacity)
{
    ((struct code_image *)memory->images.head->data)->is_resident = true;
    uint64_t used = 0;
    for (const GList *link = memory->images.head; link; link = link->next) {
        struct code_image *image = link->data;
        used += image->is_resident ? image->bytes : 0;
        image->is_resident &= used <= capacity;
    }
}
