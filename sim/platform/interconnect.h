// The cores' modules, the bus and L3, bound together. Its owner binds memory to l3.memory.
#pragma once

#include "sim/platform/bus_module.h"
#include "sim/platform/core_module.h"
#include "sim/platform/l3_module.h"

namespace spmt
{

class Interconnect : public sc_core::sc_module
{
public:
    sc_core::sc_vector<CoreModule> cores{"core"};
    BusModule bus;
    L3Module l3;

    Interconnect(const sc_core::sc_module_name &name, const config &machine, CoreLogic &logic);

    // Takes each request to the module of its source.
    bus_port port();
};

} // namespace spmt
