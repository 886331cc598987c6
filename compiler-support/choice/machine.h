/* What the estimates need to know of the target machine. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Latencies are in cycles, and sizes in bytes. */
struct machine {
    double cores, speculates, issue_width;
    double alu, load_to_address, float_load, float_operation, float_compare, transfer;
    double multiply, divide, float_divide, mispredict;
    double l1_size, l1_line, l1_latency, l2_size, l2_latency, l3_size, l3_latency, memory_latency;
    double bus_width, bus_latency, bus_stages, message_latency;
    double has_coprocessor, coproc_single, coproc_double, coproc_issue_width;
    double local_memory, instruction_memory, dma_setup_latency, dma_cycles_per_1000_bytes;
};

/* `yaml` is what spmtsim --print-config prints. */
bool machine_parse(struct machine *machine, const char *yaml, GError **error);
