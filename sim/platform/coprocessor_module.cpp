#include "sim/platform/coprocessor_module.h"

namespace spmt
{

CoprocessorModule::CoprocessorModule(const sc_core::sc_module_name &name, coprocessor &logic,
                                     const config &machine, CoreDriver &cores)
    : sc_module(name), dma("dma", *coprocessor_dma(&logic)), logic_(logic), cores_(cores),
      time_(machine.clock_mhz)
{
    coprocessor_connect(&logic,
                        {&dma, [](void *engine) { static_cast<DmaModule *>(engine)->start(); }});
    SC_METHOD(step);
    sensitive << next_step_ << dma.ended();
    dont_initialize();
}

void CoprocessorModule::step()
{
    int64_t next = coprocessor_step(&logic_, time_.now());
    if (next != CYCLE_NEVER)
        next_step_.notify(time_.until(next, Phase::l3));
    cores_.reconsider();
}

} // namespace spmt
