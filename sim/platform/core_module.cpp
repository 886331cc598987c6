#include "sim/platform/core_module.h"

namespace spmt
{

CoreModule::CoreModule(const sc_core::sc_module_name &name, unsigned number, CoreLogic &logic,
                       const Timebase &time, unsigned line_bytes)
    : sc_module(name), number_(number), logic_(logic), time_(time), pool_(line_bytes)
{
    requests.register_nb_transport_bw(this, &CoreModule::on_bus);
    snoops.register_nb_transport_fw(this, &CoreModule::on_snoop);
    SC_METHOD(send_next);
    sensitive << may_send_;
    dont_initialize();
}

void CoreModule::request(const bus_request &request, int64_t cycle)
{
    queue_.push_back({&pool_.take(request), cycle});
    if (queue_.size() == 1)
        send_next();
}

void CoreModule::send_next()
{
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay = time_.until(queue_.front().cycle, Phase::l3);
    requests->nb_transport_fw(*queue_.front().payload, phase, delay);
}

// A request that needs no answer gets BEGIN_RESP at its grant, which stands for END_REQ too.
tlm::tlm_sync_enum CoreModule::on_bus(tlm::tlm_generic_payload &payload, tlm::tlm_phase &phase,
                                      sc_core::sc_time &delay)
{
    if (!queue_.empty() && queue_.front().payload == &payload) {
        queue_.pop_front();
        // The backward path may not call the forward one.
        if (!queue_.empty())
            may_send_.notify(sc_core::SC_ZERO_TIME);
    }
    if (phase == tlm::END_REQ)
        return tlm::TLM_ACCEPTED;

    const bus_request &request = coherence_of(payload).request;
    if (bus_request_expects_line(&request))
        logic_.deliver(number_, request, time_.cycle_in(delay));
    else if (request.command == BUS_MESSAGE)
        logic_.message_sent(number_, time_.now());
    payload.release();
    return tlm::TLM_COMPLETED;
}

tlm::tlm_sync_enum CoreModule::on_snoop(tlm::tlm_generic_payload &payload,
                                        tlm::tlm_phase & /*phase*/, sc_core::sc_time &delay)
{
    bus_request &request = coherence_of(payload).request;
    if (request.command == BUS_MESSAGE)
        logic_.deliver(number_, request, time_.cycle_in(delay));
    else
        logic_.snoop(number_, request);
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
    return tlm::TLM_COMPLETED;
}

} // namespace spmt
