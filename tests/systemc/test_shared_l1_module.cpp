// The shared L1's transactions with memory.
#include "sim/platform/memory_module.h"
#include "sim/platform/shared_l1_module.h"
#include "tests/systemc/bench.h"
#include "tests/unit/unit.h"

namespace
{

constexpr uint64_t A = 0x10000;
constexpr uint64_t B = 0x20000;
constexpr int64_t MEMORY = 10;

using Fills = std::vector<std::pair<uint64_t, int64_t>>;

struct Machine : spmt::SharedL1Logic {
    spmt::Timebase time{1000};
    spmt::SharedL1Module l1{"l1", *this, time, 64};
    spmt::MemoryModule memory;
    Fills fills;

    explicit Machine(double memory_cycles = MEMORY) : memory("memory", time.span(1) * memory_cycles)
    {
        l1.memory.bind(memory.socket);
        sc_core::sc_start(time.until(0, spmt::Phase::cores));
    }

    void fill(uint64_t address, int64_t cycle) override { fills.emplace_back(address, cycle); }

    void ask(bus_command command, uint64_t address, int64_t cycle)
    {
        bus_request request{};
        request.command = command;
        request.address = address;
        l1.port().request(l1.port().context, &request, cycle);
    }

    const Fills &run()
    {
        sc_core::sc_start(time.span(1000));
        return fills;
    }
};

TEST(reads_leave_in_order_of_their_cycles_and_overlap)
{
    Machine machine;
    machine.ask(BUS_READ, A, 7);
    machine.ask(BUS_READ, B, 5);
    assert_true(machine.run() == (Fills{{B, 5 + MEMORY}, {A, 7 + MEMORY}}));
}

TEST(a_second_read_of_a_line_replaces_the_first)
{
    Machine machine;
    machine.ask(BUS_READ, A, 50);
    machine.ask(BUS_READ, A, 3);
    assert_true(machine.run() == (Fills{{A, 3 + MEMORY}}));
}

TEST(a_write_back_fills_nothing_and_delays_no_read)
{
    Machine machine;
    machine.ask(BUS_WRITE_BACK, A, 2);
    machine.ask(BUS_READ, A, 2);
    assert_true(machine.run() == (Fills{{A, 2 + MEMORY}}));
}

TEST(an_answer_too_late_for_the_cores_turns_serves_the_next_cycle)
{
    Machine machine(MEMORY + 0.9);
    machine.ask(BUS_READ, A, 1);
    assert_true(machine.run() == (Fills{{A, 1 + MEMORY + 1}}));
}

} // namespace

int sc_main(int /*argc*/, char ** /*argv*/)
{
    const CMUnitTest cases[] = {
        cmocka_unit_test(reads_leave_in_order_of_their_cycles_and_overlap),
        cmocka_unit_test(a_second_read_of_a_line_replaces_the_first),
        cmocka_unit_test(a_write_back_fills_nothing_and_delays_no_read),
        cmocka_unit_test(an_answer_too_late_for_the_cores_turns_serves_the_next_cycle),
    };
    return run_each_in_its_own_process(cases, std::size(cases));
}
