#include "sim/platform/shared_l1_module.h"

namespace spmt
{

SharedL1Module::SharedL1Module(const sc_core::sc_module_name &name, SharedL1Logic &logic,
                               const Timebase &time, unsigned line_bytes)
    : MemoryClient(name, time, line_bytes), logic_(logic)
{
}

bus_port SharedL1Module::port()
{
    return {this, [](void *self, const bus_request *request, int64_t cycle) {
                static_cast<SharedL1Module *>(self)->request(*request, cycle);
            }};
}

void SharedL1Module::request(const bus_request &request, int64_t cycle)
{
    bool reads = request.command == BUS_READ;
    if (reads)
        withdraw_read(request.address);
    queue_for_memory(reads ? tlm::TLM_READ_COMMAND : tlm::TLM_WRITE_COMMAND, request.address,
                     time().present() + time().until(cycle, Phase::l3));
}

// A line that comes after the cores have acted in a cycle serves them in the next.
void SharedL1Module::take_line(uint64_t address, const sc_core::sc_time &delay)
{
    logic_.fill(address, time().cycle_after(delay, Phase::cores));
}

} // namespace spmt
