#include "sim/core/machine_model.h"

static struct core_model core_model_from(const struct config *config)
{
    return (struct core_model){
        .issue_width = config->core_issue_width,
        .memory_ports = config->core_memory_ports,
        .load_ports = config->core_load_ports,
        .store_ports = config->core_store_ports,
        .transfer_ports = config->core_transfer_ports,
        .integer_ports = config->core_integer_ports,
        .shift_ports = config->core_shift_ports,
        .float_ports = config->core_float_ports,
        .branch_ports = config->core_branch_ports,
        .predication_limit = config->core_predication_limit,
        .load_to_address = config->latency_load_to_address,
        .latency[UNIT_ALU] = config->latency_alu,
        .latency[UNIT_LONG_IMMEDIATE] = config->latency_alu,
        .latency[UNIT_SHIFT] = config->latency_alu,
        .latency[UNIT_EXTEND] = config->latency_alu,
        .latency[UNIT_VARIABLE_SHIFT] = config->latency_variable_shift,
        .latency[UNIT_LOAD] = config->l1d_latency,
        .latency[UNIT_FLOAT_LOAD] = config->l2_latency + config->latency_float_load,
        .latency[UNIT_ATOMIC] = config->l2_latency,
        .latency[UNIT_FLOAT] = config->latency_float,
        .latency[UNIT_FLOAT_COMPARE] = config->latency_float_compare,
        .latency[UNIT_TRANSFER] = config->latency_transfer,
        .latency[UNIT_MULTIPLY] = config->latency_multiply,
        .latency[UNIT_DIVIDE_32] = config->latency_divide_32,
        .latency[UNIT_DIVIDE_64] = config->latency_divide_64,
        .latency[UNIT_REMAINDER_32] = config->latency_divide_32 + config->latency_remainder,
        .latency[UNIT_REMAINDER_64] = config->latency_divide_64 + config->latency_remainder,
        .latency[UNIT_DIVIDE_S] = config->latency_divide_single,
        .latency[UNIT_DIVIDE_D] = config->latency_divide_double,
        .latency[UNIT_SQRT_S] = config->latency_sqrt_single,
        .latency[UNIT_SQRT_D] = config->latency_sqrt_double,
        .latency[UNIT_CONTROL] = config->latency_alu,
        .latency[UNIT_COUNTER] = config->latency_alu,
        .latency[UNIT_JUMP] = 1,
        .latency[UNIT_SYSTEM] = 1,
    };
}

static void unbundle(struct core_model *model)
{
    unsigned *latency = model->latency;
    model->is_unbundled = true;
    latency[UNIT_FLOAT_LOAD] = latency[UNIT_LOAD];
    latency[UNIT_TO_INTEGER] = latency[UNIT_FROM_INTEGER] =
        latency[UNIT_FLOAT] + latency[UNIT_TRANSFER];
}

static struct core_model coprocessor_model_from(const struct config *config)
{
    struct core_model model = core_model_from(config);
    model.loads_pass_loads = true;
    model.issue_width = config->coproc_issue_width;
    model.memory_ports = config->coproc_memory_ports;
    model.load_ports = config->coproc_load_ports;
    model.store_ports = config->coproc_store_ports;
    model.transfer_ports = config->coproc_transfer_ports;
    model.integer_ports = config->coproc_integer_ports;
    model.shift_ports = config->coproc_shift_ports;
    model.float_ports = config->coproc_float_ports;
    model.branch_ports = config->coproc_branch_ports;
    model.predication_limit = config->coproc_predication_limit;
    model.latency[UNIT_LOAD] = model.latency[UNIT_FLOAT_LOAD] = config->coproc_local_latency;
    return model;
}

static struct branch_model branch_model_from(const struct config *config, bool has_l1i)
{
    bool out_of_order = config->core_model == CORE_OUT_OF_ORDER;
    unsigned slower_fetch = has_l1i ? config->l1i_latency - 1 : 0;
    return (struct branch_model){
        .histories = config->branch_histories,
        .history_bits = config->branch_history_bits,
        .counters = config->branch_counters,
        .return_stack = config->branch_return_stack,
        .taken_penalty = config->branch_taken_penalty + slower_fetch,
        .return_penalty = config->branch_return_penalty + slower_fetch,
        .indirect_penalty = config->branch_indirect_penalty + slower_fetch,
        .mispredict_penalty = config->branch_mispredict_penalty + slower_fetch,
        .mispredict_flag = out_of_order ? MISPREDICTED : 0,
    };
}

static struct private_caches_model caches_model_from(const struct config *config)
{
    return (struct private_caches_model){
        .l1i = {config->l1i_size, config->l1i_ways, config->l1i_line},
        .l1d = {config->l1d_size, config->l1d_ways, config->l1d_line},
        .l2 = {config->l2_size, config->l2_ways, config->l2_line},
        .l1d_latency = config->l1d_latency,
        .l2_latency = config->l2_latency,
        .l2_banks = config->l2_banks,
        .l2_conflict_penalty = config->l2_conflict_penalty,
        .outstanding_loads = config->l2_outstanding_loads,
        .store_buffer = config->l2_store_buffer,
    };
}

/* Each instruction is one operation, and every access goes to L1. */
static struct window_model window_model_from(const struct config *config,
                                             const struct core_model *in_order)
{
    struct window_model model = {.size = config->core_window, .width = config->core_issue_width};
    for (unsigned unit = 0; unit < UNIT_COUNT; unit++)
        model.latency[unit] = MAX(in_order->latency[unit], 1);
    model.latency[UNIT_FLOAT_LOAD] = model.latency[UNIT_ATOMIC] = config->l1d_latency;
    model.latency[UNIT_TO_INTEGER] = model.latency[UNIT_FROM_INTEGER] = config->latency_float;
    return model;
}

struct machine_model machine_model_from(const struct config *config)
{
    bool out_of_order = config->core_model == CORE_OUT_OF_ORDER;
    struct machine_model model = {.core = core_model_from(config),
                                  .coprocessor = coprocessor_model_from(config),
                                  .branches = branch_model_from(config, !out_of_order),
                                  .coprocessor_branches = branch_model_from(config, false),
                                  .caches = caches_model_from(config)};
    model.window = window_model_from(config, &model.core);
    /* Its blocks end at every branch, and their schedule is not used. */
    if (out_of_order) {
        model.core.predication_limit = 0;
        model.core.issue_width = 1;
    } else if (!config->core_bundled) {
        unbundle(&model.core);
    }
    return model;
}
