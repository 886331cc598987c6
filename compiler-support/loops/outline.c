#include "compiler-support/loops/outline.h"

static void note_invariant(const struct loop *loop, GPtrArray *found, LLVMValueRef value)
{
    if ((LLVMIsAArgument(value) || LLVMIsAInstruction(value)) && !loop_defines(loop, value) &&
        !g_ptr_array_find(found, value, NULL))
        g_ptr_array_add(found, value);
}

GPtrArray *outline_invariants(const struct loop *loop)
{
    GPtrArray *found = g_ptr_array_new();
    g_autoptr(GPtrArray) instructions = ir_instructions(loop->blocks);
    for (guint i = 0; i < instructions->len; i++)
        for (int k = 0; k < LLVMGetNumOperands(instructions->pdata[i]); k++)
            note_invariant(loop, found, LLVMGetOperand(instructions->pdata[i], k));
    g_autoptr(GArray) exits = loop_exits(loop);
    for (guint i = 0; i < exits->len; i++) {
        struct edge edge = g_array_index(exits, struct edge, i);
        g_autoptr(GPtrArray) phis = ir_phis(edge.to);
        for (guint k = 0; k < phis->len; k++)
            note_invariant(loop, found, ir_incoming(phis->pdata[k], edge.from));
    }
    return found;
}

static LLVMValueRef declare(const struct outline *outline)
{
    LLVMValueRef model = outline->original->function;
    LLVMContextRef context = ir_context(model);
    g_autoptr(GPtrArray) types = g_ptr_array_new();
    g_ptr_array_add(types, LLVMPointerTypeInContext(context, 0));
    for (guint i = 0; i < outline->invariants->len; i++)
        g_ptr_array_add(types, LLVMTypeOf(outline->invariants->pdata[i]));
    for (guint i = 0; i < outline->cells->len; i++)
        g_ptr_array_add(types, ir_access_type(g_array_index(outline->cells, struct cell, i).store));
    size_t length = 0;
    g_autofree char *name = g_strconcat(LLVMGetValueName2(model, &length), ".spice", NULL);
    return bridge_add_sibling(model, name,
                              LLVMFunctionType(LLVMVoidTypeInContext(context),
                                               (LLVMTypeRef *)types->pdata, types->len, false));
}

static LLVMValueRef exit_placeholder(LLVMValueRef function)
{
    LLVMModuleRef module = LLVMGetGlobalParent(function);
    LLVMValueRef placeholder = LLVMGetNamedFunction(module, "spice.exit");
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(ir_context(function)), NULL, 0, true);
    return placeholder ? placeholder : LLVMAddFunction(module, "spice.exit", type);
}

static void add_exit(struct outline *outline, LLVMBasicBlockRef block, GPtrArray *live_outs,
                     GPtrArray *slots)
{
    g_autoptr(Builder) builder = ir_builder_at_end(block);
    for (guint i = 0; i < slots->len; i++)
        g_ptr_array_add(live_outs, LLVMBuildLoad2(builder, LLVMGetAllocatedType(slots->pdata[i]),
                                                  slots->pdata[i], ""));
    g_ptr_array_add(outline->exits, ir_call(builder, exit_placeholder(outline->function),
                                            (LLVMValueRef *)live_outs->pdata, live_outs->len));
}

static void copy_exit(struct outline *outline, struct edge edge, GHashTable *copies,
                      GPtrArray *slots)
{
    LLVMBasicBlockRef block = ir_append_block(outline->function, "exit");
    ir_replace_successor(LLVMGetBasicBlockTerminator(g_hash_table_lookup(copies, edge.from)),
                         edge.to, block);
    g_autoptr(GPtrArray) live_outs = ir_phis(edge.to);
    for (guint i = 0; i < live_outs->len; i++) {
        LLVMValueRef value = ir_incoming(live_outs->pdata[i], edge.from);
        live_outs->pdata[i] = LLVMIsAConstant(value) ? value : g_hash_table_lookup(copies, value);
    }
    add_exit(outline, block, live_outs, slots);
    g_autoptr(Builder) builder = ir_builder_at_end(block);
    LLVMBuildUnreachable(builder);
}

static struct outline *begin(const struct loop *original, GArray *cells)
{
    struct outline *outline = g_new(struct outline, 1);
    *outline = (struct outline){
        .original = original,
        .invariants = outline_invariants(original),
        .cells = g_array_ref(cells),
        .edges = loop_exits(original),
        .exits = g_ptr_array_new(),
    };
    return outline;
}

static struct outline *finish(struct outline *outline, LLVMBasicBlockRef header, GHashTable *copies,
                              GPtrArray *slots)
{
    outline->loop = loop_new(outline->original->analysis, header);
    cells_promote(outline, copies, slots);
    verdicts_expose(outline->loop);
    junctions_add(outline);
    return outline;
}

struct outline *outline_new(const struct loop *original, GArray *cells)
{
    struct outline *outline = begin(original, cells);
    outline->function = declare(outline);
    LLVMBasicBlockRef entry = ir_append_block(outline->function, "entry");
    g_autoptr(Builder) builder = ir_builder_at_end(entry);

