#include "tests/systemc/bench.h"

#include "tests/unit/unit.h"

#include <sys/wait.h>
#include <unistd.h>

int run_each_in_its_own_process(const CMUnitTest *cases, size_t count)
{
    int failures = 0;
    for (size_t i = 0; i < count; i++) {
        const CMUnitTest one[] = {cases[i]};
        if (fork() == 0)
            exit(cmocka_run_group_tests(one, nullptr, nullptr));
        int status = 1;
        wait(&status);
        failures += status != 0;
    }
    return failures;
}

config default_machine()
{
    config machine{};
    config_init(&machine);
    return machine;
}

Bench::Bench(const config &machine)
    : time_(machine.clock_mhz), interconnect_("chip", machine, *this), caches_(machine.cores)
{
    machine_model model = machine_model_from(&machine);
    for (unsigned core = 0; core < machine.cores; core++)
        private_caches_init(&caches_[core], core, &model.caches, interconnect_.port());
}

Bench::~Bench()
{
    for (private_caches &each : caches_)
        private_caches_destroy(&each);
}

line_state Bench::state(unsigned core, uint64_t address)
{
    const cache_line *line = cache_find(&caches_[core].l2, address);
    return line != nullptr ? static_cast<line_state>(line->state) : INVALID;
}

void Bench::run(int64_t cycles)
{
    for (int64_t end = now_ + cycles; now_ < end;) {
        sc_core::sc_start(time_.until(++now_, spmt::Phase::cores));
        for (auto [due, last] = on_their_way_.equal_range(now_); due != last; ++due) {
            const Arrival &arrival = arrivals.emplace_back(due->second);
            if (arrival.request.command != BUS_MESSAGE)
                private_caches_fill(&caches_[arrival.core], &arrival.request, now_);
        }
        on_their_way_.erase(now_);
    }
}

void Bench::run_thread(unsigned core, unsigned thread)
{
    threads_[thread].order = threads_[thread].id = thread;
    private_caches_switch(&caches_[core], thread ? &threads_[thread] : nullptr, now_);
}

void Bench::commit(unsigned core, unsigned thread)
{
    private_caches_commit(&caches_[core], &threads_[thread], now_);
}

void Bench::squash(unsigned core, unsigned thread)
{
    private_caches_squash(&caches_[core], &threads_[thread]);
}

void Bench::start_load(unsigned core, uint64_t address)
{
    assert_true(private_caches_load(&caches_[core], address, 8, false, now_) != STAMP_REFUSED);
}

void Bench::send(unsigned core, uint64_t targets, unsigned bytes)
{
    bus_request request{};
    request.command = BUS_MESSAGE;
    request.source = core;
    request.message.targets = targets;
    request.message.bytes = bytes;
    interconnect_.cores[core].request(request, now_ + 1);
}

int64_t Bench::load(unsigned core, uint64_t address, bool own_bytes)
{
    settle();
    int64_t issued = now_;
    size_t earlier = arrivals.size();
    uint64_t stamp = (own_bytes ? private_caches_load_own
                                : private_caches_load)(&caches_[core], address, 8, false, issued);
    settle();
    return (stamp < STAMP_PENDING ? stamp_cycle(stamp) : arrivals.at(earlier).cycle) - issued;
}

void Bench::store(unsigned core, uint64_t address)
{
    settle();
    assert_int_equal(private_caches_store(&caches_[core], address, 8, now_), 0);
    settle();
}

void Bench::snoop(unsigned core, bus_request &request)
{
    private_caches_snoop(&caches_[core], &request);
}

void Bench::deliver(unsigned core, const bus_request &request, int64_t cycle)
{
    on_their_way_.insert({cycle, {core, cycle, request}});
}
