// The DMA engine as the bus sees it. Each burst is a transaction: BEGIN_REQ, END_REQ at its grant,
// and BEGIN_RESP when its last byte has arrived.
#pragma once

#include "sim/platform/timebase.h"
#include "sim/platform/transaction.h"

#include <queue>
#include <tlm_utils/simple_initiator_socket.h>

extern "C" {
#include "sim/coproc/dma.h"
}

namespace spmt
{

class DmaModule : public sc_core::sc_module
{
public:
    tlm_utils::simple_initiator_socket<DmaModule, SOCKET_WIDTH, BusProtocol> bursts{"bursts"};

    SC_HAS_PROCESS(DmaModule);
    DmaModule(const sc_core::sc_module_name &name, dma &engine);

    // Carries out the chain that the engine has just been given.
    void start() { schedule(); }
    const sc_core::sc_event &ended() const { return ended_; }

private:
    void schedule();
    void act();
    tlm::tlm_sync_enum on_bus(tlm::tlm_generic_payload &payload, tlm::tlm_phase &phase,
                              sc_core::sc_time &delay);

    dma &engine_;
    Timebase time_;
    PayloadPool pool_;
    bool awaits_grant_ = false;
    std::priority_queue<int64_t, std::vector<int64_t>, std::greater<>> answers_; // their cycles
    sc_core::sc_event next_, ended_;
};

} // namespace spmt