    g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(copies, original->preheader, entry);
    for (guint i = 0; i < outline->invariants->len; i++) {
        LLVMValueRef parameter = LLVMGetParam(outline->function, 1 + i);
        g_hash_table_insert(copies, outline->invariants->pdata[i], parameter);
        loop_export_range(original, outline->invariants->pdata[i], parameter);
    }
    g_autoptr(GPtrArray) slots = g_ptr_array_new();
    for (guint i = 0; i < cells->len; i++) {
        LLVMValueRef first = LLVMGetParam(outline->function, 1 + outline->invariants->len + i);
        g_array_index(cells, struct cell, i).first = first;
        g_ptr_array_add(slots, LLVMBuildAlloca(builder, LLVMTypeOf(first), "cell"));
        LLVMBuildStore(builder, first, slots->pdata[i]);
    }
    bridge_copy_blocks(original->blocks, outline->function, copies);
    LLVMBasicBlockRef header = g_hash_table_lookup(copies, original->header);
    LLVMBuildBr(builder, header);
    for (guint i = 0; i < outline->edges->len; i++)
        copy_exit(outline, g_array_index(outline->edges, struct edge, i), copies, slots);
    return finish(outline, header, copies, slots);
}

void outline_free(struct outline *outline)
{
    analysis_forget(outline->original->analysis, outline->function);
    if (outline->function != outline->original->function && !LLVMGetFirstUse(outline->function))
        LLVMDeleteFunction(outline->function);
    loop_free(outline->loop);
    g_ptr_array_unref(outline->invariants);
    g_array_unref(outline->cells);
    g_array_unref(outline->edges);
    g_ptr_array_unref(outline->exits);
    g_free(outline);
}

/* The exit's phis let go of the loop's values, so that only the call uses them. */
static void cut_exit(struct outline *outline, struct edge edge, GPtrArray *slots)
{
    LLVMBasicBlockRef block = bridge_split_edge(edge.from, edge.to);
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(block));
    g_autoptr(GPtrArray) live_outs = ir_phis(edge.to);
    for (guint i = 0; i < live_outs->len; i++) {
        LLVMValueRef phi = live_outs->pdata[i];
        live_outs->pdata[i] = ir_incoming(phi, block);
        ir_set_incoming(phi, block, LLVMGetPoison(LLVMTypeOf(phi)));
    }
    add_exit(outline, block, live_outs, slots);
    g_autoptr(Builder) builder = ir_builder_at_end(block);
    LLVMBuildBr(builder, edge.to);
}

struct outline *outline_open(const struct loop *original, GArray *cells)
{
    struct outline *outline = begin(original, cells);
    outline->function = original->function;
    g_autoptr(Builder) builder =
        ir_builder_before(LLVMGetBasicBlockTerminator(original->preheader));
    g_autoptr(GPtrArray) slots = g_ptr_array_new();
    for (guint i = 0; i < cells->len; i++) {
        struct cell *cell = &g_array_index(cells, struct cell, i);
        cell->store = LLVMInstructionClone(cell->store);
        LLVMSetOperand(cell->store, 0, LLVMGetPoison(ir_access_type(cell->store)));
        cell->first = cell_load(builder, cell);
        g_ptr_array_add(slots, ir_add_slot(outline->function, LLVMTypeOf(cell->first)));
        LLVMBuildStore(builder, cell->first, slots->pdata[i]);
    }
    for (guint i = 0; i < outline->edges->len; i++)
        cut_exit(outline, g_array_index(outline->edges, struct edge, i), slots);
    analysis_forget(original->analysis, outline->function);
    return finish(outline, original->header, NULL, slots);
}

static void close_exit(const struct outline *outline, LLVMValueRef exit, LLVMBasicBlockRef target)
{
    LLVMBasicBlockRef block = LLVMGetInstructionParent(exit), last = bridge_split_block(exit);
    g_autoptr(GPtrArray) phis = ir_phis(target);
    for (guint i = 0; i < phis->len; i++)
        ir_set_incoming(phis->pdata[i], last, LLVMGetOperand(exit, i));
    g_autoptr(Builder) builder = ir_builder_instead_of_terminator(block);
    for (guint i = 0; i < outline->cells->len; i++) {
        const struct cell *cell = &g_array_index(outline->cells, struct cell, i);
        cell_store(builder, cell, cell->first, LLVMGetOperand(exit, phis->len + i));
    }
    LLVMBuildBr(builder, last);
    LLVMInstructionEraseFromParent(exit);
}

void outline_close(struct outline *outline)
{
    for (guint i = 0; i < outline->exits->len; i++)
        close_exit(outline, outline->exits->pdata[i],
                   g_array_index(outline->edges, struct edge, i).to);
    for (guint i = 0; i < outline->cells->len; i++)
        LLVMDeleteInstruction(g_array_index(outline->cells, struct cell, i).store);
    outline_free(outline);
}
