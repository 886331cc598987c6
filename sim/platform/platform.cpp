#include "sim/platform/platform.h"

#include "sim/platform/core_driver.h"
#include "sim/platform/interconnect.h"
#include "sim/platform/memory_module.h"

platform_counts platform_run(chip *chip, const config *machine, bool lockstep)
{
    spmt::Timebase time(machine->clock_mhz);
    spmt::CoreDriver driver("driver", *chip, time, lockstep);
    spmt::Interconnect interconnect("chip", *machine, driver);
    spmt::MemoryModule memory("memory", time.span(machine->memory_latency));
    interconnect.l3.memory.bind(memory.socket);
    chip_connect(chip, interconnect.port(), &interconnect.l3.cache());

    sc_core::sc_start();
    sc_assert(chip_has_stopped(chip));

    const bus_arbiter &arbiter = interconnect.bus.arbiter();
    const shared_cache &l3 = interconnect.l3.cache();
    return {arbiter.grants,
            arbiter.busy_cycles,
            arbiter.waited_cycles,
            interconnect.bus.cache_to_cache(),
            interconnect.bus.messages(),
            l3.reads,
            l3.read_misses,
            l3.write_backs};
}
