// The shared L3, between the bus and memory.
#pragma once

#include "sim/config/config.h"
#include "sim/platform/memory_client.h"

extern "C" {
#include "mem/shared_cache.h"
}

#include <tlm_utils/passthrough_target_socket.h>

namespace spmt
{

class L3Module : public MemoryClient
{
public:
    tlm_utils::passthrough_target_socket<L3Module, SOCKET_WIDTH, BusProtocol> bus{"bus"};

    L3Module(const sc_core::sc_module_name &name, const config &machine, const Timebase &time);
    ~L3Module() override;

    shared_cache &cache() { return cache_; }

private:
    struct Waiting {
        Payload *payload;
        sc_core::sc_time earliest; // when its look-up ends
    };

    tlm::tlm_sync_enum on_bus(Payload &payload, tlm::tlm_phase &phase, sc_core::sc_time &delay);
    void take_line(uint64_t address, const sc_core::sc_time &delay) override;

    sc_core::sc_time latency_;
    shared_cache cache_{};
    std::vector<Waiting> missed_; // reads from the bus that wait for memory
};

} // namespace spmt
