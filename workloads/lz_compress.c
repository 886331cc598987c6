/* Compresses text by LZ77 with hash chains, expands it again and compares. A flag byte leads each
 * eight items; an item is a literal byte, or a length and a two-byte distance.
 *
 * Arguments: kilobytes, seed. */
#include "text.h"

#include <string.h>

enum { WINDOW = 1 << 16, HASH_BITS = 15, SHORTEST = 4, LONGEST = SHORTEST + 255, MOST_PROBES = 16 };

/* Positions are stored plus one, so that zero ends a chain. */
struct chains {
    uint32_t latest[1 << HASH_BITS];
    uint32_t earlier[WINDOW];
};

struct match {
    size_t length, distance;
};

static uint32_t hash_at(const uint8_t *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word * UINT32_C(2654435761) >> (32 - HASH_BITS);
}

static void remember(struct chains *chains, const uint8_t *input, size_t position)
{
    uint32_t *latest = &chains->latest[hash_at(input + position)];
    chains->earlier[position % WINDOW] = *latest;
    *latest = position + 1;
}

static struct match longest_match(const struct chains *chains, const uint8_t *input, size_t size,
                                  size_t position)
{
    struct match best = {0, 0};
    size_t limit = size - position < LONGEST ? size - position : LONGEST;
    size_t link = limit >= SHORTEST ? chains->latest[hash_at(input + position)] : 0;
    for (int probe = 0; probe < MOST_PROBES && link && position - (link - 1) < WINDOW; probe++) {
        size_t start = link - 1;
        size_t length = 0;
        while (length < limit && input[start + length] == input[position + length])
            length++;
        if (length > best.length)
            best = (struct match){length, position - start};
        link = chains->earlier[start % WINDOW];
    }
    return best;
}

static size_t compress(const uint8_t *input, size_t size, uint8_t *output)
{
    struct chains *chains = allocate(1, sizeof *chains);
    uint8_t *next = output;
    for (size_t position = 0; position < size;) {
        uint8_t *flags = next++;
        *flags = 0;
        for (int item = 0; item < 8 && position < size; item++) {
            struct match match = longest_match(chains, input, size, position);
            if (match.length >= SHORTEST) {
                *flags |= 1 << item;
                *next++ = match.length - SHORTEST;
                *next++ = match.distance % 256;
                *next++ = match.distance / 256;
            } else {
                match.length = 1;
                *next++ = input[position];
            }
            for (; match.length > 0; match.length--, position++)
                if (position + SHORTEST <= size)
                    remember(chains, input, position);
        }
    }
    free(chains);
    return next - output;
}

static void expand(const uint8_t *input, size_t size, uint8_t *output)
{
    const uint8_t *end = input + size;
    while (input < end) {
        unsigned flags = *input++;
        for (int item = 0; item < 8 && input < end; item++) {
            if (flags >> item & 1) {
                const uint8_t *source = output - (input[1] + 256 * input[2]);
                for (int length = SHORTEST + input[0]; length > 0; length--)
                    *output++ = *source++;
                input += 3;
            } else {
                *output++ = *input++;
            }
        }
    }
}

int main(int argc, char **argv)
{
    size_t size = 1024 * argument(argc, argv, 1, (struct parameter){"kilobytes", 256, 1, 1000000});
    struct random random = seed_argument(argc, argv, 2);

    uint8_t *text = (uint8_t *)random_text(size, &random);
    uint8_t *packed = allocate(size + size / 8 + 1, 1);
    uint8_t *restored = allocate(size, 1);
    size_t packed_size = compress(text, size, packed);
    expand(packed, packed_size, restored);
    if (memcmp(text, restored, size) != 0)
        fail("the text did not survive");

    uint64_t checksum = 0;
    for (size_t i = 0; i < packed_size; i++)
        checksum = checksum_add(checksum, packed[i]);
    printf("%zu bytes packed into %zu, checksum %016" PRIx64 "\n", size, packed_size, checksum);
    free(text);
    free(packed);
    free(restored);
    return 0;
}
