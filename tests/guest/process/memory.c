/* Anonymous and file mappings, large blocks, a deep stack and generated code. */
#include "show.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096, READ_WRITE = PROT_READ | PROT_WRITE, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS };

static void anonymous(void)
{
    char *block = mmap(NULL, 4 * PAGE, READ_WRITE, ANONYMOUS, -1, 0);
    memset(block, 7, 4 * PAGE);
    SHOW(munmap(block + 2 * PAGE, PAGE));
    SHOW(munmap(block + 1, PAGE));
    SHOW(mprotect(block, 4 * PAGE, READ_WRITE));
    SHOW(madvise(block + PAGE, PAGE, MADV_DONTNEED));
    SHOW(block[PAGE - 1] * 10 + block[PAGE]);
    SHOW(mremap(block, 2 * PAGE, 8 * PAGE, 0));
    block = mremap(block, 2 * PAGE, 8 * PAGE, MREMAP_MAYMOVE);
    SHOW(block[0] * 10 + block[8 * PAGE - 1]);
    SHOW(mmap(block, PAGE, READ_WRITE, ANONYMOUS | MAP_FIXED, -1, 0) == block);
    SHOW(block[0]);
    SHOW(mmap(NULL, PAGE, READ_WRITE, MAP_ANONYMOUS, -1, 0));
    SHOW(mmap(NULL, SIZE_MAX / 2, READ_WRITE, ANONYMOUS, -1, 0));
}

static void mapped_file(void)
{
    char text[8] = {0};
    int file = open("mapped", O_RDWR | O_CREAT, 0600);
    SHOW(ftruncate(file, 2 * PAGE + 10));
    SHOW(pwrite(file, "second", 6, PAGE));
    char *shared = mmap(NULL, 2 * PAGE, READ_WRITE, MAP_SHARED, file, 0);
    char *private = mmap(NULL, PAGE, READ_WRITE, MAP_PRIVATE, file, PAGE);
    private[0] = 'S';
    printf("%s %s\n", shared + PAGE, private);

    memcpy(shared, "stored", 7);
    SHOW(pread(file, text, 7, 0));
    SHOW(pwrite(file, "ri", 2, 2));
    printf("%s %s\n", text, shared);
    shared[PAGE + 5] = 'D';
    const char *second = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, file, PAGE);
    shared[PAGE + 1] = 'E';
    SHOW(msync(shared, 2 * PAGE, MS_SYNC));
    SHOW(madvise(private, PAGE, MADV_DONTNEED));
    printf("%s %s\n", second, private);

    int reader = open("mapped", O_RDONLY);
    SHOW(mmap(NULL, PAGE, READ_WRITE, MAP_SHARED, reader, 0));
    SHOW(mprotect(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, reader, 0), PAGE, READ_WRITE));
    SHOW(close(file));
    shared = mremap(shared, 2 * PAGE, 3 * PAGE, MREMAP_MAYMOVE);
    memcpy(shared + 2 * PAGE, "left at exit, and cut by the file's end", 40);
}

static void large_blocks(void)
{
    size_t size = (size_t)3 << 30;
    volatile char *sparse = calloc(size, 1);
    sparse[size - 1] = 1;
    SHOW(sparse[size / 2] + sparse[size - 1]);
    free((char *)sparse);

    long *growing = NULL, sum = 0, count = 0;
    for (; count < 4000; count++) {
        long *larger = realloc(growing, (count + 1) * PAGE);
        if (!larger)
            abort();
        growing = larger;
        growing[count * PAGE / sizeof *growing] = count;
    }
    while (count--)
        sum += growing[count * PAGE / sizeof *growing];
    SHOW(sum);
    free(growing);
}

static long descend(long depth)
{
    volatile char frame[1000];
    frame[depth % sizeof frame] = (char)(depth & 1);
    long below = depth ? descend(depth - 1) : 0;
    return below + frame[depth % sizeof frame];
}

static void generated_code(void)
{
    enum { LI_A0 = 0x00000513, RET = 0x00008067 };
    uint32_t *code = mmap(NULL, PAGE, READ_WRITE | PROT_EXEC, ANONYMOUS, -1, 0);
    for (uint32_t value = 1; value <= 3; value++) {
        code[0] = LI_A0 | value << 20;
        code[1] = RET;
        __builtin___clear_cache((char *)code, (char *)(code + 2));
        SHOW(((long (*)(void))code)());
    }
}

int main(void)
{
    anonymous();
    mapped_file();
    large_blocks();
    SHOW(descend(7000));
    generated_code();
    return 0;
}
