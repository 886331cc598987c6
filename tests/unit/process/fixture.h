/* A tiny executable that tests can damage, and a process whose system calls they make directly. */
#pragma once

#include "sim/process/process.h"
#include "tests/unit/unit.h"

#include <elf.h>
#include <errno.h>

#define PAGE UINT64_C(4096)
#define MEGABYTE (UINT64_C(1) << 20)

enum { IMAGE_BASE = 0x10000, DATA_ADDRESS = 0x20000, SCRATCH_SIZE = 4 * 4096 };

/* RISC-V Linux's numbers, from asm-generic/unistd.h. */
enum call_number {
    NR_DUP = 23,
    NR_UNLINKAT = 35,
    NR_SYMLINKAT = 36,
    NR_FTRUNCATE = 46,
    NR_CHDIR = 49,
    NR_OPENAT = 56,
    NR_CLOSE = 57,
    NR_PIPE2 = 59,
    NR_READ = 63,
    NR_WRITE = 64,
    NR_PWRITE = 68,
    NR_FSTAT = 80,
    NR_EXIT_GROUP = 94,
    NR_FUTEX = 98,
    NR_NANOSLEEP = 101,
    NR_SETITIMER = 103,
    NR_CLOCK_GETTIME = 113,
    NR_KILL = 129,
    NR_SIGACTION = 134,
    NR_SIGPROCMASK = 135,
    NR_SIGRETURN = 139,
    NR_SETRLIMIT = 164,
    NR_BRK = 214,
    NR_MUNMAP = 215,
    NR_MREMAP = 216,
    NR_MMAP = 222,
    NR_MADVISE = 233,
    NR_FLUSH_ICACHE = 259,
    NR_MEMFD_CREATE = 279,
};

struct image_marker {
    struct marker_record record;
    char file[8];
};

/* One segment holds the file's bytes; another, at DATA_ADDRESS, has none in the file. */
struct image {
    Elf64_Ehdr header;
    Elf64_Phdr segments[3];
    uint32_t code[8]; /* a gate, a region's begin and end, another begin, and nops */
    struct image_marker markers[4];
    Elf64_Sym symbols[5];
    char names[96];
    Elf64_Shdr sections[5];
};

#define CODE_ADDRESS (IMAGE_BASE + offsetof(struct image, code))

struct image image_new(void);
/* Opens the first `size` bytes of it as a file. */
struct program *image_open(const struct image *image, size_t size, GError **error);

struct guest {
    struct address_space space;
    struct hart hart;
    struct program *program;
    struct process *process;
    struct process_status status;
    uint64_t nanoseconds;
    int streams[3]; /* files in memory */
    char *folder;   /* temporary; the guest's working directory */
    uint64_t next_text;
    bool reported[SCRATCH_SIZE]; /* for each byte from DATA_ADDRESS */
    enum space_change last_change;
};

struct guest *guest_start(const struct image *image, uint64_t memory_limit);
void guest_free(struct guest *guest);

int64_t guest_call(struct guest *guest, uint64_t number, const uint64_t *arguments);
#define CALL(number, ...) guest_call(guest, number, (const uint64_t[6]){__VA_ARGS__})

/* Copies into guest memory, and returns the address. */
uint64_t guest_put(struct guest *guest, const void *bytes, size_t size);
uint64_t guest_text(struct guest *guest, const char *text);
#define WORDS(...)                                                                                 \
    guest_put(guest, (const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__}))
uint64_t guest_word(const struct guest *guest, uint64_t address);

/* A test that gets a fresh `guest`, with 1 GB to map. */
int guest_set_up(void **state);
int guest_tear_down(void **state);
#define GUEST_TEST(name)                                                                           \
    static void name##_body(struct guest *guest);                                                  \
    static void name(void **state)                                                                 \
    {                                                                                              \
        name##_body(*state);                                                                       \
    }                                                                                              \
    static void name##_body(struct guest *guest)
#define WITH_GUEST(name) cmocka_unit_test_setup_teardown(name, guest_set_up, guest_tear_down)
