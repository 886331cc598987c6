/* One scenario for each thing that the partitioner does. A comment "spmt: ..." gives what the
 * report must say of the thread that is chosen on its line, after training on that scenario. */
#include "../spice/scenario.h"

#include <math.h>

#define APART __attribute__((noinline)) static

enum { ITEMS = 256, TRIPS = 80 };

static long items[ITEMS], spare[ITEMS];
static long calls, leaves, glimpses;

/* A few hundred instructions that depend on nothing but `x`. */
APART unsigned long churn(unsigned long x)
{
    for (int i = 0; i < 60; i++)
        x = (x ^ x >> 7) * 5 + i;
    return x;
}

static void refill(int round)
{
    for (int i = 0; i < ITEMS; i++)
        items[i] = (i * 7919 + round * 104729) % 1009;
}

SCENARIO list_cursor(struct node *list, int round)
{
    long sum = 0;
    for (; list; list = list->next) /* spmt: loop thread.*1 precomputed, 0 late, sum */
        sum += churn(list->value + round) % 1000;
    return sum;
}

SCENARIO first_minimum(struct node *list, int round)
{
    unsigned long least = -1;
    int id = -1;
    for (; list; list = list->next) { /* spmt: loop thread.*selected, selected */
        unsigned long key = churn(list->weight + round) % 16;
        if (key < least) {
            least = key;
            id = list->id;
        }
    }
    return id;
}

SCENARIO ordered_sum(struct node *list, int round)
{
    double sum = list->score;
    for (int i = 0; i < 8 * TRIPS; i++) { /* spmt: chunks of.*0 late, replayed */
        double x = sqrt(i + round) / (i % 7 + 0.3) + sqrt(3 * i + 1.5) / (i % 5 + 0.7);
        if (i % 3)
            sum += x * x / (x + 1e-9 * i);
    }
    long bits;
    memcpy(&bits, &sum, sizeof bits);
    return bits;
}

SCENARIO checksum_with_early_exit(struct node *list UNUSED, int round)
{
    unsigned long hash = round;
    for (int i = 0; i < TRIPS; i++) { /* spmt: loop thread.*0 late, replayed */
        unsigned long x = churn(i);
        if (i > TRIPS / 2 && x % 64 == (unsigned)round)
            break;
        hash = (hash ^ x) * 1099511628211U;
    }
    return hash;
}

SCENARIO leaping_generator(struct node *list UNUSED, int round)
{
    unsigned seed = round;
    long inside = 0;
    for (int i = 0; i < 32 * TRIPS + round; i++) { /* spmt: chunks of.*precomputed, 0 late */
        seed = (seed * 1103515245 + 12345) & 0x7fffffff;
        inside += (seed >> 8) % 1000 < 300;
    }
    return inside + seed;
}

static unsigned long shared_seed = 1;

APART unsigned long reseeding_churn(unsigned long x)
{
    if (x == 0)
        shared_seed = 1;
    return churn(x);
}

SCENARIO seed_in_memory(struct node *list UNUSED, int round)
{
    unsigned long mix = round;
    for (int i = 0; i < TRIPS; i++) { /* spmt: loop thread.*3 precomputed */
        shared_seed ^= shared_seed << 13;
        shared_seed ^= shared_seed >> 7;
        mix ^= reseeding_churn(shared_seed);
    }
    return mix;
}

SCENARIO string_cursor(struct node *list UNUSED, int round)
{
    static char text[TRIPS * 8];
    for (size_t i = 0; i + 2 < sizeof text; i++)
        text[i] = (i * i + round) % 11 == 1 || i % 9 == 8 ? 0 : 'a';
    long sum = 0;
    /* spmt: loop thread.*1 precomputed, 0 late */
    for (const char *word = text; word < text + sizeof text - 1; word += strlen(word) + 1)
        sum += churn(word - text) % 100;
    return sum;
}

APART long larger_half(const long *from, int count)
{
    if (count == 1)
        return churn(*from) % 1000;
    long left = larger_half(from, count / 2); /* spmt: control-independent.*1 late */
    long right = larger_half(from + count / 2, count - count / 2);
    return left > right ? left - right / 2 : right - left / 3;
}

