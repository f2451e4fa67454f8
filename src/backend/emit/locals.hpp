#pragma once

#include "backend/select/selection.hpp"

namespace kiln::backend {

/// Where a frame has its spills and slots, as offsets from the frame pointer. The saved registers are nearest to it,
/// then the spills, the small slots and the large ones, so that short displacements reach what is used most.
struct Locals {
    enum class Side : uint8_t { below, above };

    /// `taken` bytes on that side of the frame pointer are in use before the saved registers.
    Locals(const Selection& selection, Side side, uint32_t taken);

    RegisterSet saved = 0;
    int32_t saved_bytes = 0;
    int32_t extent = 0;                // of all these, from the frame pointer; a multiple of 16
    int32_t outgoing_bytes = 0;        // a multiple of 16
    int32_t stack_pointer_offset = 0;  // where it is saved for landing pads, if `stack_allocate` moves it
    std::span<int32_t> spill_offsets;
    std::span<int32_t> slot_offsets;

    /// The whole frame.
    int32_t size() const { return extent + outgoing_bytes; }
};

}  // namespace kiln::backend
