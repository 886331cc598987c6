#include "sim/platform/platform.h"

#include "sim/platform/coprocessor_module.h"
#include "sim/platform/core_driver.h"
#include "sim/platform/interconnect.h"
#include "sim/platform/memory_module.h"

#include <optional>

namespace
{

void run_to_memory(spmt::MemoryClient &last_cache, const config &machine)
{
    spmt::MemoryModule memory("memory",
                              spmt::Timebase(machine.clock_mhz).span(machine.memory_latency));
    last_cache.memory.bind(memory.socket);
    sc_core::sc_start();
}

platform_counts run_with_shared_l1(chip *chip, const config &machine, spmt::CoreDriver &driver)
{
    spmt::SharedL1Module l1("l1", driver, spmt::Timebase(machine.clock_mhz), machine.l1d_line);
    chip_connect(chip, l1.port(), nullptr);
    run_to_memory(l1, machine);
    return {};
}

platform_counts run_with_bus(chip *chip, const config &machine, spmt::CoreDriver &driver)
{
    spmt::Interconnect interconnect("chip", machine, driver);
    chip_connect(chip, interconnect.port(), &interconnect.l3.cache());
    std::optional<spmt::CoprocessorModule> coprocessor;
    if (chip_coprocessor(chip) != nullptr) {
        coprocessor.emplace("coprocessor", *chip_coprocessor(chip), machine, driver);
        coprocessor->dma.bursts.bind(interconnect.bus.cores);
    }
    run_to_memory(interconnect.l3, machine);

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

} // namespace

platform_counts platform_run(chip *chip, const config *machine, bool lockstep)
{
    spmt::CoreDriver driver("driver", *chip, spmt::Timebase(machine->clock_mhz), lockstep);
    platform_counts counts =
        (machine->l1d_shared != 0 ? run_with_shared_l1 : run_with_bus)(chip, *machine, driver);
    sc_assert(chip_has_stopped(chip));
    return counts;
}
