#include "tests/unit/process/fixture.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { READ_WRITE = PROT_READ | PROT_WRITE };

static int64_t map(struct guest *guest, uint64_t size)
{
    return CALL(NR_MMAP, 0, size, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

static uint64_t resident_pages(struct guest *guest, uint64_t address, uint64_t size)
{
    static unsigned char pages[1 << 16];
    memset(pages, 0, sizeof pages);
    assert_int_equal(mincore(guest->space.base + address, size, pages), 0);
    uint64_t count = 0;
    for (size_t i = 0; i < sizeof pages; i++)
        count += pages[i] & 1;
    return count;
}

GUEST_TEST(released_memory_returns_to_the_host)
{
    uint64_t block = map(guest, 2 * MEGABYTE), heap = CALL(NR_BRK, 0);
    assert_int_equal(CALL(NR_BRK, heap + 2 * MEGABYTE), heap + 2 * MEGABYTE);
    uint64_t in_block = block / MEGABYTE * MEGABYTE + MEGABYTE, in_heap = MEGABYTE;
    memset(guest->space.base + in_block, 1, MEGABYTE);
    memset(guest->space.base + in_heap, 1, MEGABYTE);
    assert_int_not_equal(resident_pages(guest, in_block, MEGABYTE), 0);
    assert_int_equal(CALL(NR_MUNMAP, block, 2 * MEGABYTE), 0);
    assert_int_equal(CALL(NR_BRK, heap), heap);
    assert_int_equal(resident_pages(guest, in_block, MEGABYTE), 0);
    assert_int_equal(resident_pages(guest, in_heap, MEGABYTE), 0);
}

GUEST_TEST(every_way_to_grow_stops_at_the_memory_limit)
{
    int64_t block = map(guest, 1000 * MEGABYTE), heap = CALL(NR_BRK, 0);
    assert_true(block > 0);
    assert_int_equal(map(guest, 24 * MEGABYTE), -ENOMEM);
    assert_int_equal(CALL(NR_BRK, heap + 24 * MEGABYTE), heap);
    assert_int_equal(CALL(NR_MREMAP, block, 1000 * MEGABYTE, 1024 * MEGABYTE, MREMAP_MAYMOVE),
                     -ENOMEM);
    assert_int_equal(CALL(NR_MUNMAP, block, MEGABYTE), 0);
    assert_true(map(guest, 24 * MEGABYTE) > 0);
}

GUEST_TEST(mappings_stay_a_gigabyte_from_the_stack_even_when_asked_for_there)
{
    uint64_t sp = guest->hart.reg[REG_SP];
    uint64_t block =
        CALL(NR_MMAP, sp - 2 * MEGABYTE, PAGE, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    assert_in_range(block, PAGE, sp - 1024 * MEGABYTE);
}

GUEST_TEST(the_heap_does_not_grow_into_a_mapping)
{
    uint64_t heap = CALL(NR_BRK, 0);
    assert_int_equal(CALL(NR_MMAP, heap + PAGE, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1),
                     heap + PAGE);
    assert_int_equal(CALL(NR_BRK, heap + PAGE + 1), heap);
    assert_int_equal(CALL(NR_BRK, heap + PAGE), heap + PAGE);
}

/* Leaves 50,000 holes, each too small for what follows; then they must merge again. */
GUEST_TEST(a_hundred_thousand_mappings_come_and_go)
{
    enum { COUNT = 100000 };
    uint64_t first = map(guest, PAGE), last = first - (COUNT - 1) * PAGE;
    for (uint64_t i = 1; i < COUNT; i++)
        assert_int_equal(map(guest, PAGE), first - i * PAGE);
    for (uint64_t i = 0; i < COUNT; i += 2)
        assert_int_equal(CALL(NR_MUNMAP, first - i * PAGE, PAGE), 0);
    for (uint64_t i = 1; i <= COUNT / 2; i++)
        assert_int_equal(map(guest, 2 * PAGE), last - 2 * i * PAGE);
    assert_int_equal(CALL(NR_MUNMAP, last, COUNT * PAGE), 0);
    assert_int_equal(map(guest, COUNT * PAGE), last);
}

GUEST_TEST(a_block_that_keeps_growing_moves_only_when_it_doubles)
{
    uint64_t block = map(guest, PAGE), moves = 0;
    for (uint64_t pages = 1; pages < 1024; pages++) {
        uint64_t grown = CALL(NR_MREMAP, block, pages * PAGE, (pages + 1) * PAGE, MREMAP_MAYMOVE);
        moves += grown != block;
        block = grown;
    }
    assert_in_range(moves, 1, 10);
}

GUEST_TEST(truncating_a_mapped_file_leaves_zeros_and_no_host_fault)
{
    int64_t file = CALL(NR_MEMFD_CREATE, guest_text(guest, "file"), 0);
    assert_int_equal(CALL(NR_PWRITE, file, WORDS(42), 8, PAGE), 8);
    uint64_t block = CALL(NR_MMAP, 0, 4 * PAGE, READ_WRITE, MAP_SHARED, file, 0);
    assert_int_equal(guest_word(guest, block + PAGE), 42);
    assert_int_equal(CALL(NR_FTRUNCATE, file, 0), 0);
    assert_int_equal(guest_word(guest, block + PAGE), 0);
}

GUEST_TEST(writing_a_mapped_file_is_reported_as_a_store)
{
    int64_t file = CALL(NR_MEMFD_CREATE, guest_text(guest, "file"), 0);
    CALL(NR_MMAP, DATA_ADDRESS, PAGE, PROT_READ, MAP_SHARED | MAP_FIXED, file, 0);
    memset(guest->reported, 0, sizeof guest->reported);
    assert_int_equal(CALL(NR_PWRITE, file, WORDS(42), 8, 16), 8);
    assert_int_equal(guest_word(guest, DATA_ADDRESS + 16), 42);
    assert_true(guest->reported[16]);
}

GUEST_TEST(shared_anonymous_memory_survives_being_discarded)
{
    uint64_t block = CALL(NR_MMAP, 0, PAGE, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1);
    guest->space.base[block] = 5;
    assert_int_equal(CALL(NR_MADVISE, block, PAGE, MADV_DONTNEED), 0);
    assert_int_equal(guest_word(guest, block), 5);
}

GUEST_TEST(flushing_the_instruction_cache_is_reported)
{
    assert_int_equal(CALL(NR_FLUSH_ICACHE, IMAGE_BASE, IMAGE_BASE + 8, 0), 0);
    assert_int_equal(guest->last_change, SPACE_CODE_REMAPPED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_GUEST(released_memory_returns_to_the_host),
        WITH_GUEST(every_way_to_grow_stops_at_the_memory_limit),
        WITH_GUEST(mappings_stay_a_gigabyte_from_the_stack_even_when_asked_for_there),
        WITH_GUEST(the_heap_does_not_grow_into_a_mapping),
        WITH_GUEST(a_hundred_thousand_mappings_come_and_go),
        WITH_GUEST(a_block_that_keeps_growing_moves_only_when_it_doubles),
        WITH_GUEST(truncating_a_mapped_file_leaves_zeros_and_no_host_fault),
        WITH_GUEST(writing_a_mapped_file_is_reported_as_a_store),
        WITH_GUEST(shared_anonymous_memory_survives_being_discarded),
        WITH_GUEST(flushing_the_instruction_cache_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
