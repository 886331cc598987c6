#include "sim/platform/bus_module.h"

namespace spmt
{

BusModule::BusModule(const sc_core::sc_module_name &name, const config &machine,
                     const Timebase &time)
    : sc_module(name), machine_(machine), time_(time),
      pipeline_cycles_(machine.bus_stages * machine.bus_latency), pool_(machine.l2_line)
{
    bus_arbiter_init(&arbiter_, machine.cores + 2, machine.bus_latency);
    cores.register_nb_transport_fw(this, &BusModule::on_request);
    l3.register_nb_transport_bw(this, &BusModule::on_l3);
    SC_METHOD(grant);
    sensitive << next_grant_;
    dont_initialize();
}

unsigned BusModule::slots_for(uint64_t bytes) const
{
    return (bytes + machine_.bus_width - 1) / machine_.bus_width;
}

tlm::tlm_sync_enum BusModule::on_request(int core, Payload &payload, tlm::tlm_phase & /*phase*/,
                                         sc_core::sc_time &delay)
{
    payload.acquire();
    bool is_burst = bus_request_is_burst(&coherence_of(payload).request);
    submit(payload, is_burst ? machine_.cores + 1 : core, time_.cycle_after(delay, Phase::bus),
           false);
    return tlm::TLM_ACCEPTED;
}

tlm::tlm_sync_enum BusModule::on_l3(Payload &payload, tlm::tlm_phase & /*phase*/,
                                    sc_core::sc_time &delay)
{
    submit(payload, machine_.cores, time_.cycle_after(delay, Phase::bus), true);
    return tlm::TLM_COMPLETED;
}

// An agent's answers go in the order in which their requests were granted, and before its request.
void BusModule::submit(Payload &payload, unsigned agent, int64_t ready, bool is_answer)
{
    Coherence &coherence = coherence_of(payload);
    const bus_request &request = coherence.request;
    bus_transfer &transfer = coherence.ticket.transfer;
    coherence.ticket.payload = &payload;
    coherence.ticket.is_answer = is_answer;
    transfer.agent = agent;
    transfer.ready = ready;
    if (is_answer) {
        transfer.slots =
            slots_for(request.command == BUS_DMA_READ ? request.burst_bytes : machine_.l2_line);
    } else {
        transfer.sequence = UINT64_MAX;
        if (request.command == BUS_MESSAGE)
            transfer.slots = slots_for(request.message.bytes);
        else if (request.command == BUS_DMA_WRITE)
            transfer.slots = 1 + slots_for(request.burst_bytes);
        else
            transfer.slots = 1 + (payload.is_write() ? slots_for(machine_.l2_line) : 0);
    }
    bus_arbiter_submit(&arbiter_, &transfer);
    schedule();
}

void BusModule::schedule()
{
    int64_t cycle = bus_arbiter_next_grant(&arbiter_);
    if (cycle != CYCLE_NEVER)
        next_grant_.notify(time_.until(cycle, Phase::bus));
}

void BusModule::grant()
{
    int64_t now = time_.now();
    auto *ticket = reinterpret_cast<Coherence::Ticket *>(bus_arbiter_grant(&arbiter_, now));
    bool is_burst = bus_request_is_burst(&coherence_of(*ticket->payload).request);
    if (ticket->is_answer) {
        // A core goes on with the critical word, but the DMA engine needs them all.
        reply(*ticket->payload, tlm::BEGIN_RESP,
              (is_burst ? arbiter_.free_at - 1 : now) + pipeline_cycles_);
    } else {
        ticket->transfer.sequence = arbiter_.grants;
        if (is_burst)
            carry_burst(*ticket->payload, now);
        else
            carry_request(*ticket->payload, now);
    }
    schedule();
}

void BusModule::carry_request(Payload &payload, int64_t now)
{
    bus_request &request = coherence_of(payload).request;
    int64_t last_slot = arbiter_.free_at - 1;
    if (request.command == BUS_MESSAGE) {
        messages_++;
        snoop(request, request.message.targets, last_slot + machine_.speculation_message_latency);
    } else if (request.command == BUS_WRITE_BACK) {
        send_to_l3(payload, last_slot + pipeline_cycles_);
    } else {
        uint64_t source = UINT64_C(1) << request.source;
        caches_in_use_ |= source;
        snoop(request, caches_in_use_ & ~source, now);
        snoop(request, source, now);
        sc_assert(bus_request_saw_single_writer(&request));
    }
    if (bus_request_expects_line(&request))
        carry_line_request(payload, now);
    else
        reply(payload, tlm::BEGIN_RESP, now);
}

void BusModule::carry_line_request(Payload &payload, int64_t now)
{
    bus_request &request = coherence_of(payload).request;
    int64_t snooped = now + pipeline_cycles_;
    reply(payload, tlm::END_REQ, now);
    if (request.flushed) {
        bus_request write_back = request;
        write_back.command = BUS_WRITE_BACK;
        Payload &copy = pool_.take(write_back);
        send_to_l3(copy, snooped);
        copy.release();
    }
    if (!request.needs_data) {
        request.supplier = FROM_L2;
        reply(payload, tlm::BEGIN_RESP, snooped);
    } else if (request.supplied) {
        cache_to_cache_++;
        request.supplier = FROM_OTHER_CACHE;
        submit(payload, request.supplying_core, snooped + machine_.l2_latency, true);
    } else {
        send_to_l3(payload, snooped);
    }
}

// The rest of a modified line has to cross the bus too, to be merged with a write of part of it.
void BusModule::carry_burst(Payload &payload, int64_t now)
{
    bus_request &request = coherence_of(payload).request;
    int64_t arrived = arbiter_.free_at - 1 + pipeline_cycles_;
    snoop(request, caches_in_use_, now);
    sc_assert(bus_request_saw_single_writer(&request));
    reply(payload, tlm::END_REQ, now);
    bool writes = payload.is_write();
    if (writes || !request.supplied)
        send_to_l3(payload, arrived);
    if (request.supplied && !(writes && request.whole_line))
        submit(payload, request.supplying_core, arrived + machine_.l2_latency, true);
    else if (writes)
        reply(payload, tlm::BEGIN_RESP, arrived);
}

// Each snoop is a transaction of its own, and carries on what the last one gathered.
void BusModule::snoop(bus_request &request, uint64_t targets, int64_t cycle)
{
    for (; targets != 0; targets &= targets - 1) {
        Payload &payload = pool_.take(request);
        tlm::tlm_phase phase = tlm::BEGIN_REQ;
        sc_core::sc_time delay = time_.until(cycle, Phase::bus);
        snoops[__builtin_ctzll(targets)]->nb_transport_fw(payload, phase, delay);
        request = coherence_of(payload).request;
        payload.release();
    }
}

// L3 takes every request at once. It completes a write or a hit, and answers a miss through on_l3.
void BusModule::send_to_l3(Payload &payload, int64_t cycle)
{
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay = time_.until(cycle, Phase::l3);
    if (l3->nb_transport_fw(payload, phase, delay) == tlm::TLM_COMPLETED && payload.is_read())
        on_l3(payload, phase, delay);
}

void BusModule::reply(Payload &payload, tlm::tlm_phase phase, int64_t cycle)
{
    bool finishes = phase == tlm::BEGIN_RESP;
    if (finishes)
        payload.set_response_status(tlm::TLM_OK_RESPONSE);
    sc_core::sc_time delay = time_.until(cycle, Phase::bus);
    cores[coherence_of(payload).request.source]->nb_transport_bw(payload, phase, delay);
    if (finishes)
        payload.release();
}

} // namespace spmt
