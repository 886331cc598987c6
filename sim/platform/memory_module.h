// Main memory: fully pipelined, with one latency. Any base-protocol target can take its place.
#pragma once

#include <deque>
#include <tlm>
#include <tlm_utils/passthrough_target_socket.h>

namespace spmt
{

class MemoryModule : public sc_core::sc_module
{
public:
    tlm_utils::passthrough_target_socket<MemoryModule> socket{"socket"};

    SC_HAS_PROCESS(MemoryModule);
    MemoryModule(const sc_core::sc_module_name &name, const sc_core::sc_time &latency);

private:
    struct Access {
        tlm::tlm_generic_payload *payload;
        sc_core::sc_time done;
    };

    tlm::tlm_sync_enum on_transport(tlm::tlm_generic_payload &payload, tlm::tlm_phase &phase,
                                    sc_core::sc_time &delay);
    void end_response(const sc_core::sc_time &delay);
    void respond();
    void schedule();

    sc_core::sc_time latency_;
    std::deque<Access> accesses_;
    bool responding_ = false; // the first access's response has begun and not ended
    sc_core::sc_time free_at_;
    sc_core::sc_event next_response_;
};

} // namespace spmt
