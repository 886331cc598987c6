/* Mappings whose contents outlast MADV_DONTNEED: above all, those of files.
 *
 * A file mapping is a copy, not a host mapping, so truncating the file cannot fault the simulator
 * and every change to guest memory is reported. A shared one is kept in step with its file at each
 * system call that could tell the difference. */
#pragma once

#include "sim/process/files.h"

struct backing {
    uint64_t address;
    uint64_t size;
    struct open_file *file; /* NULL for the program's image and for shared anonymous memory */
    uint64_t offset;
    bool shared;
    bool was_writable;
};

GTree *backings_new(void);

/* Records the backing of pages that were just mapped, and fills them. */
void backings_add(struct process *process, struct backing backing);
/* Continues the backing that ends at `address`, if any, over pages that were just mapped. */
void backings_extend(struct process *process, uint64_t address, uint64_t size, bool writable);

/* Each of these takes a range of guest addresses. */
void backings_remove(struct process *process, uint64_t address, uint64_t size);
void backings_move(struct process *process, uint64_t from, uint64_t to, uint64_t size);
int backings_write_back(struct process *process, uint64_t address, uint64_t size);
int backings_allow_writes(struct process *process, uint64_t address, uint64_t size);
/* MADV_DONTNEED: zeroes anonymous memory, and reads private file mappings afresh. */
void backings_discard(struct process *process, uint64_t address, uint64_t size);

/* Before a range of a file is read, and after it has changed. */
void backings_flush_file(struct process *process, struct inode *inode, uint64_t offset,
                         uint64_t size);
void backings_file_changed(struct process *process, struct inode *inode, uint64_t offset,
                           uint64_t size);
