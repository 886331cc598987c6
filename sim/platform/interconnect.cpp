#include "sim/platform/interconnect.h"

namespace spmt
{

Interconnect::Interconnect(const sc_core::sc_module_name &name, const config &machine,
                           CoreLogic &logic)
    : sc_module(name), bus("bus", machine, Timebase(machine.clock_mhz)),
      l3("l3", machine, Timebase(machine.clock_mhz))
{
    cores.init(machine.cores, [&](const char *core_name, size_t number) {
        return new CoreModule(core_name, number, logic, Timebase(machine.clock_mhz),
                              machine.l2_line);
    });
    for (CoreModule &core : cores) {
        core.requests.bind(bus.cores);
        bus.snoops.bind(core.snoops);
    }
    bus.l3.bind(l3.bus);
}

bus_port Interconnect::port()
{
    return {this, [](void *self, const bus_request *request, int64_t cycle) {
                static_cast<Interconnect *>(self)->cores[request->source].request(*request, cycle);
            }};
}

} // namespace spmt
