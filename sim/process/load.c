/* Lays out a new process as execve does. */
#include "sim/process/backing.h"
#include "sim/process/state.h"

#include <string.h>

/* li a7, 139 (rt_sigreturn); ecall. libgcc's unwinder knows a signal frame by these two words. */
static const uint32_t trampoline[] = {0x08b00893, 0x00000073};

#define EXTENSION(letter) (1 << ((letter) - 'A'))

enum {
    RV64GC = EXTENSION('I') | EXTENSION('M') | EXTENSION('A') | EXTENSION('F') | EXTENSION('D') |
             EXTENSION('C'),
    RANDOM_SIZE = 16,
};

static bool load_segments(struct process *process, const struct program *program, GError **error)
{
    struct address_space *space = process->space;
    uint64_t end = 0;
    for (unsigned i = 0; i < program->segments->len; i++) {
        const struct segment *segment = &g_array_index(program->segments, struct segment, i);
        uint64_t start = page_floor(segment->address);
        if (start < end) { /* the page is the previous segment's too */
            address_space_protect(space, start, SPACE_PAGE_SIZE,
                                  segment->permissions | space->pages[start >> SPACE_PAGE_SHIFT]);
            start = end;
        }
        end = page_ceiling(segment->address + segment->size);
        if (start < end && mappings_map(process, start, end - start, segment->permissions))
            return program_refuse(program, error, "is larger than process.memory allows");
        if (!program_read(program, segment->file_offset, space->base + segment->address,
                          segment->file_size))
            return program_refuse(program, error, "cannot be read");
        uint64_t file_end = page_ceiling(segment->address + segment->file_size);
        if (segment->file_size && start < file_end)
            backings_add(process, (struct backing){.address = start, .size = file_end - start});
    }
    mappings_start_heap(&process->mappings, end);
    return true;
}

static uint64_t push(struct process *process, const void *bytes, uint64_t size)
{
    uint64_t address = process->hart->reg[REG_SP] -= size;
    memcpy(process->space->base + address, bytes, size);
    return address;
}

static uint64_t space_for(char *const *strings)
{
    uint64_t size = 0;
    for (; *strings; strings++)
        size += strlen(*strings) + 1 + sizeof(uint64_t);
    return size;
}

/* Last first, so that the strings ascend in memory and `words` can grow at its front. */
static void push_strings(struct process *process, char *const *strings, GArray *words)
{
    unsigned count = g_strv_length((char **)strings);
    uint64_t *addresses = g_new0(uint64_t, count + 1);
    for (unsigned i = count; i-- > 0;)
        addresses[i] = push(process, strings[i], strlen(strings[i]) + 1);
    g_array_prepend_vals(words, addresses, count + 1);
    g_free(addresses);
}

static void build_stack(struct process *process, const struct program *program,
                        char *const *arguments, char *const *environment)
{
    uint8_t random[RANDOM_SIZE];
    process_random_bytes(process, random, sizeof random);
    process->hart->reg[REG_SP] = STACK_TOP;
    uint64_t random_address = push(process, random, sizeof random);
    uint64_t path_address = push(process, GUEST_PATH, sizeof GUEST_PATH);
    const uint64_t auxiliary[][2] = {
        {AT_HWCAP, RV64GC},
        {AT_PAGESZ, SPACE_PAGE_SIZE},
        {AT_CLKTCK, CLOCK_TICKS_PER_SECOND},
        {AT_PHDR, program->headers_address},
        {AT_PHENT, sizeof(Elf64_Phdr)},
        {AT_PHNUM, program->header_count},
        {AT_BASE, 0},
        {AT_FLAGS, 0},
        {AT_ENTRY, program->entry},
        {AT_UID, GUEST_USER},
        {AT_EUID, GUEST_USER},
        {AT_GID, GUEST_USER},
        {AT_EGID, GUEST_USER},
        {AT_SECURE, 0},
        {AT_RANDOM, random_address},
        {AT_EXECFN, path_address},
        {AT_NULL, 0},
    };
    g_autoptr(GArray) words = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_array_append_vals(words, auxiliary, 2 * G_N_ELEMENTS(auxiliary));
    push_strings(process, environment, words);
    push_strings(process, arguments, words);
    uint64_t argument_count = g_strv_length((char **)arguments);
    g_array_prepend_val(words, argument_count);

    uint64_t size = words->len * sizeof(uint64_t);
    process->hart->reg[REG_SP] -= (process->hart->reg[REG_SP] - size) % 16;
    push(process, words->data, size);
}

bool process_load(struct process *process, const struct program *program,
                  const struct process_launch *launch, GError **error)
{
    /* libc scans argv[0], and its length shifts the stack: the real one would change the timing. */
    g_auto(GStrv) arguments = g_strdupv((char **)launch->arguments);
    g_free(arguments[0]);
    arguments[0] = g_strdup(GUEST_NAME);
    char *const *environment = launch->environment ? launch->environment : (char *[]){NULL};

    uint64_t stack_size = page_ceiling(CLAMP(launch->stack_size, 1, LARGEST_STACK));
    if (space_for(arguments) + space_for(environment) > stack_size / 4)
        return program_refuse(program, error,
                              "its arguments and environment exceed a quarter of process.stack");
    struct mappings *mappings = &process->mappings;
    mappings->limit += stack_size + SPACE_PAGE_SIZE;
    mappings->stack_bottom = STACK_TOP - stack_size;
    mappings_map(process, mappings->stack_bottom, stack_size,
                 PAGE_READ | PAGE_WRITE | (program->executable_stack ? PAGE_EXECUTE : 0));
    mappings_map(process, SIGNAL_TRAMPOLINE, SPACE_PAGE_SIZE, PAGE_READ | PAGE_EXECUTE);
    memcpy(process->space->base + SIGNAL_TRAMPOLINE, trampoline, sizeof trampoline);
    if (!load_segments(process, program, error))
        return false;

    *process->hart = (struct hart){.pc = program->entry};
    build_stack(process, program, arguments, environment);
    return true;
}
