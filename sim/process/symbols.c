/* Finds functions and variables by address and by name in the ELF symbol table. */
#include "sim/process/image.h"

#include <gelf.h>
#include <string.h>

struct function {
    struct function_symbol symbol;
    bool sized;    /* otherwise a bare label of assembly, which reaches to the next symbol */
    bool local;    /* static, so that its name need not be unique */
    unsigned best; /* index of the entry that names this address */
};

/* Among aliases, the one that a programmer would call comes first: malloc, not __libc_malloc. */
static int compare_functions(const void *first, const void *second)
{
    const struct function *a = first, *b = second;
    int order = compare_numbers(a->symbol.address, b->symbol.address);
    if (!order)
        order = b->sized - a->sized;
    if (!order)
        order = compare_numbers(strspn(a->symbol.name, "_"), strspn(b->symbol.name, "_"));
    if (!order)
        order = compare_numbers(strlen(a->symbol.name), strlen(b->symbol.name));
    return order ? order : strcmp(a->symbol.name, b->symbol.name);
}

static void add_function(struct program *program, const GElf_Sym *symbol, const char *name,
                         void *context G_GNUC_UNUSED)
{
    unsigned type = GELF_ST_TYPE(symbol->st_info);
    /* Names that start with $ or . are the assembler's own. */
    bool label = type == STT_NOTYPE && name[0] != '$' && name[0] != '.';
    if (!name[0] || (type != STT_FUNC && type != STT_GNU_IFUNC && !label))
        return;
    GElf_Shdr section;
    if (!gelf_getshdr(elf_getscn(program->elf, symbol->st_shndx), &section) ||
        !(section.sh_flags & SHF_EXECINSTR) ||
        symbol->st_value - section.sh_addr >= section.sh_size)
        return;
    uint64_t rest_of_section = section.sh_addr + section.sh_size - symbol->st_value;
    struct function function = {
        .symbol = {name, symbol->st_value + program->bias,
                   symbol->st_size ? symbol->st_size : rest_of_section},
        .sized = symbol->st_size != 0,
        .local = GELF_ST_BIND(symbol->st_info) == STB_LOCAL,
    };
    g_array_append_val(program->functions, function);
}

static void settle_extents(struct function *all, unsigned count)
{
    uint64_t next_address = UINT64_MAX;
    for (unsigned i = count; i-- > 0;) {
        struct function_symbol *symbol = &all[i].symbol;
        if (i + 1 < count && all[i + 1].symbol.address != symbol->address)
            next_address = all[i + 1].symbol.address;
        if (!all[i].sized)
            symbol->size = MIN(symbol->size, next_address - symbol->address);
    }
    for (unsigned i = 0, best = 0; i < count; i++) {
        if (all[i].symbol.address - all[best].symbol.address >= all[best].symbol.size)
            best = i;
        all[i].best = best;
    }
}

typedef void symbol_visitor(struct program *program, const GElf_Sym *symbol, const char *name,
                            void *context);

static void visit_symbols(struct program *program, symbol_visitor *visit, void *context)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(program->elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        Elf_Data *data = header->sh_type == SHT_SYMTAB ? elf_getdata(section, NULL) : NULL;
        GElf_Sym symbol;
        for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
            const char *name = elf_strptr(program->elf, header->sh_link, symbol.st_name);
            if (name)
                visit(program, &symbol, name, context);
        }
    }
}

struct object_search {
    const char *prefix;
    GArray *found;
};

static void add_object(struct program *program, const GElf_Sym *symbol, const char *name,
                       void *context)
{
    struct object_search *search = context;
    struct address_range range = {symbol->st_value + program->bias, symbol->st_size};
    if (GELF_ST_TYPE(symbol->st_info) == STT_OBJECT && g_str_has_prefix(name, search->prefix))
        g_array_append_val(search->found, range);
}

GArray *program_objects_named(struct program *program, const char *prefix)
{
    struct object_search search = {prefix, g_array_new(FALSE, FALSE, sizeof(struct address_range))};
    visit_symbols(program, add_object, &search);
    return search.found;
}

static const struct function *functions_of(struct program *program)
{
    if (program->functions)
        return (struct function *)program->functions->data;
    program->functions = g_array_new(FALSE, FALSE, sizeof(struct function));
    visit_symbols(program, add_function, NULL);
    g_array_sort(program->functions, compare_functions);
    settle_extents((struct function *)program->functions->data, program->functions->len);
    return (struct function *)program->functions->data;
}

const struct function_symbol *program_function_at(struct program *program, uint64_t address)
{
    const struct function *all = functions_of(program);
    unsigned after = 0;
    for (unsigned end = program->functions->len; after < end;) {
        unsigned middle = after + (end - after) / 2;
        if (all[middle].symbol.address <= address)
            after = middle + 1;
        else
            end = middle;
    }
    if (after == 0)
        return NULL;
    const struct function_symbol *symbol = &all[all[after - 1].best].symbol;
    return address - symbol->address < symbol->size ? symbol : NULL;
}

/* Linking and optimisation name their copies of `f` f.1 or f.constprop.0, and C++ names it _Z1f or,
 * if static, _ZL1f, followed by its parameters. */
static bool is_version_of(const char *symbol, const char *name)
{
    size_t length = strlen(name);
    if (g_str_has_prefix(symbol, name))
        return symbol[length] == '\0' || symbol[length] == '.';
    if (!g_str_has_prefix(symbol, "_Z"))
        return false;
    char *rest;
    return g_ascii_strtoull(symbol + strlen("_Z") + g_str_has_prefix(symbol, "_ZL"), &rest, 10) ==
               length &&
           g_str_has_prefix(rest, name);
}

GArray *program_function_entries(struct program *program, const char *name)
{
    const struct function *all = functions_of(program);
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (unsigned i = 0; name[0] && i < program->functions->len; i++)
        if (is_version_of(all[i].symbol.name, name))
            g_array_append_val(entries, all[i].symbol.address);
    return entries;
}

const struct function_symbol *program_function_named(struct program *program, const char *name)
{
    const struct function *all = functions_of(program), *found = NULL;
    for (unsigned i = 0; i < program->functions->len; i++)
        if (strcmp(all[i].symbol.name, name) == 0 && (!found || (found->local && !all[i].local)))
            found = &all[i];
    return found ? &found->symbol : NULL;
}
