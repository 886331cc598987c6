// TLM-2.0 payloads for the bus, and a pool that manages their memory.
//
// Guest data is held once, in the address space, so a payload's data buffer means nothing: the
// transactions decide only when things happen.
#pragma once

#include <memory>
#include <tlm>
#include <vector>

extern "C" {
#include "mem/bus_arbiter.h"
#include "mem/coherence.h"
}

namespace spmt
{

// What the coherent bus carries beside the generic payload. The memory port does without it.
struct Coherence : tlm::tlm_extension<Coherence> {
    bus_request request{};

    // The bus's own place for the transaction's request and, later, its answer.
    struct Ticket {
        bus_transfer transfer; // first, so that a granted transfer leads to its ticket
        tlm::tlm_generic_payload *payload;
        bool is_answer;
    } ticket{};

    tlm_extension_base *clone() const override { return new Coherence(*this); }
    void copy_from(const tlm_extension_base &other) override
    {
        *this = static_cast<const Coherence &>(other);
    }
};

// The generic payload and phases, with a Coherence extension that no party may leave out.
struct BusProtocol {
    using tlm_payload_type = tlm::tlm_generic_payload;
    using tlm_phase_type = tlm::tlm_phase;
};

constexpr unsigned SOCKET_WIDTH = 32; // TLM's default; the bus's own width is configured

inline Coherence &coherence_of(tlm::tlm_generic_payload &payload)
{
    return *payload.get_extension<Coherence>();
}

class PayloadPool : tlm::tlm_mm_interface
{
public:
    explicit PayloadPool(unsigned line_bytes) : data_(line_bytes) {}

    // These return a payload for a whole line with one reference, which the caller releases.
    tlm::tlm_generic_payload &take(tlm::tlm_command command, uint64_t address);
    tlm::tlm_generic_payload &take(const bus_request &request);

private:
    void free(tlm::tlm_generic_payload *payload) override { spare_.push_back(payload); }

    std::vector<unsigned char> data_;
    std::vector<std::unique_ptr<tlm::tlm_generic_payload>> all_;
    std::vector<tlm::tlm_generic_payload *> spare_;
};

} // namespace spmt
