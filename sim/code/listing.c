#include "sim/code/listing.h"

#include "isa/disassemble.h"

#include <inttypes.h>

static void note_start(GHashTable *starts, uint64_t pc)
{
    g_hash_table_add(starts, GSIZE_TO_POINTER(pc));
}

static GHashTable *branch_targets(struct guest_code *code, const struct core_model *model,
                                  const struct function_symbol *function)
{
    GHashTable *starts = g_hash_table_new(NULL, NULL);
    struct basic_block block;
    for (uint64_t pc = function->address; pc < function->address + function->size; pc = block.end) {
        note_start(starts, pc);
        basic_block_read(&block, &code->reader, model, pc);
        for (const struct block_instruction *at = block.at; at < block.at + block.count; at++) {
            enum unit unit = instruction_unit(&at->instruction);
            if ((unit == UNIT_BRANCH && !at->predicates) ||
                (unit == UNIT_JUMP && at->instruction.opcode != OP_JALR))
                note_start(starts, at->pc + at->instruction.immediate);
        }
    }
    return starts;
}

static void list_block(GString *text, struct guest_code *code, const struct bundler *bundler,
                       uint64_t pc)
{
    struct basic_block block;
    struct schedule schedule;
    basic_block_read(&block, &code->reader, &bundler->model, pc);
    schedule_block(&schedule, &block, bundler);

    struct source_line source = program_source_line(code->program, pc);
    g_string_append_printf(text, "\nblock 0x%" PRIx64 ": instructions %u", pc, block.count);
    if (!bundler->model.is_unbundled)
        g_string_append_printf(text, ", bundles %u", schedule.bundle_count);
    g_string_append_printf(text, ", cycles %u",
                           schedule.groups[schedule.group_count - 1].cycle + 1);
    if (source.file)
        g_string_append_printf(text, " (%s:%u)", source.file, source.line);
    g_string_append_c(text, '\n');
    disassemble_block(text, &block, &schedule);
}

char *listing_of_function(struct guest_code *code, const struct bundler *bundler,
                          const struct function_symbol *function)
{
    g_autoptr(GHashTable) starts = branch_targets(code, &bundler->model, function);
    GString *text = g_string_new(function->name);
    g_string_append(text, ":\n");
    for (uint64_t pc = function->address; pc < function->address + function->size; pc += 2) {
        if (g_hash_table_contains(starts, GSIZE_TO_POINTER(pc)))
            list_block(text, code, bundler, pc);
    }
    return g_string_free(text, false);
}
