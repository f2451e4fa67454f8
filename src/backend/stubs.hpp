#pragma once

#include <vector>

#include "backend/backend.hpp"
#include "gc/card_table.hpp"

namespace kiln::backend {

enum class Service : uint8_t { poll, poll_after_native, allocate, allocate_array, lookup, initialize };

/// A prime, so that calls that take turns are all sampled.
inline constexpr int64_t cold_calls_per_sample = 4093;

/// The code that one runtime's functions share. Each target's stubs.cpp writes it, and says how it takes its arguments.
class Stubs {
public:
    /// Throws `Error` if the processor lacks an extension that generated code uses.
    Stubs(const ir::Services& services, Dispatch dispatch);

    /// A C function that takes the thread, the Callable and the Registers.
    const void* enter() const { return entry(enter_); }
    const void* dispatch() const { return entry(dispatch_); }
    /// Jumped to, with `exit` set and an exception pending.
    const void* unwind() const { return entry(unwind_); }
    /// Called inside a frame; does not return.
    const void* trap(ir::Trap trap) const { return entry(traps_[static_cast<size_t>(trap)]); }
    /// Called inside a frame. Keeps every register, and all 256 bits of the vector registers if `wide`.
    const void* service(Service service, bool wide = false) const {
        return entry(services_[wide][static_cast<size_t>(service)]);
    }
    /// Marks a clean card. Keeps every register.
    const void* dirty_card() const { return entry(dirty_card_); }
    /// Called in place of a Callable's code, to which it jumps; see `ThreadState::cold_calls_left`.
    const void* cold_call() const { return entry(cold_call_); }

    const gc::CardTable& cards() const { return *cards_; }
    std::vector<code::Symbol> symbols() const;

private:
    class Writer;

    static constexpr size_t trap_count = static_cast<size_t>(ir::Trap::misaligned) + 1;
    static constexpr size_t service_count = static_cast<size_t>(Service::initialize) + 1;

    const void* entry(uint32_t offset) const { return code_.bytes().data() + offset; }

    const gc::CardTable* cards_;
    code::OwnedBlock code_;
    uint32_t enter_ = 0;
    uint32_t dispatch_ = 0;
    uint32_t unwind_ = 0;
    uint32_t dirty_card_ = 0;
    uint32_t cold_call_ = 0;
    uint32_t trap_tail_ = 0;
    uint32_t service_tails_[2] = {};  // the wide ones stay 0 on a target without such registers
    uint32_t traps_[trap_count] = {};
    uint32_t services_[2][service_count] = {};
};

}  // namespace kiln::backend
