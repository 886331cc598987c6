// The snooping bus: pipelined, split-transaction, and granted round-robin to the cores, L3 and
// the DMA engine.
//
// A request takes effect in every cache in the cycle of its grant, which orders it. Its answer is a
// transfer of its own, from L3 or from the cache that has the line, critical word first.
#pragma once

#include "sim/config/config.h"
#include "sim/platform/timebase.h"
#include "sim/platform/transaction.h"

#include <tlm_utils/multi_passthrough_initiator_socket.h>
#include <tlm_utils/multi_passthrough_target_socket.h>
#include <tlm_utils/simple_initiator_socket.h>

namespace spmt
{

class BusModule : public sc_core::sc_module
{
public:
    // Bind the cores to both in order of their numbers, and then any DMA engine to the first.
    tlm_utils::multi_passthrough_target_socket<BusModule, SOCKET_WIDTH, BusProtocol> cores{"cores"};
    tlm_utils::multi_passthrough_initiator_socket<BusModule, SOCKET_WIDTH, BusProtocol> snoops{
        "snoops"};
    tlm_utils::simple_initiator_socket<BusModule, SOCKET_WIDTH, BusProtocol> l3{"l3"};

    SC_HAS_PROCESS(BusModule);
    BusModule(const sc_core::sc_module_name &name, const config &machine, const Timebase &time);

    const bus_arbiter &arbiter() const { return arbiter_; }
    uint64_t cache_to_cache() const { return cache_to_cache_; }
    uint64_t messages() const { return messages_; }

private:
    using Payload = tlm::tlm_generic_payload;

    tlm::tlm_sync_enum on_request(int core, Payload &payload, tlm::tlm_phase &phase,
                                  sc_core::sc_time &delay);
    tlm::tlm_sync_enum on_l3(Payload &payload, tlm::tlm_phase &phase, sc_core::sc_time &delay);
    void submit(Payload &payload, unsigned agent, int64_t ready, bool is_answer);
    void schedule();
    void grant();
    void carry_request(Payload &payload, int64_t now);
    void carry_line_request(Payload &payload, int64_t now);
    void carry_burst(Payload &payload, int64_t now);
    void snoop(bus_request &request, uint64_t targets, int64_t cycle);
    void send_to_l3(Payload &payload, int64_t cycle);
    void reply(Payload &payload, tlm::tlm_phase phase, int64_t cycle);
    unsigned slots_for(uint64_t bytes) const;

    config machine_;
    Timebase time_;
    unsigned pipeline_cycles_;
    bus_arbiter arbiter_{};
    PayloadPool pool_;
    // A core that never asked for a line has none to be snooped for, but core 0 may have been
    // warmed.
    uint64_t caches_in_use_ = 1;
    uint64_t cache_to_cache_ = 0;
    uint64_t messages_ = 0;
    sc_core::sc_event next_grant_;
};

} // namespace spmt
