/* Little-endian values of 1 to 8 bytes, at any alignment. The usual sizes are each one host access
 * even when the size is not a constant. */
#pragma once

#include <stdint.h>
#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Guest memory is kept in the host's byte order, which must be little-endian."
#endif

static inline __attribute__((always_inline)) uint64_t bytes_read(const uint8_t *at, unsigned size)
{
    uint64_t value = 0;
    uint32_t word;
    uint16_t half;
    switch (size) {
    case 8:
        memcpy(&value, at, 8);
        return value;
    case 4:
        memcpy(&word, at, 4);
        return word;
    case 2:
        memcpy(&half, at, 2);
        return half;
    default:
        while (size-- > 0)
            value = value << 8 | at[size];
        return value;
    }
}

static inline __attribute__((always_inline)) void bytes_write(uint8_t *at, unsigned size,
                                                              uint64_t value)
{
    switch (size) {
    case 8:
        memcpy(at, &value, 8);
        break;
    case 4:
        memcpy(at, &value, 4);
        break;
    case 2:
        memcpy(at, &value, 2);
        break;
    default:
        for (unsigned i = 0; i < size; i++, value >>= 8)
            at[i] = value;
    }
}
