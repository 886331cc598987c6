/* Simulates a health service day by day. Each hospital serves its own town and takes referrals from
 * four smaller ones. A patient waits for a doctor, is examined, and is then treated or sent up.
 *
 * Arguments: levels, days, seed. */
#include "support.h"

#include <stdbool.h>

enum { DISTRICTS = 4, EXAMINATION_DAYS = 2, SHORTEST_TREATMENT = 3, TREATMENT_SPREAD = 12 };
enum { FALLS_ILL_PERCENT = 35, REFERRED_PERCENT = 15 };

struct patient {
    int days_waited, days_left, hospitals_seen;
    struct patient *next;
};

struct list {
    struct patient *first, *last;
};

struct outcome {
    long cured, days_waited, hospitals_seen, still_waiting;
    uint64_t checksum;
};

struct hospital {
    struct hospital *districts[DISTRICTS];
    bool can_refer;
    int free_doctors;
    struct list waiting, examined, treated;
    struct random random;
    struct outcome outcome;
};

static void append(struct list *list, struct patient *patient)
{
    patient->next = NULL;
    if (list->last)
        list->last->next = patient;
    else
        list->first = patient;
    list->last = patient;
}

static void take_out(struct list *list, struct patient *patient)
{
    struct patient *previous = NULL;
    for (struct patient *each = list->first; each != patient; each = each->next) {
        if (!each)
            fail("a patient is missing from a list");
        previous = each;
    }
    if (previous)
        previous->next = patient->next;
    else
        list->first = patient->next;
    if (list->last == patient)
        list->last = previous;
}

static struct hospital *found_hospital(int level, bool can_refer, struct random *random)
{
    if (level == 0)
        return NULL;
    struct hospital *hospital = allocate(1, sizeof *hospital);
    hospital->can_refer = can_refer;
    hospital->free_doctors = 1 + level + random_below(random, 3);
    hospital->random.state = random_next(random);
    for (int i = 0; i < DISTRICTS; i++)
        hospital->districts[i] = found_hospital(level - 1, true, random);
    return hospital;
}

static bool happens(struct hospital *hospital, uint32_t percent)
{
    return random_below(&hospital->random, 100) < percent;
}

static void arrive(struct hospital *hospital, struct patient *patient)
{
    patient->hospitals_seen++;
    append(&hospital->waiting, patient);
}

static void treat(struct hospital *hospital)
{
    for (struct patient *patient = hospital->treated.first, *next; patient; patient = next) {
        next = patient->next;
        if (--patient->days_left > 0)
            continue;
        struct outcome *outcome = &hospital->outcome;
        outcome->cured++;
        outcome->days_waited += patient->days_waited;
        outcome->hospitals_seen += patient->hospitals_seen;
        outcome->checksum = checksum_add(outcome->checksum, patient->days_waited);
        hospital->free_doctors++;
        take_out(&hospital->treated, patient);
        free(patient);
    }
}

/* Returns those who are sent up. */
static struct list examine(struct hospital *hospital)
{
    struct list referred = {0};
    for (struct patient *patient = hospital->examined.first, *next; patient; patient = next) {
        next = patient->next;
        if (--patient->days_left > 0)
            continue;
        take_out(&hospital->examined, patient);
        if (hospital->can_refer && happens(hospital, REFERRED_PERCENT)) {
            hospital->free_doctors++;
            append(&referred, patient);
        } else {
            patient->days_left =
                SHORTEST_TREATMENT + random_below(&hospital->random, TREATMENT_SPREAD);
            append(&hospital->treated, patient);
        }
    }
    return referred;
}

static void call_in(struct hospital *hospital)
{
    for (struct patient *patient = hospital->waiting.first, *next; patient; patient = next) {
        next = patient->next;
        if (hospital->free_doctors > 0) {
            hospital->free_doctors--;
            patient->days_left = EXAMINATION_DAYS;
            take_out(&hospital->waiting, patient);
            append(&hospital->examined, patient);
        } else {
            patient->days_waited++;
        }
    }
}

/* One day in a hospital and all below it. Returns the patients that it sends up. */
static struct list pass_day(struct hospital *hospital)
{
    for (int i = 0; i < DISTRICTS && hospital->districts[i]; i++) {
        struct list referred = pass_day(hospital->districts[i]);
        for (struct patient *patient = referred.first, *next; patient; patient = next) {
            next = patient->next;
            arrive(hospital, patient);
        }
    }
    treat(hospital);
    struct list referred = examine(hospital);
    call_in(hospital);
    if (happens(hospital, FALLS_ILL_PERCENT))
        arrive(hospital, allocate(1, sizeof(struct patient)));
    return referred;
}

__attribute__((noinline)) static void run_service(struct hospital *capital, int days)
{
    for (int day = 0; day < days; day++)
        if (pass_day(capital).first)
            fail("the capital has nowhere to send a patient");
}

/* Returns how many there were. */
static long send_home(struct list *list, struct outcome *total)
{
    long count = 0;
    for (struct patient *patient = list->first, *next; patient; patient = next, count++) {
        next = patient->next;
        total->checksum = checksum_add(total->checksum, patient->days_waited);
        total->checksum = checksum_add(total->checksum, patient->days_left);
        free(patient);
    }
    return count;
}

static void close_down(struct hospital *hospital, struct outcome *total)
{
    if (!hospital)
        return;
    for (int i = 0; i < DISTRICTS; i++)
        close_down(hospital->districts[i], total);
    total->cured += hospital->outcome.cured;
    total->days_waited += hospital->outcome.days_waited;
    total->hospitals_seen += hospital->outcome.hospitals_seen;
    total->checksum = checksum_add(total->checksum, hospital->outcome.checksum);
    total->still_waiting += send_home(&hospital->waiting, total);
    send_home(&hospital->examined, total);
    send_home(&hospital->treated, total);
    free(hospital);
}

int main(int argc, char **argv)
{
    int levels = argument(argc, argv, 1, (struct parameter){"levels", 4, 1, 10});
    int days = argument(argc, argv, 2, (struct parameter){"days", 100, 1, 1000000});
    struct random random = seed_argument(argc, argv, 3);

    struct hospital *capital = found_hospital(levels, false, &random);
    run_service(capital, days);
    struct outcome total = {0};
    close_down(capital, &total);
    printf("%ld cured after %ld days of waiting and %ld visits; %ld still wait\n", total.cured,
           total.days_waited, total.hospitals_seen, total.still_waiting);
    printf("checksum %016" PRIx64 "\n", total.checksum);
    return 0;
}
