#include "sim/platform/l3_module.h"

#include <algorithm>

namespace spmt
{

L3Module::L3Module(const sc_core::sc_module_name &name, const config &machine, const Timebase &time)
    : sc_module(name), latency_(time.span(machine.l3_latency)), time_(time), pool_(machine.l3_line)
{
    cache_geometry geometry{machine.l3_size, static_cast<unsigned>(machine.l3_ways),
                            static_cast<unsigned>(machine.l3_line)};
    cache_init(&cache_.tags, &geometry);
    bus.register_nb_transport_fw(this, &L3Module::on_bus);
    memory.register_nb_transport_bw(this, &L3Module::on_memory);
    SC_METHOD(send_to_memory);
    sensitive << memory_free_;
    dont_initialize();
}

L3Module::~L3Module()
{
    cache_destroy(&cache_.tags);
}

// The bus sends in order of time and every look-up takes as long, so each is made on the spot.
tlm::tlm_sync_enum L3Module::on_bus(Payload &payload, tlm::tlm_phase &phase,
                                    sc_core::sc_time &delay)
{
    uint64_t address = payload.get_address();
    sc_core::sc_time looked_up = time_.present() + delay + latency_;
    shared_cache_result result = shared_cache_access(&cache_, address, payload.is_write());
    bool waits = false;
    if (payload.is_read()) {
        // A hit on a line that is on its way waits for it too.
        auto same_line = [&](const Waiting &read) {
            return read.payload->get_address() == address;
        };
        waits = !result.hit || std::any_of(missed_.begin(), missed_.end(), same_line);
        coherence_of(payload).request.supplier = result.hit ? FROM_L3 : FROM_MEMORY;
        if (!result.hit)
            queue_for_memory(tlm::TLM_READ_COMMAND, address, looked_up);
    }
    if (result.evicts_dirty)
        queue_for_memory(tlm::TLM_WRITE_COMMAND, result.evicted, looked_up);
    if (waits) {
        missed_.push_back({&payload, looked_up});
        phase = tlm::END_REQ;
        return tlm::TLM_UPDATED;
    }
    delay += latency_;
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
    return tlm::TLM_COMPLETED;
}

void L3Module::queue_for_memory(tlm::tlm_command command, uint64_t address,
                                const sc_core::sc_time &when)
{
    to_memory_.push_back({&pool_.take(command, address), when});
    if (to_memory_.size() == 1)
        memory_free_.notify(when - time_.present());
}

void L3Module::send_to_memory()
{
    while (with_memory_ == nullptr && !to_memory_.empty()) {
        sc_core::sc_time when = std::max(memory_free_at_, to_memory_.front().earliest);
        if (when > time_.present()) {
            memory_free_.notify(when - time_.present());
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
        end_memory_request(delay);
        if (status == tlm::TLM_UPDATED && phase == tlm::BEGIN_RESP) {
            sc_core::sc_time ends = delay;
            tlm::tlm_phase end = tlm::END_RESP;
            memory->nb_transport_fw(payload, end, ends);
        }
        if (status == tlm::TLM_COMPLETED || phase == tlm::BEGIN_RESP)
            take_memory_response(payload, delay);
    }
}

void L3Module::end_memory_request(const sc_core::sc_time &delay)
{
    with_memory_ = nullptr;
    memory_free_at_ = time_.present() + delay;
}

tlm::tlm_sync_enum L3Module::on_memory(Payload &payload, tlm::tlm_phase &phase,
                                       sc_core::sc_time &delay)
{
    if (with_memory_ == &payload) {
        end_memory_request(delay);
        // The backward path may not call the forward one.
        if (!to_memory_.empty())
            memory_free_.notify(delay);
    }
    if (phase != tlm::BEGIN_RESP)
        return tlm::TLM_ACCEPTED;
    take_memory_response(payload, delay);
    return tlm::TLM_COMPLETED;
}

void L3Module::take_memory_response(Payload &payload, const sc_core::sc_time &delay)
{
    if (payload.is_response_error())
        SC_REPORT_ERROR(name(), ("memory answered " + payload.get_response_string()).c_str());
    auto answered = [&](const Waiting &read) {
        if (!payload.is_read() || read.payload->get_address() != payload.get_address())
            return false;
        tlm::tlm_phase phase = tlm::BEGIN_RESP;
        sc_core::sc_time when = std::max(read.earliest, time_.present() + delay) - time_.present();
        read.payload->set_response_status(tlm::TLM_OK_RESPONSE);
        bus->nb_transport_bw(*read.payload, phase, when);
        return true;
    };
    missed_.erase(std::remove_if(missed_.begin(), missed_.end(), answered), missed_.end());
    payload.release();
}

} // namespace spmt
