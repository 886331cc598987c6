#include "sim/check/twins.h"

bool twins_init(struct twins *twins, struct chip *real, struct chip *shadow)
{
    uint64_t top = real->cores[0].hart.reg[REG_SP];
    *twins = (struct twins){
        .real = real,
        .shadow = shadow,
        .runtime_data = program_objects_named(real->program, RUNTIME_PREFIX),
        .stack_top = top,
        .stack_size = real->config.process_stack,
        .stack_low = top,
        .saves_registers = program_function_named(real->program, "__sigsetjmp"),
    };
    written_bytes_init(&twins->written);
    return program_function_at(real->program, real->cores[0].hart.pc) != NULL;
}

void twins_destroy(struct twins *twins)
{
    written_bytes_destroy(&twins->written);
    g_array_unref(twins->runtime_data);
}

static bool is_stack(const struct twins *twins, uint64_t address)
{
    return twins->stack_top - 1 - address < twins->stack_size;
}

static bool is_runtime_data(const struct twins *twins, uint64_t address)
{
    for (unsigned i = 0; i < twins->runtime_data->len; i++) {
        struct address_range range = g_array_index(twins->runtime_data, struct address_range, i);
        if (address - range.address < range.size)
            return true;
    }
    return false;
}

bool twins_is_private(const struct twins *twins, uint64_t address)
{
    return is_stack(twins, address) || is_runtime_data(twins, address);
}

void twins_note_store(struct twins *twins, unsigned core, const struct op *op, uint64_t address,
                      unsigned size)
{
    if (core == 0 && is_stack(twins, address)) {
        twins->stack_low = MIN(twins->stack_low, address);
        return;
    }
    const struct function_symbol *setjmp = twins->saves_registers;
    if (!setjmp || (uint32_t)(op->site - setjmp->address) >= setjmp->size)
        written_bytes_add(&twins->written, address, size);
}

void twins_note_commit(struct twins *twins, uint64_t address, uint64_t bytes)
{
    written_bytes_add_mask(&twins->written, address, bytes);
}

/* A callee's local variable has one address on a worker's stack, and another in sequential code. */
static bool both_point_to_stacks(const struct twins *twins, uint64_t address)
{
    address &= -(uint64_t)sizeof address;
    return twins_is_private(twins, bytes_read(twins->real->space.base + address, sizeof address)) &&
           is_stack(twins, bytes_read(twins->shadow->space.base + address, sizeof address));
}

uint64_t twins_first_difference(const struct twins *twins, uint64_t stack_pointer)
{
    const uint8_t *real = twins->real->space.base, *shadow = twins->shadow->space.base;
    uint64_t first = 0;
    for (unsigned i = 0; i < twins->written.granules->len; i++) {
        struct written_granule granule =
            g_array_index(twins->written.granules, struct written_granule, i);
        if (memcmp(real + granule.address, shadow + granule.address, GRANULE_BYTES) == 0)
            continue;
        for (uint64_t bytes = granule.bytes; bytes; bytes &= bytes - 1) {
            uint64_t address = granule.address + __builtin_ctzll(bytes);
            bool dead = is_stack(twins, address) && address < stack_pointer;
            if (real[address] != shadow[address] && !dead && (!first || address < first) &&
                !is_runtime_data(twins, address) && !both_point_to_stacks(twins, address))
                first = address;
        }
    }
    return first;
}

static void copy_to_shadow(const struct twins *twins, uint64_t address, uint64_t size)
{
    memcpy(twins->shadow->space.base + address, twins->real->space.base + address, size);
}

void twins_forget(struct twins *twins, uint64_t stack_pointer, bool everything)
{
    for (unsigned i = 0; everything && i < twins->written.granules->len; i++)
        copy_to_shadow(twins,
                       g_array_index(twins->written.granules, struct written_granule, i).address,
                       GRANULE_BYTES);
    written_bytes_clear(&twins->written);

    uint64_t end = everything || !is_stack(twins, stack_pointer) ? twins->stack_top : stack_pointer;
    uint64_t start = MIN(twins->stack_low, is_stack(twins, stack_pointer) ? stack_pointer : end);
    if (everything || is_stack(twins, stack_pointer))
        copy_to_shadow(twins, start, end - start);
    twins->stack_low = twins->stack_top;
}
