#include "compiler-support/choice/machine.h"

#include "compiler-support/error.h"

#include <math.h>
#include <string.h>
#include <yaml.h>

static const struct {
    const char *key;
    size_t offset;
} parameters[] = {
#define PARAMETER(key, field) {key, offsetof(struct machine, field)}
    PARAMETER("cores", cores),
    PARAMETER("speculation.enabled", speculates),
    PARAMETER("speculation.message_latency", message_latency),
    PARAMETER("core.issue_width", issue_width),
    PARAMETER("latency.alu", alu),
    PARAMETER("latency.load_to_address", load_to_address),
    PARAMETER("latency.float_load", float_load),
    PARAMETER("latency.float", float_operation),
    PARAMETER("latency.float_compare", float_compare),
    PARAMETER("latency.transfer", transfer),
    PARAMETER("latency.multiply", multiply),
    PARAMETER("latency.divide_32", divide),
    PARAMETER("latency.divide_double", float_divide),
    PARAMETER("branch.mispredict_penalty", mispredict),
    PARAMETER("l1d.size", l1_size),
    PARAMETER("l1d.line", l1_line),
    PARAMETER("l1d.latency", l1_latency),
    PARAMETER("l2.latency", l2_latency),
    PARAMETER("l2.size", l2_size),
    PARAMETER("l3.size", l3_size),
    PARAMETER("l3.latency", l3_latency),
    PARAMETER("memory.latency", memory_latency),
    PARAMETER("bus.width", bus_width),
    PARAMETER("bus.latency", bus_latency),
    PARAMETER("bus.stages", bus_stages),
    PARAMETER("coproc.enabled", has_coprocessor),
    PARAMETER("coproc.single", coproc_single),
    PARAMETER("coproc.double", coproc_double),
    PARAMETER("coproc.issue_width", coproc_issue_width),
    PARAMETER("coproc.local_memory", local_memory),
    PARAMETER("coproc.instruction_memory", instruction_memory),
    PARAMETER("dma.setup_latency", dma_setup_latency),
    PARAMETER("dma.cycles_per_1000_bytes", dma_cycles_per_1000_bytes),
#undef PARAMETER
};

static yaml_node_t *member(yaml_document_t *document, yaml_node_t *mapping, const char *name)
{
    if (!mapping || mapping->type != YAML_MAPPING_NODE)
        return NULL;
    for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
         pair < mapping->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = yaml_document_get_node(document, pair->key);
        if (key->type == YAML_SCALAR_NODE && g_str_equal(key->data.scalar.value, name))
            return yaml_document_get_node(document, pair->value);
    }
    return NULL;
}

/* A number, a size such as 256KB, or a switch. */
static double value_of(const char *text)
{
    static const char units[] = "KMG";
    char *unit = NULL;
    double number = g_ascii_strtod(text, &unit);
    const char *scale = strpbrk(unit, units);
    if (unit == text)
        return g_str_equal(text, "true");
    return scale ? ldexp(number, 10 * (int)(strchr(units, *scale) - units + 1)) : number;
}

static bool read_parameters(struct machine *machine, yaml_document_t *document, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(parameters); i++) {
        g_auto(GStrv) path = g_strsplit(parameters[i].key, ".", -1);
        yaml_node_t *node = yaml_document_get_root_node(document);
        for (char **name = path; *name; name++)
            node = member(document, node, *name);
        if (!node || node->type != YAML_SCALAR_NODE)
            return COMPILER_FAIL(error,
                                 "spmtsim's machine has no key %s; is it of another version?",
                                 parameters[i].key);
        G_STRUCT_MEMBER(double, machine, parameters[i].offset) =
            value_of((const char *)node->data.scalar.value);
    }
    return true;
}

bool machine_parse(struct machine *machine, const char *yaml, GError **error)
{
    yaml_parser_t parser;
    yaml_document_t document;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)yaml, strlen(yaml));
    bool loaded = yaml_parser_load(&parser, &document);
    yaml_parser_delete(&parser);
    if (!loaded)
        return COMPILER_FAIL(error, "spmtsim --print-config did not print YAML");
    bool read = read_parameters(machine, &document, error);
    yaml_document_delete(&document);
    return read;
}
