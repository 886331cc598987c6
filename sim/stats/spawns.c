#include "sim/stats/spawns.h"

#include "sim/spmt/spmt.h"
#include "sim/stats/fields.h"

static const char *const kind_names[THREAD_KINDS] = {
    [THREAD_LOOP] = "loop",
    [THREAD_INDEPENDENT] = "independent",
    [THREAD_SPECULATIVE] = "speculative",
};

// clang-format off
#define EACH_COUNT(DO)                                                                             \
    DO(reached) DO(spawned) DO(committed) DO(squashed) DO(cancelled) DO(retired) DO(instructions)  \
    DO(cycles_run) DO(cycles_waited) DO(cycles_lost) DO(overlap)
// clang-format on

static void add_counts(struct spawn_counts *sum, const struct spawn_counts *counts)
{
#define ADD(field) sum->field += counts->field;
    EACH_COUNT(ADD)
#undef ADD
    for (int why = 0; why < REFUSALS; why++)
        sum->refused[why] += counts->refused[why];
}

static json_t *with_counts(json_t *object, const struct spawn_counts *counts)
{
#define SET(field) set_count(object, #field, counts->field);
    EACH_COUNT(SET)
#undef SET
    json_object_set_new(object, "mean_size",
                        json_real((double)counts->instructions / (double)MAX(counts->retired, 1)));
    json_t *refused = json_object();
#define REFUSAL(why, name, ...) set_count(refused, name, counts->refused[REFUSED_##why]);
#include "sim/spmt/refusals.def"
#undef REFUSAL
    json_object_set_new(object, "refused", refused);
    return object;
}

static json_t *describe_spawn(const struct program *program, const struct marker *marker)
{
    unsigned count;
    const struct region *region = &program_regions(program, &count)[marker->region];
    return json_pack("{sIsssosisi}", "point", (json_int_t)marker->point, "kind",
                     kind_names[marker->thread_kind], "file", text(region->source.file), "line",
                     region->source.line, "column", region->column);
}

static json_t *prediction(uint64_t predicted, uint64_t mispredicted, uint64_t waits)
{
    json_t *object = pair("predicted", predicted, "mispredicted", mispredicted);
    set_count(object, "waits", waits);
    return object;
}

static json_t *totals(const struct spmt_counts *counts, const struct spawn_counts *by_kind)
{
    struct spawn_counts all = {0};
    json_t *kinds = json_object();
    for (int kind = 0; kind < THREAD_KINDS; kind++) {
        add_counts(&all, &by_kind[kind]);
        json_object_set_new(kinds, kind_names[kind], with_counts(json_object(), &by_kind[kind]));
    }
    json_t *object = with_counts(json_object(), &all);
    json_object_set_new(object, "kinds", kinds);
    set_count(object, "preemptions", counts->preemptions);
    json_t *registers = prediction(counts->registers_predicted, counts->registers_mispredicted,
                                   counts->register_waits);
    set_count(registers, "deferred_saves", counts->deferred_saves);
    json_object_set_new(object, "registers", registers);
    json_object_set_new(
        object, "loads",
        prediction(counts->loads_predicted, counts->loads_mispredicted, counts->load_waits));
    return object;
}

/* Where the markers are inert, each spawn is still listed. */
void spawns_add_statistics(json_t *statistics, const struct chip *chip)
{
    const struct spawn_counts unheeded = {0};
    struct spawn_counts by_kind[THREAD_KINDS] = {0};
    json_t *list = json_array();
    unsigned count;
    const struct marker *markers = program_markers(chip->program, &count);
    for (unsigned i = 0; i < count; i++) {
        if (markers[i].kind != MARKER_SPAWN)
            continue;
        const struct spawn_counts *counts =
            chip->spmt ? spmt_spawn_counts(chip->spmt, json_array_size(list)) : &unheeded;
        add_counts(&by_kind[markers[i].thread_kind], counts);
        json_array_append_new(list,
                              with_counts(describe_spawn(chip->program, &markers[i]), counts));
    }
    json_object_set_new(
        statistics, "spmt",
        totals(chip->spmt ? spmt_counts(chip->spmt) : &(struct spmt_counts){0}, by_kind));
    json_object_set_new(statistics, "spawns", list);
}
