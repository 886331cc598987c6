#include "sim/platform/core_driver.h"

namespace spmt
{

CoreDriver::CoreDriver(const sc_core::sc_module_name &name, chip &cores, const Timebase &time,
                       bool lockstep)
    : sc_module(name), chip_(cores), time_(time)
{
    if (lockstep)
        clock_ = std::make_unique<sc_core::sc_clock>("clock", time.span(1), 0.5,
                                                     time.until(0, Phase::cores));
    SC_METHOD(run);
    sensitive << (lockstep ? clock_->posedge_event() : next_turn_);
    dont_initialize();
}

void CoreDriver::run()
{
    int64_t until = time_.now() + 1;
    if (!clock_) {
        sc_core::sc_time quiet = sc_core::sc_time_to_pending_activity();
        if (quiet != sc_core::SC_ZERO_TIME)
            until = time_.cycle_after(quiet - sc_core::sc_get_time_resolution(), Phase::cores);
    }
    chip_run(&chip_, std::min(until, CYCLE_NEVER));
    if (chip_has_stopped(&chip_))
        sc_core::sc_pause();
    else
        schedule();
}

void CoreDriver::schedule()
{
    int64_t cycle = chip_next_turn(&chip_);
    if (!clock_ && cycle != CYCLE_NEVER)
        next_turn_.notify(time_.until(cycle, Phase::cores));
}

void CoreDriver::reconsider()
{
    if (!clock_ && chip_has_stopped(&chip_))
        next_turn_.notify(time_.until(time_.now(), Phase::cores));
    schedule();
}

void CoreDriver::snoop(unsigned core, bus_request &request)
{
    chip_snoop(&chip_, core, &request);
}

void CoreDriver::deliver(unsigned core, const bus_request &request, int64_t cycle)
{
    chip_deliver(&chip_, core, &request, cycle);
    schedule();
}

void CoreDriver::message_sent(unsigned core, int64_t cycle)
{
    chip_message_sent(&chip_, core, cycle);
    schedule();
}

void CoreDriver::fill(uint64_t address, int64_t cycle)
{
    chip_fill_shared_l1(&chip_, address, cycle);
    schedule();
}

} // namespace spmt
