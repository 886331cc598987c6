#include "sim/platform/l3_module.h"

#include <algorithm>

namespace spmt
{

L3Module::L3Module(const sc_core::sc_module_name &name, const config &machine, const Timebase &time)
    : MemoryClient(name, time, machine.l3_line), latency_(time.span(machine.l3_latency))
{
    cache_geometry geometry{machine.l3_size, static_cast<unsigned>(machine.l3_ways),
                            static_cast<unsigned>(machine.l3_line)};
    cache_init(&cache_.tags, &geometry);
    bus.register_nb_transport_fw(this, &L3Module::on_bus);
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
    sc_core::sc_time looked_up = time().present() + delay + latency_;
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

void L3Module::take_line(uint64_t address, const sc_core::sc_time &delay)
{
    const sc_core::sc_time &now = time().present();
    auto answered = [&](const Waiting &read) {
        if (read.payload->get_address() != address)
            return false;
        tlm::tlm_phase phase = tlm::BEGIN_RESP;
        sc_core::sc_time when = std::max(read.earliest, now + delay) - now;
        read.payload->set_response_status(tlm::TLM_OK_RESPONSE);
        bus->nb_transport_bw(*read.payload, phase, when);
        return true;
    };
    missed_.erase(std::remove_if(missed_.begin(), missed_.end(), answered), missed_.end());
}

} // namespace spmt
