/* An exchange whose resting orders lie in one utlist, in order of arrival. A market order trades
 * with the best price on the other side, and of equal prices with the oldest.
 *
 * Arguments: resting orders, market orders, seed. */
#include "support.h"

#include <stdbool.h>
#include <utlist.h>

/* The analyser does not know what the macros keep true of the links.
 * NOLINTBEGIN(clang-analyzer-unix.Malloc) */

enum { TRADERS = 40, SPREAD = 60, LARGEST_LOT = 100 };

struct order {
    struct order *prev, *next;
    long number;
    int price, quantity;
    int trader;
    bool buys;
};

struct exchange {
    struct order *book;
    struct random random;
    long orders_placed, turnover;
    int last_price;
    uint64_t tape;
};

static void place_order(struct exchange *exchange, bool buys)
{
    struct order *order = allocate(1, sizeof *order);
    int margin = 1 + random_below(&exchange->random, SPREAD);
    order->number = exchange->orders_placed++;
    order->buys = buys;
    order->price = exchange->last_price + (buys ? -margin : margin);
    order->quantity = 1 + random_below(&exchange->random, LARGEST_LOT);
    order->trader = random_below(&exchange->random, TRADERS);
    DL_APPEND(exchange->book, order);
}

/* Nobody may trade with themselves. */
static struct order *best_match(struct order *book, bool buys, int trader)
{
    struct order *best = NULL, *order;
    DL_FOREACH(book, order)
    {
        if (order->buys == buys || order->trader == trader)
            continue;
        if (!best || (buys ? order->price < best->price : order->price > best->price))
            best = order;
    }
    return best;
}

static void trade(struct exchange *exchange, bool buys, int trader, int quantity)
{
    struct order *match;
    while (quantity > 0 && (match = best_match(exchange->book, buys, trader))) {
        int lot = quantity < match->quantity ? quantity : match->quantity;
        quantity -= lot;
        match->quantity -= lot;
        exchange->last_price = match->price;
        exchange->turnover += (long)lot * match->price;
        exchange->tape = checksum_add(exchange->tape, match->number);
        if (match->quantity == 0) {
            DL_DELETE(exchange->book, match);
            free(match);
            place_order(exchange, !buys);
        }
    }
}

int main(int argc, char **argv)
{
    long depth = argument(argc, argv, 1, (struct parameter){"resting orders", 800, 2, 10000000});
    long count = argument(argc, argv, 2, (struct parameter){"market orders", 1000, 1, 100000000});
    struct exchange exchange = {.random = seed_argument(argc, argv, 3), .last_price = 100000};

    for (long i = 0; i < depth; i++)
        place_order(&exchange, i % 2);
    for (long i = 0; i < count; i++) {
        bool buys = random_below(&exchange.random, 2);
        int trader = random_below(&exchange.random, TRADERS);
        trade(&exchange, buys, trader, 1 + random_below(&exchange.random, LARGEST_LOT));
    }
    printf("last price %d, turnover %ld, tape %016" PRIx64 "\n", exchange.last_price,
           exchange.turnover, exchange.tape);
    return 0;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
