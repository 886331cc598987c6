/* Codes sound as IMA ADPCM, four bits a sample, in packets of 20 ms, and decodes it again.
 *
 * Arguments: packets, seed. */
#include "media.h"

enum { PACKET_SAMPLES = 320, STEP_COUNT = 89, SIGN = 8 };

static const int16_t steps[STEP_COUNT] = {
    7,     8,     9,     10,    11,    12,    13,    14,    16,    17,    19,   21,    23,
    25,    28,    31,    34,    37,    41,    45,    50,    55,    60,    66,   73,    80,
    88,    97,    107,   118,   130,   143,   157,   173,   190,   209,   230,  253,   279,
    307,   337,   371,   408,   449,   494,   544,   598,   658,   724,   796,  876,   963,
    1060,  1166,  1282,  1411,  1552,  1707,  1878,  2066,  2272,  2499,  2749, 3024,  3327,
    3660,  4026,  4428,  4871,  5358,  5894,  6484,  7132,  7845,  8630,  9493, 10442, 11487,
    12635, 13899, 15289, 16818, 18500, 20350, 22385, 24623, 27086, 29794, 32767};
static const int8_t step_changes[8] = {-1, -1, -1, -1, 2, 4, 6, 8};

struct predictor {
    int16_t sample;
    uint8_t step_index;
};

/* Carries its own starting state, so that a lost packet spoils no other. */
struct packet {
    struct predictor start;
    uint8_t codes[PACKET_SAMPLES / 2];
};

static int16_t follow_code(struct predictor *predictor, int code)
{
    int step = steps[predictor->step_index];
    int change = step >> 3;
    if (code & 4)
        change += step;
    if (code & 2)
        change += step >> 1;
    if (code & 1)
        change += step >> 2;
    predictor->sample =
        clamp(predictor->sample + (code & SIGN ? -change : change), INT16_MIN, INT16_MAX);
    predictor->step_index =
        clamp(predictor->step_index + step_changes[code & 7], 0, STEP_COUNT - 1);
    return predictor->sample;
}

static int encode_sample(struct predictor *predictor, int sample)
{
    int step = steps[predictor->step_index];
    int code = sample < predictor->sample ? SIGN : 0;
    int distance = abs(sample - predictor->sample);
    for (int bit = 4; bit; bit >>= 1, step >>= 1)
        if (distance >= step) {
            code |= bit;
            distance -= step;
        }
    follow_code(predictor, code);
    return code;
}

static void encode_packet(struct predictor *predictor, const int16_t *samples,
                          struct packet *packet)
{
    packet->start = *predictor;
    for (int i = 0; i < PACKET_SAMPLES / 2; i++) {
        int first = encode_sample(predictor, *samples++);
        packet->codes[i] = first << 4 | encode_sample(predictor, *samples++);
    }
}

static void decode_packet(const struct packet *packet, int16_t *samples)
{
    struct predictor predictor = packet->start;
    for (int i = 0; i < PACKET_SAMPLES / 2; i++) {
        *samples++ = follow_code(&predictor, packet->codes[i] >> 4);
        *samples++ = follow_code(&predictor, packet->codes[i] & 15);
    }
}

int main(int argc, char **argv)
{
    int count = argument(argc, argv, 1, (struct parameter){"packets", 500, 1, 1000000});
    struct random random = seed_argument(argc, argv, 2);

    int16_t *sound = random_sound(count * PACKET_SAMPLES, &random);
    struct packet *packets = allocate(count, sizeof *packets);
    struct predictor predictor = {0, 0};
    for (int i = 0; i < count; i++)
        encode_packet(&predictor, sound + i * PACKET_SAMPLES, &packets[i]);

    uint64_t checksum = 0;
    int64_t error = 0;
    for (int i = 0; i < count; i++) {
        int16_t heard[PACKET_SAMPLES];
        decode_packet(&packets[i], heard);
        for (int j = 0; j < PACKET_SAMPLES; j++)
            error += abs(heard[j] - sound[i * PACKET_SAMPLES + j]);
        checksum = checksum_bytes(checksum, heard, sizeof heard);
    }
    printf("mean error %.3f, checksum %016" PRIx64 "\n", (double)error / count / PACKET_SAMPLES,
           checksum);
    free(sound);
    free(packets);
    return 0;
}
