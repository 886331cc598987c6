#include "tests/unit/process/fixture.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define AT(field) offsetof(struct image, field)
#define SIZE(field) sizeof(((struct image *)0)->field)

static struct image_marker marker_at(unsigned word, enum marker_kind kind, unsigned line)
{
    return (struct image_marker){{MARKER_FORMAT, sizeof(struct image_marker), kind,
                                  kind == MARKER_GATE, line, 5, CODE_ADDRESS + 4 * word,
                                  kind == MARKER_GATE ? CODE_ADDRESS + 16 : 0},
                                 "list.c"};
}

struct image image_new(void)
{
    enum { SLTI = 0x2013, NOP = 0x13, TEXT = 1, NAMES = 4 };
    enum { FUNCTION = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC) };
    return (struct image){
        .header = {.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                   .e_type = ET_EXEC,
                   .e_machine = EM_RISCV,
                   .e_version = EV_CURRENT,
                   .e_entry = CODE_ADDRESS,
                   .e_phoff = AT(segments),
                   .e_shoff = AT(sections),
                   .e_ehsize = sizeof(Elf64_Ehdr),
                   .e_phentsize = sizeof(Elf64_Phdr),
                   .e_phnum = 3,
                   .e_shentsize = sizeof(Elf64_Shdr),
                   .e_shnum = 5,
                   .e_shstrndx = NAMES},
        .segments = {{PT_LOAD, PF_R | PF_X, 0, IMAGE_BASE, 0, AT(markers), AT(markers), PAGE},
                     {PT_LOAD, PF_R | PF_W, 0x7000, DATA_ADDRESS, 0, 0, 2 * SCRATCH_SIZE, PAGE}},
        .code = {SLTI | 1 << 20, SLTI | 2 << 20, SLTI | 3 << 20, SLTI | 2 << 20, NOP, NOP, NOP,
                 NOP},
        .markers = {marker_at(2, MARKER_REGION_END, 10), marker_at(0, MARKER_GATE, 10),
                    marker_at(1, MARKER_REGION_BEGIN, 10), marker_at(3, MARKER_REGION_BEGIN, 20)},
        .names = "\0" MARKER_SECTION "\0__walk\0inner\0label",
        .symbols = {{0},
                    {15, FUNCTION, 0, TEXT, CODE_ADDRESS, 16},      /* __walk */
                    {17, FUNCTION, 0, TEXT, CODE_ADDRESS, 16},      /* walk */
                    {22, STT_NOTYPE, 0, TEXT, CODE_ADDRESS + 8, 0}, /* inner */
                    {28, STT_NOTYPE, 0, TEXT, CODE_ADDRESS + 24, 0}},
        .sections = {{0},
                     {0, SHT_PROGBITS, SHF_EXECINSTR, CODE_ADDRESS, AT(code), SIZE(code), 0, 0, 4,
                      0},
                     {1, SHT_PROGBITS, 0, 0, AT(markers), SIZE(markers), 0, 0, 8, 0},
                     {0, SHT_SYMTAB, 0, 0, AT(symbols), SIZE(symbols), NAMES, 0, 8, 24},
                     {0, SHT_STRTAB, 0, 0, AT(names), SIZE(names), 0, 0, 1, 0}},
    };
}

struct program *image_open(const struct image *image, size_t size, GError **error)
{
    g_autofree char *path = NULL;
    int file = g_file_open_tmp("imageXXXXXX", &path, NULL);
    assert_int_equal(write(file, image, size), size);
    close(file);
    struct program *program = program_open(path, error);
    unlink(path);
    return program;
}

static void observe(void *context, enum space_change change, uint64_t address, uint64_t size)
{
    struct guest *guest = context;
    guest->last_change = change;
    uint64_t end = MIN(address + size, DATA_ADDRESS + SCRATCH_SIZE);
    for (uint64_t byte = MAX(address, DATA_ADDRESS); byte < end; byte++)
        guest->reported[byte - DATA_ADDRESS] = true;
}

struct guest *guest_start(const struct image *image, uint64_t memory_limit)
{
    struct guest *guest = g_new0(struct guest, 1);
    for (int i = 0; i < 3; i++)
        guest->streams[i] = memfd_create("stream", 0);
    struct process_launch launch = {
        .arguments = (char *[]){"some/path", "first", NULL},
        .environment = (char *[]){"NAME=value", NULL},
        .stack_size = MEGABYTE,
        .memory_limit = memory_limit,
        .cores = 4,
        .streams = guest->streams,
    };
    assert_true(address_space_init(&guest->space));
    guest->program = image_open(image, sizeof *image, NULL);
    assert_non_null(guest->program);
    guest->process = process_start(guest->program, &launch, &guest->space, &guest->hart, NULL);
    guest->space.observer = observe;
    guest->space.observer_context = guest;
    guest->next_text = DATA_ADDRESS + SCRATCH_SIZE;
    return guest;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED)
{
    return remove(path);
}

void guest_free(struct guest *guest)
{
    process_free(guest->process);
    program_close(guest->program);
    address_space_destroy(&guest->space);
    for (int i = 0; i < 3; i++)
        close(guest->streams[i]);
    if (guest->folder)
        nftw(guest->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    g_free(guest->folder);
    g_free(guest);
}

int64_t guest_call(struct guest *guest, uint64_t number, const uint64_t *arguments)
{
    memcpy(&guest->hart.reg[REG_A0], arguments, 6 * sizeof *arguments);
    guest->hart.reg[REG_A7] = number;
    guest->status = process_system_call(guest->process, &guest->hart, guest->nanoseconds);
    return guest->hart.reg[REG_A0];
}

uint64_t guest_put(struct guest *guest, const void *bytes, size_t size)
{
    uint64_t address = guest->next_text;
    assert_true(address_space_write(&guest->space, address, bytes, size));
    guest->next_text += (size + 7) / 8 * 8;
    return address;
}

uint64_t guest_text(struct guest *guest, const char *text)
{
    return guest_put(guest, text, strlen(text) + 1);
}

uint64_t guest_word(const struct guest *guest, uint64_t address)
{
    uint64_t word = 0;
    assert_true(address_space_read(&guest->space, address, &word, sizeof word));
    return word;
}

int guest_set_up(void **state)
{
    struct image image = image_new();
    struct guest *guest = *state = guest_start(&image, 1024 * MEGABYTE);
    guest->folder = g_dir_make_tmp("guestXXXXXX", NULL);
    return CALL(NR_CHDIR, guest_text(guest, guest->folder));
}

int guest_tear_down(void **state)
{
    guest_free(*state);
    return 0;
}
