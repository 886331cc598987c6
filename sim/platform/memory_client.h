// A cache with memory behind it. Its socket speaks the plain base protocol, in any of its forms.
#pragma once

#include "sim/platform/timebase.h"
#include "sim/platform/transaction.h"

#include <deque>
#include <tlm_utils/simple_initiator_socket.h>

namespace spmt
{

class MemoryClient : public sc_core::sc_module
{
public:
    tlm_utils::simple_initiator_socket<MemoryClient> memory{"memory"};

protected:
    using Payload = tlm::tlm_generic_payload;

    SC_HAS_PROCESS(MemoryClient);
    MemoryClient(const sc_core::sc_module_name &name, const Timebase &time, unsigned line_bytes);

    // Requests leave in order of `when`, which is not past.
    void queue_for_memory(tlm::tlm_command command, uint64_t address, const sc_core::sc_time &when);

    // Takes back a read that has not yet left, if there is one.
    void withdraw_read(uint64_t address);

    // The line that was read will be here after `delay`.
    virtual void take_line(uint64_t address, const sc_core::sc_time &delay) = 0;

    const Timebase &time() const { return time_; }

private:
    struct Queued {
        Payload *payload;
        sc_core::sc_time earliest;
    };

    tlm::tlm_sync_enum on_memory(Payload &payload, tlm::tlm_phase &phase, sc_core::sc_time &delay);
    void send_to_memory();
    void end_request(const sc_core::sc_time &delay);
    void take_response(Payload &payload, const sc_core::sc_time &delay);

    Timebase time_;
    PayloadPool pool_;
    std::deque<Queued> to_memory_;
    Payload *with_memory_ = nullptr; // its request has begun and not ended
    sc_core::sc_time memory_free_at_;
    sc_core::sc_event may_send_;
};

} // namespace spmt
