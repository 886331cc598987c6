#include "sim/platform/memory_client.h"

#include <algorithm>

namespace spmt
{

MemoryClient::MemoryClient(const sc_core::sc_module_name &name, const Timebase &time,
                           unsigned line_bytes)
    : sc_module(name), time_(time), pool_(line_bytes)
{
    memory.register_nb_transport_bw(this, &MemoryClient::on_memory);
    SC_METHOD(send_to_memory);
    sensitive << may_send_;
    dont_initialize();
}

void MemoryClient::queue_for_memory(tlm::tlm_command command, uint64_t address,
                                    const sc_core::sc_time &when)
{
    Queued request{&pool_.take(command, address), when};
    auto place = to_memory_.end();
    while (place != to_memory_.begin() && std::prev(place)->earliest > when)
        --place;
    if (place == to_memory_.begin())
        may_send_.notify(when - time_.present());
    // Inserting into an empty deque would grow it at the front, which allocates.
    if (place == to_memory_.end())
        to_memory_.push_back(request);
    else
        to_memory_.insert(place, request);
}

void MemoryClient::withdraw_read(uint64_t address)
{
    auto read = std::find_if(to_memory_.begin(), to_memory_.end(), [&](const Queued &request) {
        return request.payload->is_read() && request.payload->get_address() == address;
    });
    if (read == to_memory_.end())
        return;
    read->payload->release();
    to_memory_.erase(read);
}

void MemoryClient::send_to_memory()
{
    while (with_memory_ == nullptr && !to_memory_.empty()) {
        sc_core::sc_time when = std::max(memory_free_at_, to_memory_.front().earliest);
        if (when > time_.present()) {
            may_send_.notify(when - time_.present());
            return;
        }
        Payload &payload = *to_memory_.front().payload;
        to_memory_.pop_front();
        with_memory_ = &payload;
        tlm::tlm_phase phase = tlm::BEGIN_REQ;
        sc_core::sc_time delay = sc_core::SC_ZERO_TIME;
        tlm::tlm_sync_enum status = memory->nb_transport_fw(payload, phase, delay);
        if (status == tlm::TLM_ACCEPTED)
            return;
        end_request(delay);
        if (status == tlm::TLM_UPDATED && phase == tlm::BEGIN_RESP) {
            sc_core::sc_time ends = delay;
            tlm::tlm_phase end = tlm::END_RESP;
            memory->nb_transport_fw(payload, end, ends);
        }
        if (status == tlm::TLM_COMPLETED || phase == tlm::BEGIN_RESP)
            take_response(payload, delay);
    }
}

void MemoryClient::end_request(const sc_core::sc_time &delay)
{
    with_memory_ = nullptr;
    memory_free_at_ = time_.present() + delay;
}

tlm::tlm_sync_enum MemoryClient::on_memory(Payload &payload, tlm::tlm_phase &phase,
                                           sc_core::sc_time &delay)
{
    if (with_memory_ == &payload) {
        end_request(delay);
        // The backward path may not call the forward one.
        if (!to_memory_.empty())
            may_send_.notify(delay);
    }
    if (phase != tlm::BEGIN_RESP)
        return tlm::TLM_ACCEPTED;
    take_response(payload, delay);
    return tlm::TLM_COMPLETED;
}

void MemoryClient::take_response(Payload &payload, const sc_core::sc_time &delay)
{
    if (payload.is_response_error())
        SC_REPORT_ERROR(name(), ("memory answered " + payload.get_response_string()).c_str());
    if (payload.is_read())
        take_line(payload.get_address(), delay);
    payload.release();
}

} // namespace spmt
