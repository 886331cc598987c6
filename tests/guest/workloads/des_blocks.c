/* Prints the encryption and the decryption of a block. Arguments: key, block, in hexadecimal. */
#include "workloads/des.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    des_prepare();
    for (int decrypts = 0; decrypts < 2; decrypts++) {
        struct des_schedule schedule;
        des_schedule(&schedule, strtoull(argv[1], NULL, 16), decrypts);
        printf("%016" PRIx64 "\n", des_crypt(&schedule, strtoull(argv[2], NULL, 16)));
    }
    return 0;
}
