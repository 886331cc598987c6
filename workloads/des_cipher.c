/* Encrypts the sectors of a disk with DES in cipher block chaining, and decrypts them again.
 *
 * Arguments: sectors, seed. */
#include "des.h"
#include "media.h"

enum { SECTOR_BYTES = 512, BLOCK_BYTES = 8 };

static uint64_t load_block(const uint8_t *bytes)
{
    uint64_t block = 0;
    for (int i = 0; i < BLOCK_BYTES; i++)
        block = block << 8 | bytes[i];
    return block;
}

static void store_block(uint8_t *bytes, uint64_t block)
{
    for (int i = 0; i < BLOCK_BYTES; i++)
        bytes[i] = block >> (56 - 8 * i);
}

static void encrypt_sector(const struct des_schedule *schedule, uint64_t chain,
                           const uint8_t *plain, uint8_t *cipher)
{
    for (int at = 0; at < SECTOR_BYTES; at += BLOCK_BYTES) {
        chain = des_crypt(schedule, chain ^ load_block(plain + at));
        store_block(cipher + at, chain);
    }
}

static void decrypt_sector(const struct des_schedule *schedule, uint64_t chain, uint8_t *sector)
{
    for (int at = 0; at < SECTOR_BYTES; at += BLOCK_BYTES) {
        uint64_t cipher = load_block(sector + at);
        store_block(sector + at, chain ^ des_crypt(schedule, cipher));
        chain = cipher;
    }
}

int main(int argc, char **argv)
{
    int sectors = argument(argc, argv, 1, (struct parameter){"sectors", 100, 1, 1000000});
    struct random random = seed_argument(argc, argv, 2);

    uint64_t key = random_next(&random);
    key = key << 32 | random_next(&random);
    struct des_schedule encryption, decryption;
    des_prepare();
    des_schedule(&encryption, key, false);
    des_schedule(&decryption, key, true);

    /* A sector's chain starts from its encrypted number. */
    int size = sectors * SECTOR_BYTES;
    uint8_t *plain = random_bytes(size, &random), *disk = allocate(size, 1);
    for (int i = 0; i < sectors; i++)
        encrypt_sector(&encryption, des_crypt(&encryption, i), plain + i * SECTOR_BYTES,
                       disk + i * SECTOR_BYTES);
    printf("%d bytes encrypted, checksum %016" PRIx64 "\n", size, checksum_bytes(0, disk, size));
    for (int i = 0; i < sectors; i++)
        decrypt_sector(&decryption, des_crypt(&encryption, i), disk + i * SECTOR_BYTES);
    if (memcmp(plain, disk, size) != 0)
        fail("decryption did not restore the disk");
    free(plain);
    free(disk);
    return 0;
}
