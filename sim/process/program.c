/* Opens an executable and checks its headers, so that nothing later need distrust them. */
#include "mem/address_space.h"
#include "sim/process/image.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define POSITION_INDEPENDENT_BASE (UINT64_C(1) << 30) /* suits any alignment that linkers use */

bool program_refuse(const struct program *program, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *path = g_strdelimit(g_strdup(program->path), "\r\n", ' ');
    g_set_error(error, g_quark_from_static_string("program"), 0, "%s: %s", path, cause);
    return false;
}

bool program_read(const struct program *program, uint64_t offset, void *to, uint64_t size)
{
    for (uint64_t done = 0; done < size;) {
        ssize_t count = pread(program->descriptor, (char *)to + done, size - done, offset + done);
        if (count <= 0)
            return false;
        done += count;
    }
    return true;
}

const struct segment *program_code_at(const struct program *program, uint64_t address,
                                      uint64_t size)
{
    for (unsigned i = 0; i < program->segments->len; i++) {
        const struct segment *segment = &g_array_index(program->segments, struct segment, i);
        if ((segment->permissions & PAGE_EXECUTE) && size <= segment->file_size &&
            address - segment->address <= segment->file_size - size)
            return segment;
    }
    return NULL;
}

static bool check_in_file(const struct program *program, const char *part, uint64_t offset,
                          uint64_t size, GError **error)
{
    if (size == 0 || (offset <= program->file_size && size <= program->file_size - offset))
        return true;
    return program_refuse(program, error,
                          "cut short: the file ends at byte %" PRIu64 ", before the end of %s",
                          program->file_size, part);
}

