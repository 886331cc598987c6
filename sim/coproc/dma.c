#include "sim/coproc/dma.h"

enum { PACED_BYTES = 1000 };

void dma_init(struct dma *dma, const struct config *config)
{
    *dma = (struct dma){.config = config,
                        .bursts = g_array_new(false, false, sizeof(struct dma_burst))};
}

void dma_destroy(struct dma *dma)
{
    g_array_unref(dma->bursts);
}

void dma_begin(struct dma *dma, enum bus_command command, int64_t now)
{
    *dma = (struct dma){.config = dma->config,
                        .command = command,
                        .bursts = g_array_set_size(dma->bursts, 0),
                        .start = now};
}

static struct dma_burst *burst_at(const struct dma *dma, unsigned index)
{
    return &g_array_index(dma->bursts, struct dma_burst, index);
}

/* Bytes further on in the last burst's line join that burst, with byte enables. */
static void add_within_line(struct dma *dma, uint64_t address, unsigned bytes)
{
    struct dma_burst *last = dma->bursts->len ? burst_at(dma, dma->bursts->len - 1) : NULL;
    if (last && (last->address ^ address) < dma->config->l2_line &&
        address >= last->address + last->span) {
        last->span = address + bytes - last->address;
        last->bytes += bytes;
    } else {
        g_array_append_vals(dma->bursts, &(struct dma_burst){address, bytes, bytes, dma->bytes}, 1);
    }
    dma->bytes += bytes;
}

void dma_add_memory(struct dma *dma, uint64_t address, uint64_t bytes)
{
    uint64_t line = dma->config->l2_line;
    for (uint64_t end = address + bytes, part; address < end; address += part) {
        part = MIN(end - address, line - address % line);
        add_within_line(dma, address, part);
    }
}

void dma_add_registers(struct dma *dma, unsigned count)
{
    dma->bytes += count * sizeof(uint64_t);
}

static int64_t paced(const struct dma *dma, uint64_t bytes)
{
    uint64_t cycles =
        (bytes * dma->config->dma_cycles_per_1000_bytes + PACED_BYTES - 1) / PACED_BYTES;
    return dma->start + (int64_t)(dma->config->dma_setup_latency + cycles);
}

int64_t dma_next_burst(const struct dma *dma)
{
    if (dma->sent == dma->bursts->len ||
        dma->sent - dma->answered == dma->config->dma_outstanding_bursts)
        return CYCLE_NEVER;
    return paced(dma, burst_at(dma, dma->sent)->bytes_before);
}

struct bus_request dma_send(struct dma *dma)
{
    const struct dma_burst *burst = burst_at(dma, dma->sent++);
    return (struct bus_request){
        .command = dma->command,
        .source = dma->config->cores,
        .address = burst->address & -dma->config->l2_line,
        .burst_bytes = burst->span,
        .whole_line = burst->bytes == dma->config->l2_line,
    };
}

void dma_take_answer(struct dma *dma, int64_t now)
{
    dma->answered++;
    dma->last_answer = now;
}

int64_t dma_end(const struct dma *dma)
{
    if (dma->answered < dma->bursts->len)
        return CYCLE_NEVER;
    return MAX(paced(dma, dma->bytes), dma->last_answer);
}
