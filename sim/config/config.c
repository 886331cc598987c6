/* Defaults, single changes, and the rules between keys. */
#include "sim/config/key.h"

#include <inttypes.h>
#include <string.h>

void config_init(struct config *config)
{
    for (const struct key *key = key_table; key < key_table + KEY_ROWS; key++)
        key_put(key, config, key->preset);
}

bool config_set(struct config *config, const char *assignment, GError **error)
{
    const char *equals = strchr(assignment, '=');
    if (!equals)
        return config_fail(error, "%s is not of the form KEY=VALUE", phrase_quote(assignment).text);
    g_autofree char *name = g_strstrip(g_strndup(assignment, equals - assignment));
    const struct key *key = key_find(name, error);
    uint64_t value;
    if (!key || !key_parse(key, equals + 1, &value, error))
        return false;
    key_put(key, config, value);
    return true;
}

static bool check_sets(const char *cache, uint64_t size, uint64_t ways, uint64_t line,
                       GError **error)
{
    if (size % (ways * line) == 0)
        return true;
    return config_fail(error,
                       "%s.size (%" PRIu64 ") must be a whole number of sets, each of %s.ways "
                       "(%" PRIu64 ") times %s.line (%" PRIu64 ") bytes; the next such size is "
                       "%" PRIu64,
                       cache, size, cache, ways, cache, line,
                       (size / (ways * line) + 1) * ways * line);
}

static bool break_line_rule(const struct config *config, const char *name, uint64_t value,
                            const char *rule, GError **error)
{
    return config_fail(error, "%s (%" PRIu64 ") must %s l2.line (%" PRIu64 ")", name, value, rule,
                       config->l2_line);
}

static bool check_lines(const struct config *config, GError **error)
{
    if (config->l1i_line > config->l2_line)
        return break_line_rule(config, "l1i.line", config->l1i_line, "not exceed", error);
    if (config->l1d_line > config->l2_line)
        return break_line_rule(config, "l1d.line", config->l1d_line, "not exceed", error);
    if (config->l3_line != config->l2_line)
        return break_line_rule(config, "l3.line", config->l3_line, "equal", error);
    if (config->bus_width > config->l2_line)
        return break_line_rule(config, "bus.width", config->bus_width, "not exceed", error);
    return true;
}

static bool check_core(const struct config *config, GError **error)
{
    enum { TWO_BUNDLES = 6 };
    bool out_of_order = config->core_model == CORE_OUT_OF_ORDER;
    if (out_of_order && !config->l1d_shared)
        return config_fail(error, "an out-of-order core with private caches is not modelled: "
                                  "core.model out-of-order needs l1d.shared true, as in spmt-ooo");
    if (!out_of_order && config->l1d_shared)
        return config_fail(error, "an in-order core with a shared L1 is not modelled: "
                                  "l1d.shared needs core.model out-of-order, as in spmt-ooo");
    if (out_of_order && config->coproc_enabled)
        return config_fail(error, "a coprocessor without a bus is not modelled: "
                                  "coproc.enabled needs core.model in-order, as in soc-coproc");
    return out_of_order || config->core_issue_width <= TWO_BUNDLES ||
           config_fail(error, "core.issue_width (%" PRIu64 ") must not exceed %d in order",
                       config->core_issue_width, TWO_BUNDLES);
}

/* An access that crosses from one line to the next needs both at once. */
static bool check_shared_l1(const struct config *config, GError **error)
{
    return config->l1d_size >= 2 * config->l1d_line ||
           config_fail(error,
                       "a shared l1d.size (%" PRIu64 ") must be at least twice l1d.line (%" PRIu64
                       ")",
                       config->l1d_size, config->l1d_line);
}

bool config_validate(const struct config *config, GError **error)
{
    if (!check_core(config, error) ||
        !check_sets("l1d", config->l1d_size, config->l1d_ways, config->l1d_line, error))
        return false;
    if (config->l1d_shared)
        return check_shared_l1(config, error);
    return check_sets("l1i", config->l1i_size, config->l1i_ways, config->l1i_line, error) &&
           check_sets("l2", config->l2_size, config->l2_ways, config->l2_line, error) &&
           check_sets("l3", config->l3_size, config->l3_ways, config->l3_line, error) &&
           check_lines(config, error);
}
