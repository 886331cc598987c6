/* Compiles a script in a small Forth-like language to bytecode, and interprets it. For each random
 * number the script takes its Collatz steps, its least factor and a Fibonacci number.
 *
 * Arguments: numbers, seed. */
#include "support.h"

#include <string.h>

enum { CODE_SIZE = 256, STACK_SIZE = 256, MOST_WORDS = 16, LARGEST_NUMBER = 1000000 };

static const char script[] =
    ": collatz 0 swap begin dup 1 > while"
    "  dup 2 mod if 3 * 1 + else 2 / then swap 1 + swap repeat drop ; "
    ": factor 2 begin over over dup * < if drop exit then over over mod while 1 + repeat"
    "  swap drop ; "
    ": fibonacci dup 1 > if dup 1 - fibonacci swap 2 - fibonacci + then ; "
    ": main dup collatz over factor + swap 12 mod fibonacci + ;";

/* Those from PUSH on are followed by an operand. */
enum opcode {
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    REMAINDER,
    LESS,
    GREATER,
    DUPLICATE,
    DROP,
    SWAP,
    OVER,
    RETURN,
    PUSH,
    CALL,
    JUMP,
    JUMP_IF_ZERO,
};

static const char *const primitives[PUSH] = {"+", "-",   "*",    "/",    "mod",  "<",
                                             ">", "dup", "drop", "swap", "over", "exit"};

struct program {
    int16_t code[CODE_SIZE];
    int length;
    const char *names[MOST_WORDS];
    int starts[MOST_WORDS];
    int words;
    int open[MOST_WORDS]; /* places that unfinished control structures refer to */
    int nesting;
};

/* Returns where the operand lies. */
static int emit(struct program *program, enum opcode opcode, int operand)
{
    program->code[program->length++] = opcode;
    if (opcode >= PUSH)
        program->code[program->length++] = operand;
    return program->length - 1;
}

static int find(const char *const *names, int count, const char *name)
{
    for (int i = 0; i < count; i++)
        if (strcmp(names[i], name) == 0)
            return i;
    return -1;
}

static void compile_token(struct program *program, const char *token)
{
    int primitive = find(primitives, PUSH, token);
    int word = find(program->names, program->words, token);
    if (primitive >= 0) {
        emit(program, primitive, 0);
    } else if (word >= 0) {
        emit(program, CALL, program->starts[word]);
    } else if (strcmp(token, ":") == 0) {
        program->names[program->words] = strtok(NULL, " ");
        program->starts[program->words++] = program->length;
    } else if (strcmp(token, ";") == 0) {
        emit(program, RETURN, 0);
    } else if (strcmp(token, "begin") == 0) {
        program->open[program->nesting++] = program->length;
    } else if (strcmp(token, "if") == 0 || strcmp(token, "while") == 0) {
        program->open[program->nesting++] = emit(program, JUMP_IF_ZERO, 0);
    } else if (strcmp(token, "else") == 0) {
        int condition = program->open[program->nesting - 1];
        program->open[program->nesting - 1] = emit(program, JUMP, 0);
        program->code[condition] = program->length;
    } else if (strcmp(token, "then") == 0) {
        program->code[program->open[--program->nesting]] = program->length;
    } else if (strcmp(token, "repeat") == 0) {
        program->nesting -= 2;
        emit(program, JUMP, program->open[program->nesting]);
        program->code[program->open[program->nesting + 1]] = program->length;
    } else {
        emit(program, PUSH, atoi(token));
    }
}

struct machine {
    long stack[STACK_SIZE];
    int returns[STACK_SIZE];
    long executed;
};

/* The top of the stack is kept in `top`, and the rest in memory. */
static long interpret(struct machine *machine, const int16_t *code, int next, long top)
{
    long *below = machine->stack;
    int calls = 0;
    for (;; machine->executed++) {
        long old_top = top;
        switch ((enum opcode)code[next++]) {
        case ADD:
            top = *below-- + top;
            break;
        case SUBTRACT:
            top = *below-- - top;
            break;
        case MULTIPLY:
            top = *below-- * top;
            break;
        case DIVIDE:
            top = top ? *below / top : 0;
            below--;
            break;
        case REMAINDER:
            top = top ? *below % top : 0;
            below--;
            break;
        case LESS:
            top = *below-- < top;
            break;
        case GREATER:
            top = *below-- > top;
            break;
        case DUPLICATE:
            *++below = top;
            break;
        case DROP:
            top = *below--;
            break;
        case SWAP:
            top = *below;
            *below = old_top;
            break;
        case OVER:
            top = *below;
            *++below = old_top;
            break;
        case RETURN:
            if (calls == 0)
                return top;
            next = machine->returns[--calls];
            break;
        case PUSH:
            *++below = top;
            top = code[next++];
            break;
        case CALL:
            machine->returns[calls++] = next + 1;
            next = code[next];
            break;
        case JUMP:
            next = code[next];
            break;
        case JUMP_IF_ZERO:
            next = top ? next + 1 : code[next];
            top = *below--;
            break;
        }
    }
}

int main(int argc, char **argv)
{
    long numbers = argument(argc, argv, 1, (struct parameter){"numbers", 500, 1, 100000000});
    struct random random = seed_argument(argc, argv, 2);

    char source[sizeof script];
    memcpy(source, script, sizeof script);
    struct program program = {0};
    for (const char *token = strtok(source, " "); token; token = strtok(NULL, " "))
        compile_token(&program, token);
    int entry = find(program.names, program.words, "main");
    if (entry < 0)
        fail("the script has no main");

    struct machine machine = {0};
    long total = 0;
    for (long i = 0; i < numbers; i++)
        total += interpret(&machine, program.code, program.starts[entry],
                           2 + random_below(&random, LARGEST_NUMBER));
    printf("total %ld after %ld operations\n", total, machine.executed);
    return 0;
}
