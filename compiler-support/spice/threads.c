/* The main thread's and the workers' functions for a loop. Each only sets up arrays and calls the
 * run-time with a constant shape; inlining does the rest. */
#include "compiler-support/spice/chunk.h"
#include "compiler-support/spice/runtime.h"

/* A struct spice_shape. */
static LLVMValueRef add_shape(const struct chunk *chunk, LLVMValueRef storage, LLVMValueRef worker)
{
    uint64_t sizes[sizeof chunk->sizes / sizeof(uint64_t)];
    memcpy(sizes, &chunk->sizes, sizeof sizes);
    g_autoptr(GPtrArray) fields = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        g_ptr_array_add(fields, words_constant(storage, sizes[i]));
    const LLVMValueRef pointers[] = {storage,      chunk->run,    chunk->seed,
                                     chunk->merge, chunk->settle, worker};
    for (size_t i = 0; i < G_N_ELEMENTS(pointers); i++)
        g_ptr_array_add(fields, pointers[i]);

    LLVMValueRef contents = LLVMConstStructInContext(
        ir_context(storage), (LLVMValueRef *)fields->pdata, fields->len, false);
    LLVMValueRef shape =
        LLVMAddGlobal(LLVMGetGlobalParent(storage), LLVMTypeOf(contents), "spmt.shape");
    LLVMSetInitializer(shape, contents);
    LLVMSetGlobalConstant(shape, true);
    LLVMSetLinkage(shape, LLVMInternalLinkage);
    return shape;
}

static void build_leader(const struct chunk *chunk, LLVMValueRef shape)
{
    const struct spice_sizes *sizes = &chunk->sizes;
    LLVMValueRef function = chunk->outline->function;
    g_autoptr(Builder) builder = ir_builder_at_end(LLVMGetEntryBasicBlock(function));
    LLVMValueRef inputs = words_allocate(builder, sizes->input_words);
    LLVMValueRef state = words_allocate(builder, sizes->state_words);
    LLVMValueRef next = words_allocate(builder, sizes->state_words);
    if (chunk->bound)
        words_store(builder, inputs, SPICE_INPUT_BOUND, chunk->bound);
    inputs_store(&chunk->inputs, builder, inputs);
    for (unsigned i = 0; i < chunk->live_ins->count; i++)
        words_store(builder, state, chunk->live_ins->all[i].word, chunk->live_ins->all[i].first);

    runtime_call(builder, "lead", (LLVMValueRef[]){shape, inputs, state, next}, 4);
    for (unsigned word = sizes->first_reduction; word < sizes->state_words; word++)
        words_store(builder, LLVMGetParam(function, 0), word - sizes->first_reduction,
                    words_load(builder, state, word, words_type(state)));
    LLVMBuildRetVoid(builder);
    /* What LLVM has inferred of the callers, such as that they only read memory, stays true of all
     * that the program can see, as long as the run-time's work stays behind a call. */
    ir_add_attribute(function, "noinline");
    bridge_adopt_locations(function, chunk->outline->original->location);
}

LLVMValueRef threads_build(struct chunk *chunk)
{
    LLVMValueRef storage = runtime_add_storage(LLVMGetGlobalParent(chunk->run), "loop",
                                               spice_loop_bytes(&chunk->sizes));
    struct emitter worker = chunk_begin_function(chunk, ".worker", "w");
    LLVMValueRef shape = add_shape(chunk, storage, worker.function);
    LLVMValueRef inputs = words_allocate(worker.builder, chunk->sizes.input_words);
    LLVMValueRef state = words_allocate(worker.builder, chunk->sizes.state_words);
    LLVMBuildRet(worker.builder,
                 runtime_call(worker.builder, "serve", (LLVMValueRef[]){shape, inputs, state}, 3));
    chunk_end_function(chunk, &worker);
    build_leader(chunk, shape);
    return storage;
}
