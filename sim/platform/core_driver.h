// Gives the cores their turns.
//
// By default it runs them up to the next SystemC event, which is exact: nothing else can reach a
// core before then. In lockstep, a clock drives the same function one cycle at a time.
#pragma once

#include "sim/platform/core_module.h"
#include "sim/platform/shared_l1_module.h"

extern "C" {
#include "sim/core/chip_port.h"
}

namespace spmt
{

class CoreDriver : public sc_core::sc_module, public CoreLogic, public SharedL1Logic
{
public:
    SC_HAS_PROCESS(CoreDriver);
    CoreDriver(const sc_core::sc_module_name &name, chip &cores, const Timebase &time,
               bool lockstep);

    void snoop(unsigned core, bus_request &request) override;
    void deliver(unsigned core, const bus_request &request, int64_t cycle) override;
    void message_sent(unsigned core, int64_t cycle) override;
    void fill(uint64_t address, int64_t cycle) override;

    // Something other than the bus has woken a core, or has stopped the chip.
    void reconsider();

private:
    void start_of_simulation() override { schedule(); }
    void run();
    void schedule();

    chip &chip_;
    Timebase time_;
    std::unique_ptr<sc_core::sc_clock> clock_; // only in lockstep
    sc_core::sc_event next_turn_;
};

} // namespace spmt
