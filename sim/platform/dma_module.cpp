#include "sim/platform/dma_module.h"

namespace spmt
{

DmaModule::DmaModule(const sc_core::sc_module_name &name, dma &engine)
    : sc_module(name), engine_(engine), time_(engine.config->clock_mhz),
      pool_(engine.config->l2_line)
{
    bursts.register_nb_transport_bw(this, &DmaModule::on_bus);
    SC_METHOD(act);
    sensitive << next_;
    dont_initialize();
}

void DmaModule::schedule()
{
    if (dma_end(&engine_) != CYCLE_NEVER) {
        ended_.notify(time_.until(dma_end(&engine_), Phase::l3));
        return;
    }
    int64_t cycle = awaits_grant_ ? CYCLE_NEVER : dma_next_burst(&engine_);
    if (!answers_.empty())
        cycle = std::min(cycle, answers_.top());
    if (cycle != CYCLE_NEVER)
        next_.notify(time_.until(std::max(cycle, time_.now() + 1), Phase::l3));
}

void DmaModule::act()
{
    int64_t now = time_.now();
    for (; !answers_.empty() && answers_.top() <= now; answers_.pop())
        dma_take_answer(&engine_, now);
    if (!awaits_grant_ && dma_next_burst(&engine_) <= now) {
        tlm::tlm_phase phase = tlm::BEGIN_REQ;
        sc_core::sc_time delay = sc_core::SC_ZERO_TIME;
        awaits_grant_ = true;
        bursts->nb_transport_fw(pool_.take(dma_send(&engine_)), phase, delay);
    }
    schedule();
}

tlm::tlm_sync_enum DmaModule::on_bus(tlm::tlm_generic_payload &payload, tlm::tlm_phase &phase,
                                     sc_core::sc_time &delay)
{
    bool is_answer = phase == tlm::BEGIN_RESP;
    if (is_answer) {
        answers_.push(time_.cycle_in(delay));
        payload.release();
    } else {
        awaits_grant_ = false;
    }
    schedule();
    return is_answer ? tlm::TLM_COMPLETED : tlm::TLM_ACCEPTED;
}

} // namespace spmt
