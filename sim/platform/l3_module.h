// The shared L3, between the bus and memory. Its memory socket speaks the plain base protocol.
#pragma once

#include "sim/config/config.h"
#include "sim/platform/timebase.h"
#include "sim/platform/transaction.h"

extern "C" {
#include "mem/shared_cache.h"
}

#include <deque>
#include <tlm_utils/passthrough_target_socket.h>
#include <tlm_utils/simple_initiator_socket.h>

namespace spmt
{

class L3Module : public sc_core::sc_module
{
public:
    tlm_utils::passthrough_target_socket<L3Module, SOCKET_WIDTH, BusProtocol> bus{"bus"};
    tlm_utils::simple_initiator_socket<L3Module> memory{"memory"};

    SC_HAS_PROCESS(L3Module);
    L3Module(const sc_core::sc_module_name &name, const config &machine, const Timebase &time);
    ~L3Module() override;

    shared_cache &cache() { return cache_; }

private:
    using Payload = tlm::tlm_generic_payload;

    struct Waiting {
        Payload *payload;
        sc_core::sc_time earliest; // when its look-up ends
    };

    tlm::tlm_sync_enum on_bus(Payload &payload, tlm::tlm_phase &phase, sc_core::sc_time &delay);
    tlm::tlm_sync_enum on_memory(Payload &payload, tlm::tlm_phase &phase, sc_core::sc_time &delay);
    void queue_for_memory(tlm::tlm_command command, uint64_t address, const sc_core::sc_time &when);
    void send_to_memory();
    void end_memory_request(const sc_core::sc_time &delay);
    void take_memory_response(Payload &payload, const sc_core::sc_time &delay);

    sc_core::sc_time latency_;
    Timebase time_;
    shared_cache cache_{};
    PayloadPool pool_;
    std::vector<Waiting> missed_; // reads from the bus that wait for memory
    std::deque<Waiting> to_memory_;
    Payload *with_memory_ = nullptr; // its request has begun and not ended
    sc_core::sc_time memory_free_at_;
    sc_core::sc_event memory_free_;
};

} // namespace spmt
