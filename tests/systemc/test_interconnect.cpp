// The caches, the bus and memory, through their sockets. Expected cycles follow docs/machine.md.
#include "sim/platform/memory_module.h"
#include "tests/systemc/bench.h"
#include "tests/unit/unit.h"

#include <utility>

namespace
{

constexpr uint64_t A = 0x10000;
constexpr uint64_t LINE = 128;
constexpr uint64_t SAME_L2_SET = 32 * 1024;

constexpr int64_t L1_HIT = 1;
constexpr int64_t L2_HIT = 5;
constexpr int64_t CROSSING = 3;
constexpr int64_t L3_HIT = L2_HIT + CROSSING + 12 + CROSSING;
constexpr int64_t FROM_DRAM = L3_HIT + 141;
constexpr int64_t CACHE_TO_CACHE = 2 * (L2_HIT + CROSSING);

struct Machine : Bench {
    spmt::MemoryModule memory{"memory", time().span(141)};

    explicit Machine(const config &machine = default_machine()) : Bench(machine)
    {
        memory_socket().bind(memory.socket);
        run(1);
    }

    uint64_t transfers_of_a_store(unsigned core)
    {
        uint64_t before = arbiter().grants;
        store(core, A);
        return arbiter().grants - before;
    }
};

TEST(each_level_answers_in_its_own_time)
{
    Machine machine;
    assert_int_equal(machine.load(0, A), FROM_DRAM);
    assert_int_equal(machine.load(0, A), L1_HIT);
    assert_int_equal(machine.load(0, A + 64), L2_HIT);
    assert_int_equal(machine.load(1, A), L3_HIT);
}

TEST(a_write_invalidates_the_other_copies_and_then_supplies_them)
{
    Machine machine;
    machine.load(0, A);
    assert_int_equal(machine.state(0, A), EXCLUSIVE);
    machine.load(1, A);
    assert_int_equal(machine.state(0, A), SHARED);

    assert_int_equal(machine.transfers_of_a_store(1), 1); // it has the data already
    assert_int_equal(machine.state(0, A), INVALID);
    assert_int_equal(machine.state(1, A), MODIFIED);
    assert_int_equal(machine.transfers_of_a_store(1), 0);

    assert_int_equal(machine.load(0, A), CACHE_TO_CACHE);
    assert_int_equal(machine.state(1, A), SHARED);
}

TEST(of_two_racing_upgrades_the_loser_fetches_the_line_again)
{
    Machine machine;
    machine.load(1, A);
    machine.load(0, A);
    size_t earlier = machine.arrivals.size();
    for (unsigned core : {0, 1})
        private_caches_store(&machine.caches(core), A, 8, machine.now());
    machine.settle();
    assert_int_equal(machine.arrivals.at(earlier).request.supplier, FROM_L2);
    assert_int_equal(machine.arrivals.at(earlier + 1).request.supplier, FROM_OTHER_CACHE);
    assert_int_equal(machine.state(0, A), INVALID);
    assert_int_equal(machine.state(1, A), MODIFIED);
}

TEST(simultaneous_misses_queue_for_the_bus_a_line_apart)
{
    Machine machine;
    int64_t issued = machine.now();
    for (unsigned core = 4; core-- > 0;)
        machine.start_load(core, A + core * LINE);
    machine.settle();
    for (unsigned core = 0; core < 4; core++) {
        assert_int_equal(machine.arrivals.at(core).core, core);
        assert_int_equal(machine.arrivals.at(core).cycle, issued + FROM_DRAM + core * LINE / 16);
    }
}

TEST(a_busy_core_cannot_keep_the_bus_from_others)
{
    Machine machine;
    for (int i = 0; i < 8; i++)
        machine.send(1, 1, 8);
    for (int i = 0; i < 2; i++)
        machine.send(2, 1, 8);
    machine.settle();
    std::string order;
    for (const Bench::Arrival &arrival : machine.arrivals)
        order += std::to_string(arrival.request.source);
    assert_string_equal(order.c_str(), "1212111111");
}

TEST(a_message_takes_a_slot_for_each_16_bytes_and_reaches_all_its_targets)
{
    Machine machine;
    int64_t sent = machine.now();
    machine.send(0, 0b1010, 40);
    machine.settle();
    assert_int_equal(machine.arrivals.size(), 2);
    for (const Bench::Arrival &arrival : machine.arrivals)
        assert_int_equal(arrival.cycle, sent + 3 + 10);
}

TEST(two_misses_on_one_line_go_to_memory_once)
{
    Machine machine;
    int64_t issued = machine.now();
    machine.start_load(0, A);
    machine.run(50);
    machine.start_load(1, A);
    machine.settle();
    assert_int_equal(machine.arrivals.at(1).cycle, issued + FROM_DRAM + LINE / 16);
}

TEST(an_evicted_line_is_written_back_and_leaves_l1)
{
    Machine machine;
    machine.store(0, A);
    machine.load(0, A);
    for (uint64_t way = 1; way <= 8; way++)
        machine.store(0, A + way * SAME_L2_SET);
    // Nine requests, nine lines, and one line with its address.
    assert_int_equal(machine.arbiter().busy_cycles, 9 * (1 + 8) + 1 + 8);
    assert_int_equal(machine.load(0, A), L3_HIT);
}

TEST(a_speculative_write_invalidates_only_younger_threads)
{
    Machine machine;
    for (unsigned core = 0; core < 3; core++) {
        machine.run_thread(core, core);
        machine.load(core, A);
    }
    machine.store(1, A);
    assert_int_equal(machine.load(0, A), L1_HIT);
    assert_int_equal(machine.transfers_of_a_store(1), 0);
    assert_int_equal(machine.load(2, A), CACHE_TO_CACHE);
    assert_int_equal(machine.transfers_of_a_store(1), 1);

    uint64_t before = machine.arbiter().busy_cycles;
    machine.commit(1, 1);
    machine.settle();
    assert_int_equal(machine.arbiter().busy_cycles - before, 1);
    assert_int_equal(machine.state(0, A), INVALID);
    assert_int_equal(machine.state(1, A), MODIFIED);
}

TEST(a_copy_from_before_its_thread_cannot_stand_for_a_predecessors_version)
{
    Machine machine;
    machine.load(2, A);
    machine.run_thread(1, 1);
    machine.store(1, A);
    machine.load(3, A);
    for (unsigned core : {2, 3}) {
        assert_int_equal(machine.load(core, A), L1_HIT);
        machine.run_thread(core, core);
        assert_int_equal(machine.load(core, A), CACHE_TO_CACHE);
    }
}

TEST(a_squash_drops_written_lines_and_keeps_those_only_read)
{
    Machine machine;
    machine.run_thread(1, 1);
    machine.load(1, A);
    machine.load(1, A + LINE);
    machine.store(1, A);
    private_caches_store(&machine.caches(1), A + 2 * LINE, 8, machine.now());
    machine.squash(1, 1);
    assert_int_equal(machine.load(1, A), L3_HIT);
    assert_int_equal(machine.load(1, A + LINE), L1_HIT);
    assert_int_equal(machine.state(1, A + 2 * LINE), INVALID); // its answer came late
}

TEST(a_set_full_of_speculative_lines_refuses_more_until_the_commit)
{
    Machine machine;
    private_caches &caches = machine.caches(1);
    machine.run_thread(1, 1);
    for (uint64_t way = 0; way < 8; way++)
        machine.load(1, A + way * SAME_L2_SET);
    assert_true(private_caches_load(&caches, A + 8 * SAME_L2_SET, 8, false, machine.now()) ==
                STAMP_REFUSED);
    machine.commit(1, 1);
    assert_int_equal(machine.load(1, A + 8 * SAME_L2_SET), FROM_DRAM);
}

TEST(a_threads_own_bytes_outlive_an_older_threads_invalidation)
{
    Machine machine;
    machine.run_thread(1, 1);
    machine.load(1, A);
    machine.store(1, A);
    machine.store(0, A + 8);
    assert_int_equal(machine.load(1, A, true), L1_HIT);
    assert_int_equal(machine.transfers_of_a_store(1), 0);
    assert_int_equal(machine.transfers_of_a_store(0), 0);
    assert_int_equal(machine.load(1, A + 8), CACHE_TO_CACHE);
}

TEST(a_version_is_forwarded_while_its_core_runs_another_thread)
{
    Machine machine;
    machine.run_thread(1, 1);
    machine.store(1, A);
    machine.run_thread(1, 3);
    machine.run_thread(2, 2);
    assert_int_equal(machine.load(2, A), CACHE_TO_CACHE);
}

TEST(an_older_thread_cannot_use_the_line_that_a_younger_one_wrote_on_its_core)
{
    Machine machine;
    machine.run_thread(1, 2);
    machine.load(1, A);
    machine.load(1, A + LINE);
    machine.store(1, A);
    machine.run_thread(1, 1);
    assert_int_equal(machine.load(1, A), L3_HIT);
    assert_int_equal(machine.load(1, A + LINE), L1_HIT);
}

TEST(each_version_of_a_line_takes_a_way)
{
    config one_set = default_machine();
    one_set.l2_size = one_set.l2_ways * one_set.l2_line;
    Machine machine(one_set);
    for (unsigned thread = 1; thread <= 8; thread++) {
        machine.run_thread(1, thread);
        machine.store(1, A);
    }
    machine.run_thread(1, 9);
    assert_true(private_caches_store(&machine.caches(1), A, 8, machine.now()) == STAMP_REFUSED);
    assert_int_equal(private_caches_blockers(&machine.caches(1)), 0x1fe);
    machine.squash(1, 8);
    machine.store(1, A);
}

// A user's memory, which takes one request at a time for 50 cycles, in each way that the base
// protocol allows.
enum class Style : uint8_t { completes, returns_response, calls_back };

struct OtherMemory : sc_core::sc_module {
    tlm_utils::passthrough_target_socket<OtherMemory> socket{"socket"};
    Style style;
    sc_core::sc_time latency;
    sc_core::sc_event done;
    tlm::tlm_generic_payload *current = nullptr;
    int ended = 0;