static bool open_file(struct program *program, GError **error)
{
    struct stat status;
    /* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
    program->descriptor = open(program->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (program->descriptor < 0 || fstat(program->descriptor, &status) < 0)
        return program_refuse(program, error, "%s", g_strerror(errno));
    if (S_ISDIR(status.st_mode))
        return program_refuse(program, error, "is a directory, not a program");
    if (!S_ISREG(status.st_mode))
        return program_refuse(program, error, "is not a regular file");
    if (status.st_size == 0)
        return program_refuse(program, error, "is empty, not an ELF executable");
    program->file_size = status.st_size;
    return true;
}

static const char *machine_name(unsigned machine)
{
    static const struct {
        unsigned machine;
        const char *name;
    } names[] = {
        {EM_X86_64, "x86-64"}, {EM_386, "32-bit x86"}, {EM_AARCH64, "AArch64"}, {EM_ARM, "Arm"},
        {EM_IA_64, "IA-64"},   {EM_PPC64, "PowerPC"},  {EM_MIPS, "MIPS"},       {EM_S390, "IBM Z"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (names[i].machine == machine)
            return names[i].name;
    return "another machine";
}

/* Comes before libelf, which would give one message for all of these. */
static bool check_identity(const struct program *program, GError **error)
{
    Elf64_Ehdr header = {0};
    uint64_t size = MIN(sizeof header, program->file_size);
    if (!program_read(program, 0, &header, size))
        return program_refuse(program, error, "cannot be read");
    if (memcmp(header.e_ident, "#!", 2) == 0)
        return program_refuse(program, error, "is a script, not an ELF executable");
    if (memcmp(header.e_ident, ELFMAG, MIN(SELFMAG, size)) != 0)
        return program_refuse(program, error, "is not an ELF executable; build one with spmtcc");
    if (!check_in_file(program, "its ELF header", 0, sizeof header, error))
        return false;

    bool big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
    unsigned machine = big_endian ? GUINT16_SWAP_LE_BE(header.e_machine) : header.e_machine;
    if (machine != EM_RISCV)
        return program_refuse(program, error, "is built for %s, not RISC-V; rebuild it with spmtcc",
                              machine_name(machine));
    if (header.e_ident[EI_CLASS] == ELFCLASS32)
        return program_refuse(program, error, "is a 32-bit program; only RV64 is supported");
    if (big_endian)
        return program_refuse(program, error, "is big-endian; only little-endian is supported");
    if (header.e_type == ET_REL)
        return program_refuse(program, error, "is a relocatable object; link it first");
    if (header.e_type != ET_EXEC && header.e_type != ET_DYN)
        return program_refuse(program, error, "is an ELF file, but not an executable");
    if ((header.e_flags & EF_RISCV_FLOAT_ABI) == EF_RISCV_FLOAT_ABI_QUAD)
        return program_refuse(program, error, "needs quad-precision registers, which RV64GC lacks");
    if (header.e_phentsize != sizeof(Elf64_Phdr) || header.e_phnum == PN_XNUM)
        return program_refuse(program, error, "has malformed program headers");
    return check_in_file(program, "its program headers", header.e_phoff,
                         header.e_phnum * sizeof(Elf64_Phdr), error) &&
           check_in_file(program, "its section headers", header.e_shoff,
                         header.e_shnum * sizeof(Elf64_Shdr), error);
}

static bool add_segment(struct program *program, const Elf64_Phdr *header, GError **error)
{
    struct segment segment = {
        .address = header->p_vaddr + program->bias,
        .size = header->p_memsz,
        .file_offset = header->p_offset,
        .file_size = header->p_filesz,
        .permissions = (header->p_flags & PF_R ? PAGE_READ : 0) |
                       (header->p_flags & PF_W ? PAGE_READ | PAGE_WRITE : 0) |
                       (header->p_flags & PF_X ? PAGE_EXECUTE : 0),
    };
    if (segment.file_size > segment.size)
        return program_refuse(program, error,
                              "the segment at 0x%" PRIx64 " is larger in the file than in memory",
                              header->p_vaddr);
    if (segment.size == 0)
        return true;
    if (segment.address < MAX(LOWEST_MAPPING, program->bias) || segment.address > MAPPING_CEILING ||
        segment.size > MAPPING_CEILING - segment.address)
        return program_refuse(program, error,
                              "the segment at 0x%" PRIx64 " lies outside the address space",
                              header->p_vaddr);
    g_array_append_val(program->segments, segment);
    return check_in_file(program, "a segment", segment.file_offset, segment.file_size, error);
}

/* A static position-independent program has a dynamic segment too, but only to relocate itself. */
static bool check_static(const struct program *program, const Elf64_Phdr *dynamic, GError **error)
{
    if (!check_in_file(program, "its dynamic segment", dynamic->p_offset, dynamic->p_filesz, error))
        return false;
    Elf64_Dyn entry;
    for (uint64_t at = 0; at + sizeof entry <= dynamic->p_filesz; at += sizeof entry) {
        if (!program_read(program, dynamic->p_offset + at, &entry, sizeof entry) ||
            entry.d_tag == DT_NULL)
            break;
        if (entry.d_tag == DT_NEEDED || entry.d_tag == DT_SONAME)
            return program_refuse(program, error, "is a shared library, not a static executable");
    }
    return true;
}

static int compare_segments(const void *a, const void *b)
{
    return compare_numbers(((const struct segment *)a)->address,
                           ((const struct segment *)b)->address);
}

static bool check_layout(struct program *program, uint64_t headers_offset, GError **error)
{
    g_array_sort(program->segments, compare_segments);
    uint64_t end = 0;
    for (unsigned i = 0; i < program->segments->len; i++) {
        const struct segment *segment = &g_array_index(program->segments, struct segment, i);
        if (segment->address < end)
            return program_refuse(program, error, "two segments overlap at 0x%" PRIx64,
                                  segment->address - program->bias);
        end = segment->address + segment->size;
        if (headers_offset - segment->file_offset < segment->file_size)
            program->headers_address = segment->address + headers_offset - segment->file_offset;
    }
    if (program->entry % 2 || !program_code_at(program, program->entry, 2))
        return program_refuse(program, error, "its entry point 0x%" PRIx64 " is not in its code",
                              program->entry - program->bias);
    return true;
}

static bool read_headers(struct program *program, GError **error)
{
    elf_version(EV_CURRENT);
    /* Read, not mapped: a file that shrinks during the run must not fault the simulator. */
    program->elf = elf_begin(program->descriptor, ELF_C_READ, NULL);
    const Elf64_Ehdr *header = elf64_getehdr(program->elf);
    const Elf64_Phdr *headers = header ? elf64_getphdr(program->elf) : NULL;
    if (!headers)
        return program_refuse(program, error, "has malformed ELF headers: %s", elf_errmsg(-1));
    program->bias = header->e_type == ET_DYN ? POSITION_INDEPENDENT_BASE : 0;
    program->entry = header->e_entry + program->bias;
    program->header_count = header->e_phnum;

    for (unsigned i = 0; i < header->e_phnum; i++)
        if (headers[i].p_type == PT_INTERP)
            return program_refuse(program, error, "is dynamically linked; link it with -static");
    for (unsigned i = 0; i < header->e_phnum; i++) {
        if (headers[i].p_type == PT_LOAD && !add_segment(program, &headers[i], error))
            return false;
        if (headers[i].p_type == PT_DYNAMIC && !check_static(program, &headers[i], error))
            return false;
        if (headers[i].p_type == PT_GNU_STACK)
            program->executable_stack = headers[i].p_flags & PF_X;
    }
    return check_layout(program, header->e_phoff, error);
}

struct program *program_open(const char *path, GError **error)
{
    struct program *program = g_new0(struct program, 1);
    program->path = g_strdup(path);
    program->segments = g_array_new(FALSE, FALSE, sizeof(struct segment));
    program->markers = g_array_new(FALSE, FALSE, sizeof(struct marker));
    program->regions = g_array_new(FALSE, FALSE, sizeof(struct region));
    program->strings = g_string_chunk_new(256);
    if (open_file(program, error) && check_identity(program, error) &&
        read_headers(program, error) && program_read_markers(program, error) &&
        program_read_thread_facts(program, error))
        return program;
    program_close(program);
    return NULL;
}

const void *program_section(struct program *program, const char *name, size_t *size)
{
    size_t names = 0;
    elf_getshdrstrndx(program->elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(program->elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (!header || g_strcmp0(elf_strptr(program->elf, names, header->sh_name), name) != 0)
            continue;
        const Elf_Data *data = elf_rawdata(section, NULL);
        *size = data ? data->d_size : 0;
        return data ? data->d_buf : NULL;
    }
    return NULL;
}

void program_close(struct program *program)
{
    if (!program)
        return;
    g_clear_pointer(&program->functions, g_array_unref);
    g_clear_pointer(&program->unit_ranges, g_array_unref);
    g_array_unref(program->segments);
    g_array_unref(program->markers);
    g_array_unref(program->regions);
    g_string_chunk_free(program->strings);
    dwarf_end(program->dwarf);
    elf_end(program->elf);
    if (program->descriptor >= 0)
        close(program->descriptor);
    g_free(program->path);
    g_free(program);
}
