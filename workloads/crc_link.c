/* Sends a firmware image over a noisy link, in frames of varying length. A CRC-16 (XMODEM's),
 * computed bit by bit, guards each header, and a table-driven CRC-32 (Ethernet's) each payload and
 * the whole image. A spoilt frame is sent again.
 *
 * Arguments: kilobytes, percentage of frames spoilt, seed. */
#include "media.h"

#include <stdbool.h>
#include <stddef.h>

enum { LEAST_PAYLOAD = 64, MOST_PAYLOAD = 1500 };

struct frame {
    uint32_t offset, payload_crc;
    uint16_t length, header_crc;
    uint8_t payload[MOST_PAYLOAD];
};

static uint32_t remainders[256];

static void prepare_crc32(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t remainder = byte;
        for (int bit = 0; bit < 8; bit++)
            remainder = remainder >> 1 ^ (remainder & 1 ? 0xedb88320 : 0);
        remainders[byte] = remainder;
    }
}

static uint32_t crc32(const uint8_t *bytes, size_t size)
{
    uint32_t crc = UINT32_MAX;
    while (size--)
        crc = crc >> 8 ^ remainders[(crc ^ *bytes++) & 0xff];
    return ~crc;
}

static uint16_t crc16(const uint8_t *bytes, size_t size)
{
    uint16_t crc = 0;
    for (size_t i = 0; i < size; i++) {
        crc ^= bytes[i] << 8;
        for (int bit = 0; bit < 8; bit++)
            crc = crc & 0x8000 ? crc << 1 ^ 0x1021 : crc << 1;
    }
    return crc;
}

static uint16_t header_crc(const struct frame *frame)
{
    return crc16((const uint8_t *)frame, offsetof(struct frame, header_crc));
}

static void fill_frame(struct frame *frame, const uint8_t *image, int offset, int length)
{
    memcpy(frame->payload, image + offset, length);
    frame->offset = offset;
    frame->length = length;
    frame->payload_crc = crc32(frame->payload, length);
    frame->header_crc = header_crc(frame);
}

static void spoil_frame(struct frame *frame, struct random *random)
{
    int bit = random_below(random, 8);
    if (random_below(random, 16) == 0)
        frame->length ^= 1 << bit;
    else
        frame->payload[random_below(random, frame->length)] ^= 1 << bit;
}

static bool accept_frame(const struct frame *frame, uint8_t *flash)
{
    if (header_crc(frame) != frame->header_crc ||
        crc32(frame->payload, frame->length) != frame->payload_crc)
        return false;
    memcpy(flash + frame->offset, frame->payload, frame->length);
    return true;
}

int main(int argc, char **argv)
{
    int size = 1024 * argument(argc, argv, 1, (struct parameter){"kilobytes", 256, 1, 1000000});
    uint32_t spoilt = argument(argc, argv, 2, (struct parameter){"percentage spoilt", 5, 0, 90});
    struct random random = seed_argument(argc, argv, 3);

    uint8_t *image = random_bytes(size, &random), *flash = allocate(size, 1);
    prepare_crc32();
    int sent = 0, refused = 0;
    uint64_t checksum = 0;
    for (int offset = 0; offset < size; sent++) {
        int length = LEAST_PAYLOAD + random_below(&random, MOST_PAYLOAD - LEAST_PAYLOAD + 1);
        length = clamp(length, 1, size - offset);
        struct frame frame;
        fill_frame(&frame, image, offset, length);
        checksum = checksum_add(checksum, frame.header_crc);
        if (random_below(&random, 100) < spoilt)
            spoil_frame(&frame, &random);
        if (accept_frame(&frame, flash))
            offset += length;
        else
            refused++;
    }
    uint32_t crc = crc32(flash, size);
    if (crc != crc32(image, size))
        fail("the image arrived spoilt");
    printf("%d frames, %d refused, checksum %016" PRIx64 "\n", sent, refused, checksum);
    printf("image's CRC-32 %08" PRIx32 "\n", crc);
    free(image);
    free(flash);
    return 0;
}
