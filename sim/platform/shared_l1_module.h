// The shared L1 as memory sees it: each miss and each write-back is a transaction.
#pragma once

#include "sim/platform/memory_client.h"

namespace spmt
{

// The logic behind the module.
class SharedL1Logic
{
public:
    virtual ~SharedL1Logic() = default;
    virtual void fill(uint64_t address, int64_t cycle) = 0;
};

class SharedL1Module : public MemoryClient
{
public:
    SharedL1Module(const sc_core::sc_module_name &name, SharedL1Logic &logic, const Timebase &time,
                   unsigned line_bytes);

    // Takes reads and write-backs. A second read of a line replaces one that has yet to leave.
    bus_port port();

private:
    void request(const bus_request &request, int64_t cycle);
    void take_line(uint64_t address, const sc_core::sc_time &delay) override;

    SharedL1Logic &logic_;
};

} // namespace spmt