    SC_HAS_PROCESS(OtherMemory);
    OtherMemory(const sc_core::sc_module_name &name, Style how, const sc_core::sc_time &takes)
        : sc_module(name), style(how), latency(takes)
    {
        socket.register_nb_transport_fw(this, &OtherMemory::transport);
        SC_METHOD(respond);
        sensitive << done;
        dont_initialize();
    }

    tlm::tlm_sync_enum transport(tlm::tlm_generic_payload &payload, tlm::tlm_phase &phase,
                                 sc_core::sc_time &delay)
    {
        if (phase == tlm::END_RESP) {
            ended++;
            return tlm::TLM_COMPLETED;
        }
        assert_null(current);
        payload.set_response_status(tlm::TLM_OK_RESPONSE);
        if (style == Style::calls_back) {
            current = &payload;
            done.notify(delay + latency);
            return tlm::TLM_ACCEPTED;
        }
        delay += latency;
        phase = tlm::BEGIN_RESP;
        return style == Style::completes ? tlm::TLM_COMPLETED : tlm::TLM_UPDATED;
    }

    void respond()
    {
        tlm::tlm_phase phase = tlm::BEGIN_RESP;
        sc_core::sc_time delay = sc_core::SC_ZERO_TIME;
        socket->nb_transport_bw(*std::exchange(current, nullptr), phase, delay);
    }
};

template <Style style>
TEST(any_base_protocol_memory_can_be_bound)
{
    Bench bench(default_machine());
    OtherMemory memory("memory", style, bench.time().span(50));
    bench.memory_socket().bind(memory.socket);
    bench.run(1);
    bench.start_load(0, A);
    bench.start_load(1, A + LINE);
    bench.settle();
    assert_int_equal(bench.arrivals.at(0).cycle, 1 + L3_HIT + 50);
    assert_int_equal(bench.arrivals.at(1).cycle, 1 + L3_HIT + 2 * 50);
    assert_int_equal(memory.ended, style == Style::returns_response ? 2 : 0);
}

} // namespace

