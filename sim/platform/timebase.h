// Cycles as SystemC time.
//
// Each kind of module acts at its own offset within a cycle, so the order of events in one cycle
// never depends on the order in which SystemC runs processes.
#pragma once

#include <systemc>

namespace spmt
{

enum class Phase : uint8_t { l3, bus, cores, count };

class Timebase
{
public:
    explicit Timebase(uint64_t megahertz)
        : period_(sc_core::sc_time(1.0 / static_cast<double>(megahertz), sc_core::SC_US).value())
    {
    }

    sc_core::sc_time span(uint64_t cycles) const
    {
        return sc_core::sc_time::from_value(cycles * period_);
    }

    const sc_core::sc_time &present() const { return *present_; }

    int64_t now() const { return present().value() / period_; }

    // The delay from now to `phase` of `cycle`; zero if that is past.
    sc_core::sc_time until(int64_t cycle, Phase phase) const
    {
        uint64_t then = cycle * period_ + offset(phase);
        uint64_t ticks = present().value();
        return then > ticks ? sc_core::sc_time::from_value(then - ticks) : sc_core::sc_time();
    }

    // The cycle that holds the moment `delay` from now.
    int64_t cycle_in(const sc_core::sc_time &delay) const
    {
        return (present() + delay).value() / period_;
    }

    // The first cycle whose `phase` comes after the moment `delay` from now.
    int64_t cycle_after(const sc_core::sc_time &delay, Phase phase) const
    {
        uint64_t moment = (present() + delay).value();
        return moment < offset(phase) ? 0 : (moment - offset(phase)) / period_ + 1;
    }

private:
    uint64_t offset(Phase phase) const
    {
        return period_ * static_cast<unsigned>(phase) / static_cast<unsigned>(Phase::count);
    }

    const sc_core::sc_time *present_ = &sc_core::sc_time_stamp(); // the kernel's own
    uint64_t period_;                                             // in units of the time resolution
};

} // namespace spmt
