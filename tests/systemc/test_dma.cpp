// The DMA engine on the real bus, beside real caches. Cycles follow docs/coprocessor-hardware.md.
#include "sim/platform/dma_module.h"
#include "sim/platform/memory_module.h"
#include "tests/systemc/bench.h"
#include "tests/unit/unit.h"

namespace
{

constexpr uint64_t A = 0x10000;
constexpr uint64_t LINE = 128;

constexpr int64_t SET_UP = 200;
constexpr int64_t CROSSING = 3;
constexpr int64_t LATER_SLOTS = 7; // of a whole line
constexpr int64_t L2 = 5;
constexpr int64_t L3 = 12;
constexpr int64_t DRAM = 141;

// With no cost for bytes, a copy takes its set-up and what the bus adds.
config unpaced()
{
    config machine = default_machine();
    machine.dma_cycles_per_1000_bytes = 0;
    return machine;
}

struct Engine : dma {
    ::config machine;

    explicit Engine(const ::config &keys) : dma(), machine(keys) { dma_init(this, &machine); }
    ~Engine() { dma_destroy(this); }
};

struct Machine : Bench {
    Engine engine;
    spmt::DmaModule module{"dma", engine};
    spmt::MemoryModule memory{"memory", time().span(DRAM)};

    explicit Machine(const config &keys = unpaced()) : Bench(keys), engine(keys)
    {
        module.bursts.bind(bus_socket());
        memory_socket().bind(memory.socket);
        run(1);
    }

    // Copies `pieces` ranges, `stride` apart, and gives the cycles after the set-up.
    int64_t copy(bus_command command, uint64_t address, uint64_t bytes, unsigned pieces = 1,
                 uint64_t stride = 0)
    {
        int64_t start = now();
        dma_begin(&engine, command, start);
        for (unsigned i = 0; i < pieces; i++)
            dma_add_memory(&engine, address + i * stride, bytes);
        module.start();
        while (dma_end(&engine) > now())
            run(1);
        return dma_end(&engine) - start - SET_UP;
    }
};

TEST(a_read_comes_from_memory_or_l3_or_a_cache)
{
    Machine machine;
    assert_int_equal(machine.copy(BUS_DMA_READ, A, LINE), 2 * CROSSING + L3 + DRAM + LATER_SLOTS);
    assert_int_equal(machine.copy(BUS_DMA_READ, A, LINE), 2 * CROSSING + L3 + LATER_SLOTS);
    assert_int_equal(machine.copy(BUS_DMA_READ, A, 16), 2 * CROSSING + L3);
    machine.load(2, A);
    assert_int_equal(machine.copy(BUS_DMA_READ, A, 16), 2 * CROSSING + L2);
}

TEST(a_read_leaves_a_modified_line_with_its_owner)
{
    Machine machine;
    machine.store(0, A);
    assert_int_equal(machine.copy(BUS_DMA_READ, A, LINE), 2 * CROSSING + L2 + LATER_SLOTS);
    assert_int_equal(machine.state(0, A), MODIFIED);
}

TEST(a_write_removes_every_copy_and_leaves_its_line_in_l3)
{
    Machine machine;
    machine.load(0, A);
    machine.load(1, A);
    machine.load(1, A + LINE);
    assert_int_equal(machine.copy(BUS_DMA_WRITE, A + 8, 1), 1 + CROSSING);
    assert_int_equal(machine.state(0, A), INVALID);
    assert_int_equal(machine.state(1, A), INVALID);
    assert_int_equal(machine.state(1, A + LINE), EXCLUSIVE);
    assert_int_equal(machine.load(0, A), L2 + 2 * CROSSING + L3);
}

TEST(a_write_of_part_of_a_modified_line_waits_for_the_rest)
{
    Machine machine;
    machine.store(0, A);
    assert_int_equal(machine.copy(BUS_DMA_WRITE, A, LINE), 1 + LATER_SLOTS + CROSSING);
    machine.store(0, A);
    assert_int_equal(machine.copy(BUS_DMA_WRITE, A, LINE - 1),
                     1 + LATER_SLOTS + CROSSING + L2 + LATER_SLOTS + CROSSING);
    assert_int_equal(machine.state(0, A), INVALID);
}

TEST(a_copy_takes_one_burst_for_each_line_that_it_touches)
{
    Machine machine;
    machine.copy(BUS_DMA_WRITE, A + LINE - 1, LINE + 2);
    assert_int_equal(machine.arbiter().grants, 3);
    assert_int_equal(machine.arbiter().busy_cycles, 2 + 9 + 2);
    machine.copy(BUS_DMA_WRITE, A, 1, 16, 16);
    assert_int_equal(machine.arbiter().grants, 3 + 2);
}

TEST(four_outstanding_bursts_hide_memory_behind_the_engines_pace)
{
    Machine machine(default_machine());
    // The last line leaves after 0.6 * 49 * 128 = 3763.2 cycles.
    assert_int_equal(machine.copy(BUS_DMA_READ, A, 50 * LINE),
                     3764 + 2 * CROSSING + L3 + DRAM + LATER_SLOTS);
    assert_int_equal(machine.copy(BUS_DMA_READ, A, 50 * LINE), 3840);
}

} // namespace

int sc_main(int /*argc*/, char ** /*argv*/)
{
    const CMUnitTest cases[] = {
        cmocka_unit_test(a_read_comes_from_memory_or_l3_or_a_cache),
        cmocka_unit_test(a_read_leaves_a_modified_line_with_its_owner),
        cmocka_unit_test(a_write_removes_every_copy_and_leaves_its_line_in_l3),
        cmocka_unit_test(a_write_of_part_of_a_modified_line_waits_for_the_rest),
        cmocka_unit_test(a_copy_takes_one_burst_for_each_line_that_it_touches),
        cmocka_unit_test(four_outstanding_bursts_hide_memory_behind_the_engines_pace),
    };
    return run_each_in_its_own_process(cases, std::size(cases));
}
