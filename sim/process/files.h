/* The guest's open files and its table of descriptors, which is separate from the simulator's. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

struct process;

#define LARGEST_TRANSFER UINT64_C(0x7ffff000) /* Linux's, in bytes */
#define AT_POSITION INT64_C(-1)               /* as an offset: wherever the file stands */

enum { PIPE_CAPACITY = 65536, BLOCK_SIZE = 4096, MOST_DESCRIPTORS = 65536 };

/* What the guest is told of a file in place of the host's facts, which vary between copies. */
struct inode {
    dev_t host_device;
    ino_t host_number;
    uint64_t number; /* in the order that the guest met them */
    struct timespec accessed, modified;
    GTree *shared_mappings; /* of backings, by offset; NULL until there is one */
    uint64_t largest_mapping;
    bool opened_for_writing; /* by the guest, at any time */
};

enum file_kind {
    FILE_HOST,
    FILE_STREAM, /* a standard stream of the simulator's; it looks like a pipe, whatever it is */
    FILE_PIPE,   /* one end of a pipe within the process */
    FILE_RANDOM,
    FILE_ZERO,
};

struct pipe {
    GByteArray *bytes;
    bool has_reader, has_writer;
};

/* Counted references: descriptors and mappings share one. */
struct open_file {
    enum file_kind kind;
    int host;  /* descriptor; -1 for a pipe */
    int flags; /* access mode and status flags, in the host's numbering */
    bool regular;
    bool directory;
    bool terminal;
    bool has_sought; /* of a stream */
    struct inode *inode;
    struct pipe *pipe;
    GPtrArray *entries; /* of a directory, once listed */
    uint64_t next_entry;
};

struct descriptor {
    struct open_file *file; /* NULL when closed */
    bool close_on_exec;
};

struct files {
    GArray *descriptors;
    GHashTable *inodes;
    uint64_t inode_count;
    struct open_file *executable;
    int folder; /* host descriptor of the guest's working directory; -1 if it is forbidden */
    mode_t umask;
};

/* descriptors.c */
void files_init(struct process *process, const int *streams, int executable);
void files_destroy(struct files *files);
/* NULL when it is not open. */
struct descriptor *descriptor_at(const struct files *files, int number);
struct open_file *descriptor_file(const struct files *files, int number);
/* The lowest free number from `lowest` up. */
int descriptor_find_free(const struct process *process, int lowest);
/* These take over the caller's reference, even when they fail. */
void descriptor_set(struct files *files, int number, struct open_file *file, bool close_on_exec);
int descriptor_add(struct process *process, int lowest, struct open_file *file, bool close_on_exec);
void descriptors_close_all(struct files *files);
int open_flags_to_host(uint32_t guest);
uint32_t open_flags_to_guest(int host);

/* inodes.c */
GHashTable *inodes_new(void);
struct inode *inode_of(struct files *files, dev_t device, ino_t number);
/* For a file that has no host file, such as a pipe. */
struct inode *inode_anonymous(struct files *files);
/* Gives a new host file a new number: each host reuses those of deleted files in its own way. */
void inode_created(struct process *process, int directory, const char *name);
/* Tells the inode's clock and its mappings that a range of it has changed. */
void inode_changed(struct process *process, struct inode *inode, uint64_t offset, uint64_t size);

/* open_file.c */
/* Takes over the host descriptor. */
struct open_file *open_file_adopt(struct files *files, int host, int flags);
struct open_file *open_file_stream(struct files *files, int host, int flags);
/* A new, empty file in memory; NULL with errno set if the host has none. */
struct open_file *open_file_in_memory(struct process *process);
void open_file_pipe(struct files *files, int flags, struct open_file *ends[2]);
/* These two accept NULL. */
struct open_file *open_file_acquire(struct open_file *file);
void open_file_release(struct open_file *file);
/* `access` is O_RDONLY or O_WRONLY. */
bool open_file_allows(const struct open_file *file, int access);
int open_file_truncate(struct process *process, struct open_file *file, int64_t size);

/* transfer.c. A pipe that is not ready gives -EAGAIN; waiting is the caller's business. */
int64_t open_file_read(struct process *process, struct open_file *file, uint8_t *to, uint64_t size,
                       int64_t offset);
int64_t open_file_write(struct process *process, struct open_file *file, const uint8_t *from,
                        uint64_t size, int64_t offset);
int64_t open_file_seek(struct open_file *file, int64_t offset, unsigned whence);
/* The poll events that hold now. */
unsigned open_file_events(const struct open_file *file);
