#include "sim/stats/comparison.h"

#include "sim/stats/fields.h"

static json_t *ratio(const json_t *above, const json_t *below)
{
    double divisor = json_number_value(json_object_get(below, "cycles"));
    return divisor > 0 ? json_real(json_number_value(json_object_get(above, "cycles")) / divisor)
                       : json_null();
}

static json_t *compare_regions(const json_t *statistics, const json_t *baseline)
{
    json_t *list = json_array();
    size_t i, j;
    json_t *ours, *theirs;
    json_array_foreach(json_object_get(statistics, "regions"), i, ours)
    {
        json_array_foreach(json_object_get(baseline, "regions"), j, theirs)
        {
            if (!same_region(ours, theirs))
                continue;
            json_t *region = json_copy(theirs);
            json_object_del(region, "tls");
            json_object_set_new(region, "share", ratio(theirs, baseline));
            json_object_set_new(region, "speedup", ratio(theirs, ours));
            json_array_append_new(list, region);
        }
    }
    return list;
}

json_t *comparison_of(const json_t *statistics, const json_t *baseline, json_t *differences)
{
    if (!baseline)
        return json_pack("{so}", "differences", differences);
    return json_pack("{sosOsOsOsoso}", "differences", differences, "entries",
                     json_object_get(json_object_get(baseline, "timed_part"), "entries"), "cycles",
                     json_object_get(baseline, "cycles"), "instructions",
                     json_object_get(baseline, "instructions"), "speedup",
                     ratio(baseline, statistics), "regions", compare_regions(statistics, baseline));
}
