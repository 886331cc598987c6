// Real private caches on the real interconnect, driven access by access from a test.
#pragma once

#include "sim/platform/interconnect.h"

extern "C" {
#include "sim/core/machine_model.h"
}

#include <map>

// SystemC elaborates only once in a process.
int run_each_in_its_own_process(const struct CMUnitTest *cases, size_t count);

config default_machine();

class Bench : spmt::CoreLogic
{
public:
    struct Arrival {
        unsigned core;
        int64_t cycle;
        bus_request request;
    };

    explicit Bench(const config &machine);
    ~Bench() override;

    // Bind memory before the first use.
    auto &memory_socket() { return interconnect_.l3.memory; }
    auto &bus_socket() { return interconnect_.bus.cores; }
    const spmt::Timebase &time() const { return time_; }
    const bus_arbiter &arbiter() const { return interconnect_.bus.arbiter(); }
    private_caches &caches(unsigned core) { return caches_[core]; }
    line_state state(unsigned core, uint64_t address);

    int64_t now() const { return now_; }
    void run(int64_t cycles);

    // A thread's number is its order; 0 is not speculative.
    void run_thread(unsigned core, unsigned thread);
    void commit(unsigned core, unsigned thread);
    void squash(unsigned core, unsigned thread);

    void start_load(unsigned core, uint64_t address);
    void send(unsigned core, uint64_t targets, unsigned bytes);

    // These run until the bus is quiet again. A load gives its latency.
    int64_t load(unsigned core, uint64_t address, bool own_bytes = false);
    void store(unsigned core, uint64_t address);
    void settle() { run(1000); }

    std::vector<Arrival> arrivals;

private:
    void snoop(unsigned core, bus_request &request) override;
    void deliver(unsigned core, const bus_request &request, int64_t cycle) override;
    void message_sent(unsigned /*core*/, int64_t /*cycle*/) override {}

    spmt::Timebase time_;
    spmt::Interconnect interconnect_;
    std::vector<private_caches> caches_;
    std::map<unsigned, version_set> threads_;
    std::multimap<int64_t, Arrival> on_their_way_;
    int64_t now_ = 0;
};
