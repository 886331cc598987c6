// A core as the bus sees it. It sends one request at a time, in order, and is snooped on a second
// socket, on which messages also reach it.
#pragma once

#include "sim/platform/timebase.h"
#include "sim/platform/transaction.h"

#include <deque>
#include <tlm_utils/passthrough_target_socket.h>
#include <tlm_utils/simple_initiator_socket.h>

namespace spmt
{

// The logic behind the core modules.
class CoreLogic
{
public:
    virtual ~CoreLogic() = default;
    virtual void snoop(unsigned core, bus_request &request) = 0;
    virtual void deliver(unsigned core, const bus_request &request, int64_t cycle) = 0;
    virtual void message_sent(unsigned core, int64_t cycle) = 0;
};

class CoreModule : public sc_core::sc_module
{
public:
    tlm_utils::simple_initiator_socket<CoreModule, SOCKET_WIDTH, BusProtocol> requests{"requests"};
    tlm_utils::passthrough_target_socket<CoreModule, SOCKET_WIDTH, BusProtocol> snoops{"snoops"};

    SC_HAS_PROCESS(CoreModule);
    CoreModule(const sc_core::sc_module_name &name, unsigned number, CoreLogic &logic,
               const Timebase &time, unsigned line_bytes);

    // The bus may grant it in `cycle` at the earliest.
    void request(const bus_request &request, int64_t cycle);

private:
    struct Queued {
        tlm::tlm_generic_payload *payload;
        int64_t cycle;
    };

    void send_next();
    tlm::tlm_sync_enum on_bus(tlm::tlm_generic_payload &payload, tlm::tlm_phase &phase,
                              sc_core::sc_time &delay);
    tlm::tlm_sync_enum on_snoop(tlm::tlm_generic_payload &payload, tlm::tlm_phase &phase,
                                sc_core::sc_time &delay);

    unsigned number_;
    CoreLogic &logic_;
    Timebase time_;
    PayloadPool pool_;
    std::deque<Queued> queue_; // the first is with the bus, or about to be
    sc_core::sc_event may_send_;
};

} // namespace spmt
