/* The places in the program that extraction watches. The same IR always gives the same sites, so
 * the compiler that reads a profile finds them again under their numbers. */
#pragma once

#include "compiler-support/profile/keys.h"
#include "isa/extraction.h"

struct program_site {
    struct site site;
    LLVMValueRef value; /* the instruction, pointer, global or first block that it stands for */
    unsigned operand;   /* of an access: that has the address */
    LLVMBasicBlockRef preheader; /* of a scope that is a loop */
    LLVMMetadataRef location;    /* of that loop */
};

struct sites {
    struct keys *keys;
    GArray *all; /* of struct program_site */
    char *checksum;
};

struct sites *sites_new(LLVMModuleRef module, struct analysis *analysis);
void sites_free(struct sites *sites);

static inline struct program_site *sites_at(const struct sites *sites, int32_t number)
{
    return &g_array_index(sites->all, struct program_site, number);
}

typedef struct sites Sites;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sites, sites_free)
