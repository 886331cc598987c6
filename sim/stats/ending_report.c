#include "sim/stats/ending_report.h"

#include <inttypes.h>
#include <signal.h>

enum { STACK_WORDS_SEARCHED = 4096 };

/* Returns whether it could name a source line. */
static bool append_place(GString *text, struct program *program, uint64_t pc)
{
    const char *function = program_source_function(program, pc);
    struct source_line source = program_source_line(program, pc);
    if (function)
        g_string_append(text, function);
    if (source.file)
        g_string_append_printf(text, " at %s:%u", source.file, source.line);
    else
        g_string_append_printf(text, function ? " (pc 0x%" PRIx64 ")" : "code at 0x%" PRIx64, pc);
    return source.file != NULL;
}

/* Whether `address` follows a call from code that has source lines to code that may have none. */
static bool is_known_return(struct chip *chip, uint64_t address)
{
    const struct code_reader *code = &chip->code.code.reader;
    for (unsigned length = 2; length <= 4; length += 2) {
        struct instruction call = code->instruction_at(code->context, address - length);
        if (call.length != length || instruction_unit(&call) != UNIT_JUMP || call.rd != REG_RA)
            continue;
        return program_source_line(chip->program, address - 1).file &&
               (call.opcode != OP_JAL ||
                !program_source_line(chip->program, address - length + call.immediate).file);
    }
    return false;
}

/* The C library has neither source lines nor frame pointers, so the user's call is looked for among
 * the words of the stack, where one left over from an earlier call can mislead. */
static void append_caller(GString *text, struct chip *chip)
{
    uint64_t address = chip->ending.return_address;
    for (unsigned word = 0; !is_known_return(chip, address); word++) {
        if (word == STACK_WORDS_SEARCHED ||
            !address_space_read(&chip->space, chip->ending.stack_pointer + word * sizeof address,
                                &address, sizeof address))
            return;
    }
    g_string_append(text, address == chip->ending.return_address ? ", called from "
                                                                 : ", probably called from ");
    append_place(text, chip->program, address - 1);
}

char *ending_report(struct chip *chip, const char *difference)
{
    const struct ending *ending = &chip->ending;
    if (ending->outcome == OUTCOME_EXITED || ending->outcome == OUTCOME_LIMIT)
        return NULL;
    GString *text = g_string_new(NULL);
    if (ending->outcome == OUTCOME_CHECK_FAILED) {
        g_string_append_printf(text, "check failed: %s,", difference);
    } else if (ending->outcome == OUTCOME_DEADLOCK) {
        g_string_append(text, "deadlock: the program waits for ever");
    } else {
        g_string_append_printf(text, "%s (signal %d)", g_strsignal(ending->code), ending->code);
        if (ending->has_address && (ending->code == SIGSEGV || ending->code == SIGBUS))
            g_string_append_printf(text, " on address 0x%" PRIx64, ending->address);
    }
    g_string_append(text, " in ");
    if (!append_place(text, chip->program, ending->pc))
        append_caller(text, chip);
    return g_string_free(text, false);
}