int sc_main(int /*argc*/, char ** /*argv*/)
{
    const CMUnitTest cases[] = {
        cmocka_unit_test(each_level_answers_in_its_own_time),
        cmocka_unit_test(a_write_invalidates_the_other_copies_and_then_supplies_them),
        cmocka_unit_test(of_two_racing_upgrades_the_loser_fetches_the_line_again),
        cmocka_unit_test(simultaneous_misses_queue_for_the_bus_a_line_apart),
        cmocka_unit_test(a_busy_core_cannot_keep_the_bus_from_others),
        cmocka_unit_test(a_message_takes_a_slot_for_each_16_bytes_and_reaches_all_its_targets),
        cmocka_unit_test(two_misses_on_one_line_go_to_memory_once),
        cmocka_unit_test(an_evicted_line_is_written_back_and_leaves_l1),
        cmocka_unit_test(a_speculative_write_invalidates_only_younger_threads),
        cmocka_unit_test(a_copy_from_before_its_thread_cannot_stand_for_a_predecessors_version),
        cmocka_unit_test(a_squash_drops_written_lines_and_keeps_those_only_read),
        cmocka_unit_test(a_set_full_of_speculative_lines_refuses_more_until_the_commit),
        cmocka_unit_test(a_threads_own_bytes_outlive_an_older_threads_invalidation),
        cmocka_unit_test(a_version_is_forwarded_while_its_core_runs_another_thread),
        cmocka_unit_test(an_older_thread_cannot_use_the_line_that_a_younger_one_wrote_on_its_core),
        cmocka_unit_test(each_version_of_a_line_takes_a_way),
        cmocka_unit_test(any_base_protocol_memory_can_be_bound<Style::completes>),
        cmocka_unit_test(any_base_protocol_memory_can_be_bound<Style::returns_response>),
        cmocka_unit_test(any_base_protocol_memory_can_be_bound<Style::calls_back>),
    };
    return run_each_in_its_own_process(cases, std::size(cases));
}
