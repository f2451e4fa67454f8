#pragma once

#include "backend/target.hpp"
#include "backend/x64/conventions.hpp"
#include "gc/card_table.hpp"

namespace kiln::backend::x64 {

enum class Service : uint8_t { poll, poll_after_native, allocate, allocate_array, lookup, initialize };

}  // namespace kiln::backend::x64

namespace kiln::backend::target {

class Stubs {
public:
    Stubs(const ir::Services& services, Dispatch dispatch);

    const void* enter() const { return entry(enter_); }
    const void* dispatch() const { return entry(dispatch_); }
    /// Jumped to, with `exit` set and an exception pending.
    const void* unwind() const { return entry(unwind_); }
    /// Called inside a frame; does not return.
    const void* trap(ir::Trap trap) const { return entry(traps_[static_cast<size_t>(trap)]); }
    /// Called inside a frame, having pushed the second argument and then the first. Pops both and pushes the result.
    /// Keeps every register, and the upper halves of the vector registers too if `wide`.
    const void* service(x64::Service service, bool wide) const {
        return entry(services_[wide][static_cast<size_t>(service)]);
    }
    /// Called having pushed the address of a clean card, which it pops. Keeps every register.
    const void* dirty_card() const { return entry(dirty_card_); }

    const gc::CardTable& cards() const { return *cards_; }
    std::vector<code::Symbol> symbols() const;

private:
    class Writer;

    static constexpr size_t trap_count = static_cast<size_t>(ir::Trap::array_mismatch) + 1;
    static constexpr size_t service_count = static_cast<size_t>(x64::Service::initialize) + 1;

    const void* entry(uint32_t offset) const { return code_.bytes().data() + offset; }

    const gc::CardTable* cards_;
    code::OwnedBlock code_;
    uint32_t enter_ = 0;
    uint32_t dispatch_ = 0;
    uint32_t unwind_ = 0;
    uint32_t dirty_card_ = 0;
    uint32_t trap_tail_ = 0;
    uint32_t service_tails_[2] = {};
    uint32_t traps_[trap_count] = {};
    uint32_t services_[2][service_count] = {};
};

}  // namespace kiln::backend::target
