/* A process's life, and the ways into its kernel: system calls, faults and timers. */
#include "sim/process/backing.h"
#include "sim/process/calls.h"

#include <string.h>

/* Every number that the table does not name gives ENOSYS, as on an older kernel. */
static const struct call {
    system_call *handler;
    bool uses_files;
    bool fixed;
    int result;
} calls[] = {
#define CALL(number, name) [number] = {.handler = sys_##name},
#define FILES(number, name) FILES_SAME(number, name, name)
#define FILES_SAME(number, name, other) [number] = {.handler = sys_##other, .uses_files = true},
#define SAME(number, name, other) [number] = {.handler = sys_##other},
#define FIXED(number, name, value) [number] = {.fixed = true, .result = (value)},
#include "sim/process/calls.def"
};

static void set_limits(struct process *process, const struct process_launch *launch)
{
    for (int i = 0; i < RLIM_NLIMITS; i++)
        process->limits[i] = (struct rlimit){RLIM_INFINITY, RLIM_INFINITY};
    process->limits[RLIMIT_STACK].rlim_cur = launch->stack_size;
    process->limits[RLIMIT_CORE].rlim_cur = 0;
    process->limits[RLIMIT_NOFILE] = (struct rlimit){1024, MOST_DESCRIPTORS};
    process->limits[RLIMIT_SIGPENDING] = (struct rlimit){1024, 1024};
}

/* Lets the guest's own limits and signals be the ones that it meets. */
static void shield_host(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    struct rlimit descriptors;
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0) {
        descriptors.rlim_cur = descriptors.rlim_max;
        setrlimit(RLIMIT_NOFILE, &descriptors);
    }
}

struct process *process_start(struct program *program, const struct process_launch *launch,
                              struct address_space *space, struct hart *hart, GError **error)
{
    struct process *process = g_new(struct process, 1);
    *process = (struct process){
        .space = space,
        .hart = hart,
        .signals.queue = g_array_new(FALSE, FALSE, sizeof(struct signal_info)),
        .cores = launch->cores,
        .name = GUEST_NAME,
    };
    shield_host();
    set_limits(process, launch);
    mappings_init(&process->mappings, MIN(launch->memory_limit, SPACE_SIZE));
    files_init(process, launch->streams, program->descriptor);
    if (process_load(process, program, launch, error))
        return process;
    process_free(process);
    return NULL;
}

void process_use_journal(struct process *process, struct journal *journal)
{
    process->journal = journal;
}

static void release_files(struct process *process)
{
    backings_remove(process, 0, SPACE_SIZE);
    descriptors_close_all(&process->files);
}

void process_free(struct process *process)
{
    if (!process)
        return;
    process->space->observer = NULL; /* it may be gone, and nothing runs any more */
    release_files(process);
    mappings_destroy(&process->mappings);
    files_destroy(&process->files);
    g_array_unref(process->signals.queue);
    g_free(process);
}

static void enter_kernel(struct process *process, struct hart *hart, uint64_t nanoseconds)
{
    process->hart = hart;
    process->clock.running = MAX(process->clock.running, nanoseconds);
    hart->reserved_address = 0;
    clock_expire_timers(process);
}

static struct process_status leave_kernel(struct process *process, uint64_t first_argument)
{
    signals_deliver(process, first_argument);
    if (process->status.state != PROCESS_RUNNING)
        release_files(process);
    return process->status;
}

struct process_status process_system_call(struct process *process, struct hart *hart,
                                          uint64_t nanoseconds)
{
    enter_kernel(process, hart, nanoseconds);
    uint64_t number = hart->reg[REG_A7];
    struct call call = number < G_N_ELEMENTS(calls) ? calls[number] : (struct call){0};
    uint64_t arguments[6];
    memcpy(arguments, &hart->reg[REG_A0], sizeof arguments);
    if (call.uses_files && process->journal)
        hart->reg[REG_A0] = journal_call(process, call.handler, arguments);
    else if (call.handler)
        hart->reg[REG_A0] = call.handler(process, arguments);
    else
        hart->reg[REG_A0] = call.fixed ? call.result : -ENOSYS;
    return leave_kernel(process, arguments[0]);
}

struct process_status process_fault(struct process *process, struct hart *hart, int signal,
                                    uint64_t address)
{
    enter_kernel(process, hart, 0);
    /* Code 1 is also ILL_ILLOPC, TRAP_BRKPT and BUS_ADRALN. */
    bool forbidden =
        signal == SIGSEGV && address_space_page_has(process->space, address, PAGE_MAPPED);
    signals_force(process,
                  (struct signal_info){
                      .signal = signal,
                      .code = forbidden ? SEGV_ACCERR : SEGV_MAPERR,
                      .address = signal == SIGILL || signal == SIGTRAP ? hart->pc : address,
                  });
    return leave_kernel(process, 0);
}

struct process_status process_interrupt(struct process *process, struct hart *hart,
                                        uint64_t nanoseconds)
{
    enter_kernel(process, hart, nanoseconds);
    return leave_kernel(process, 0);
}

/* SplitMix64. */
void process_random_bytes(struct process *process, uint8_t *to, uint64_t size)
{
    for (uint64_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = process->random_state += UINT64_C(0x9e3779b97f4a7c15);
        word = (word ^ word >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
        word = (word ^ word >> 27) * UINT64_C(0x94d049bb133111eb);
        word ^= word >> 31;
        memcpy(to + at, &word, MIN(sizeof word, size - at));
    }
}

int copy_string_in(const struct process *process, uint64_t address, char *to, size_t capacity)
{
    uint64_t readable = address_space_extent(process->space, address, capacity, PAGE_READ);
    if (readable && memccpy(to, process->space->base + address, '\0', readable))
        return 0;
    to[MIN(readable, capacity - 1)] = '\0';
    return readable == capacity ? -ENAMETOOLONG : -EFAULT;
}