SCENARIO two_recursive_calls(struct node *list UNUSED, int round)
{
    refill(round);
    return larger_half(items, ITEMS / 4);
}

APART void sort(int low, int high)
{
    if (high - low < 2)
        return;
    int middle = (low + high) / 2, left = low, right = middle;
    sort(low, middle); /* spmt: control-independent.*waits for its parent */
    sort(middle, high);
    for (int i = low; i < high; i++)
        spare[i] = right == high || (left < middle && items[left] <= items[right]) ? items[left++]
                                                                                   : items[right++];
    for (int i = low; i < high; i++)
        items[i] = spare[i];
}

SCENARIO merge_waits(struct node *list UNUSED, int round)
{
    refill(round);
    sort(0, ITEMS);
    return items[round] + items[ITEMS / 2];
}

APART long counted_halves(const long *from, int count)
{
    calls++;
    if (count == 1) {
        leaves += *from % 3;
        return *from;
    }
    /* spmt: control-independent.*counts (calls|leaves) by itself.*counts (calls|leaves) by */
    long left = counted_halves(from, count / 2);
    return left * 3 % 1009 - counted_halves(from + count / 2, count - count / 2) / 2;
}

SCENARIO counters_in_recursion(struct node *list UNUSED, int round)
{
    refill(round);
    long result = counted_halves(items, ITEMS);
    return result + 1000 * calls + leaves;
}

APART void branch_out(int depth, unsigned long x)
{
    if (depth == 0) {
        leaves++;
        return;
    }
    for (unsigned long i = 0; i < 3 + x % 2; i++) { /* spmt: loop thread.*counts calls by itself */
        calls++;
        if ((x + i) % 5)
            branch_out(depth - 1, x * 7 + i);
    }
}

SCENARIO counters_in_a_loop(struct node *list UNUSED, int round)
{
    branch_out(5, round);
    return 100000 * calls + leaves;
}

/* It reads its counter now and then, so every thread must see the whole count. */
APART long glimpsing_halves(const long *from, int count)
{
    glimpses++;
    if (count == 1)
        return *from % 50 ? *from : glimpses;
    long left = glimpsing_halves(from, count / 2);
    return left * 3 % 1009 - glimpsing_halves(from + count / 2, count - count / 2) / 2;
}

SCENARIO counter_that_is_read(struct node *list UNUSED, int round)
{
    refill(round);
    return glimpsing_halves(items, ITEMS) + glimpses;
}

APART long unless_rare(unsigned long x)
{
    unsigned long first = churn(x); /* spmt: control-speculative */
    if (first % 32 == 0)
        return -1;
    unsigned long second = churn(x + 1);
    return second % 1000 + first % 7;
}

SCENARIO likely_path(struct node *list UNUSED, int round)
{
    static long x;
    for (int i = 0; i < TRIPS / 4; i++)
        x = unless_rare(x + i + round);
    return x;
}

SCENARIO delayed_spawn(struct node *list UNUSED, int round)
{
    unsigned long x = round;
    for (int i = 0; i < TRIPS / 4; i++) { /* spmt: loop thread.*instructions into a trip */
        x = churn(x);
        items[i] = churn(churn(churn(x + 1)));
    }
    return items[round % (TRIPS / 4)];
}

SCENARIO passed_on_in_mid_trip(struct node *list UNUSED, int round)
{
    long state = round;
    refill(round);
    for (int i = 0; i < TRIPS / 4; i++) { /* spmt: loop thread.*1 trip a thread.*1 late */
        state = items[(churn(churn(i)) + state) % ITEMS] + i;
        spare[i] = churn(churn(state));
    }
    return spare[round % (TRIPS / 4)];
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        ENTRY(list_cursor),           ENTRY(first_minimum),
        ENTRY(ordered_sum),           ENTRY(checksum_with_early_exit),
        ENTRY(leaping_generator),     ENTRY(seed_in_memory),
        ENTRY(string_cursor),         ENTRY(two_recursive_calls),
        ENTRY(merge_waits),           ENTRY(counters_in_recursion),
        ENTRY(counters_in_a_loop),    ENTRY(counter_that_is_read),
        ENTRY(likely_path),           ENTRY(delayed_spawn),
        ENTRY(passed_on_in_mid_trip), {0},
    };
    return play(scenarios, argc, argv);
}
