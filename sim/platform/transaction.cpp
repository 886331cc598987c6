#include "sim/platform/transaction.h"

namespace spmt
{

tlm::tlm_generic_payload &PayloadPool::take(tlm::tlm_command command, uint64_t address)
{
    if (spare_.empty()) {
        tlm::tlm_mm_interface *manager = this;
        all_.push_back(std::make_unique<tlm::tlm_generic_payload>(manager));
        spare_.push_back(all_.back().get());
    }
    tlm::tlm_generic_payload &payload = *spare_.back();
    spare_.pop_back();
    payload.set_command(command);
    payload.set_address(address);
    payload.set_data_ptr(data_.data());
    payload.set_data_length(data_.size());
    payload.set_streaming_width(data_.size());
    payload.set_dmi_allowed(false);
    payload.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
    payload.acquire();
    return payload;
}

tlm::tlm_generic_payload &PayloadPool::take(const bus_request &request)
{
    tlm::tlm_command command = tlm::TLM_IGNORE_COMMAND;
    if (bus_request_expects_line(&request) || request.command == BUS_DMA_READ)
        command = tlm::TLM_READ_COMMAND;
    else if (request.command == BUS_WRITE_BACK || request.command == BUS_DMA_WRITE)
        command = tlm::TLM_WRITE_COMMAND;
    tlm::tlm_generic_payload &payload =
        take(command, request.command == BUS_MESSAGE ? 0 : request.address);
    if (payload.get_extension<Coherence>() == nullptr)
        payload.set_extension(new Coherence); // the payload frees it
    coherence_of(payload).request = request;
    return payload;
}

} // namespace spmt
