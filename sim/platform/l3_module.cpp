#include "sim/platform/l3_module.h"

#include <algorithm>

namespace spmt
{

L3Module::L3Module(const sc_core::sc_module_name &name, const config &machine, const Timebase &time)
    : sc_module(name), latency_(machine.l3_latency), time_(time), pool_(machine.l3_line)
{
    cache_geometry geometry{machine.l3_size, static_cast<unsigned>(machine.l3_ways),
                            static_cast<unsigned>(machine.l3_line)};
    cache_init(&cache_.tags, &geometry);
    bus.register_nb_transport_fw(this, &L3Module::on_bus);
    memory.register_nb_transport_bw(this, &L3Module::on_memory);
    SC_METHOD(end_look_ups);
    sensitive << look_up_ends_;
    dont_initialize();
    SC_METHOD(send_to_memory);
    sensitive << memory_free_;
    dont_initialize();
}

L3Module::~L3Module()
{
    cache_destroy(&cache_.tags);
}

tlm::tlm_sync_enum L3Module::on_bus(Payload &payload, tlm::tlm_phase &phase,
                                    sc_core::sc_time &delay)
{
    int64_t cycle = time_.cycle_in(delay) + latency_;
    accesses_.push_back({cycle, payload.get_address(), payload.is_read() ? &payload : nullptr});
    if (accesses_.size() == 1)
        look_up_ends_.notify(time_.until(cycle, Phase::l3));
    if (payload.is_read()) {
        phase = tlm::END_REQ;
        return tlm::TLM_UPDATED;
    }
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
    return tlm::TLM_COMPLETED;
}

void L3Module::end_look_ups()
{
    for (int64_t now = time_.now(); !accesses_.empty() && accesses_.front().cycle <= now;
         accesses_.pop_front())
        look_up(accesses_.front());
    if (!accesses_.empty())
        look_up_ends_.notify(time_.until(accesses_.front().cycle, Phase::l3));
    send_to_memory();
}

void L3Module::look_up(const Access &access)
{
    shared_cache_result result =
        shared_cache_access(&cache_, access.address, access.read == nullptr);
    if (access.read != nullptr) {
        auto same_line = [&](Payload *read) { return read->get_address() == access.address; };
        bool on_its_way = std::any_of(missed_.begin(), missed_.end(), same_line);
        if (!result.hit)
            to_memory_.push_back(&pool_.take(tlm::TLM_READ_COMMAND, access.address));
        // Whether a line that arrives in this very cycle came first makes no difference this way.
        coherence_of(*access.read).request.supplier = result.hit ? FROM_L3 : FROM_MEMORY;
        if (result.hit && !on_its_way)
            answer(*access.read, sc_core::SC_ZERO_TIME);
        else
            missed_.push_back(access.read);
    }
    if (result.evicts_dirty)
        to_memory_.push_back(&pool_.take(tlm::TLM_WRITE_COMMAND, result.evicted));
}

void L3Module::send_to_memory()
{
    while (with_memory_ == nullptr && !to_memory_.empty()) {
        if (memory_free_at_ > sc_core::sc_time_stamp()) {
            memory_free_.notify(memory_free_at_ - sc_core::sc_time_stamp());
            return;
        }
        Payload &payload = *to_memory_.front();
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
    memory_free_at_ = sc_core::sc_time_stamp() + delay;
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
    auto answered = [&](Payload *read) {
        bool waited_for_it = payload.is_read() && read->get_address() == payload.get_address();
        if (waited_for_it)
            answer(*read, delay);
        return waited_for_it;
    };
    missed_.erase(std::remove_if(missed_.begin(), missed_.end(), answered), missed_.end());
    payload.release();
}

void L3Module::answer(Payload &read, sc_core::sc_time delay)
{
    tlm::tlm_phase phase = tlm::BEGIN_RESP;
    read.set_response_status(tlm::TLM_OK_RESPONSE);
    bus->nb_transport_bw(read, phase, delay);
}

} // namespace spmt
