#include "sim/platform/memory_module.h"

namespace spmt
{

MemoryModule::MemoryModule(const sc_core::sc_module_name &name, const sc_core::sc_time &latency)
    : sc_module(name), latency_(latency)
{
    socket.register_nb_transport_fw(this, &MemoryModule::on_transport);
    SC_METHOD(respond);
    sensitive << next_response_;
    dont_initialize();
}

tlm::tlm_sync_enum MemoryModule::on_transport(tlm::tlm_generic_payload &payload,
                                              tlm::tlm_phase &phase, sc_core::sc_time &delay)
{
    if (phase == tlm::END_RESP) {
        end_response(delay);
        return tlm::TLM_COMPLETED;
    }
    payload.acquire();
    accesses_.push_back({&payload, sc_core::sc_time_stamp() + delay + latency_});
    if (accesses_.size() == 1)
        schedule();
    phase = tlm::END_REQ;
    return tlm::TLM_UPDATED;
}

void MemoryModule::schedule()
{
    if (!accesses_.empty() && !responding_)
        next_response_.notify(std::max(accesses_.front().done, free_at_) -
                              sc_core::sc_time_stamp());
}

void MemoryModule::respond()
{
    tlm::tlm_generic_payload &payload = *accesses_.front().payload;
    tlm::tlm_phase phase = tlm::BEGIN_RESP;
    sc_core::sc_time delay = sc_core::SC_ZERO_TIME;
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
    responding_ = true;
    if (socket->nb_transport_bw(payload, phase, delay) != tlm::TLM_ACCEPTED)
        end_response(delay);
}

void MemoryModule::end_response(const sc_core::sc_time &delay)
{
    accesses_.front().payload->release();
    accesses_.pop_front();
    responding_ = false;
    free_at_ = sc_core::sc_time_stamp() + delay;
    schedule();
}

} // namespace spmt
