// The coprocessor and its DMA engine. Its owner binds dma.bursts to the bus.
#pragma once

#include "sim/platform/core_driver.h"
#include "sim/platform/dma_module.h"

extern "C" {
#include "sim/coproc/coprocessor_port.h"
}

namespace spmt
{

class CoprocessorModule : public sc_core::sc_module
{
public:
    DmaModule dma;

    SC_HAS_PROCESS(CoprocessorModule);
    CoprocessorModule(const sc_core::sc_module_name &name, coprocessor &logic,
                      const config &machine, CoreDriver &cores);

private:
    void step();

    coprocessor &logic_;
    CoreDriver &cores_;
    Timebase time_;
    sc_core::sc_event next_step_;
};

} // namespace spmt
