#pragma once

#include <cstdint>
#include <kiln/abi.hpp>
#include <span>

namespace kiln::abi {

enum class Bank : uint8_t { integer, floating, stack };

/// A register by its hardware number (rax 0, rcx 1, ...; ARM32 counts single-precision registers), or a stack offset
/// from the stack pointer just before the call instruction.
struct Location {
    Bank bank = Bank::integer;
    uint32_t index = 0;

    bool operator==(const Location&) const = default;
};

/// Places the arguments of managed calls. Win64 has too few registers for them, and would make every caller reserve
/// home space.
inline constexpr Abi managed_abi = host_abi == Abi::win64 ? Abi::sysv : host_abi;

/// Places scalar arguments one at a time for a 64-bit ABI, without allocating. `place` is built on it.
class ScalarPlacer {
public:
    constexpr explicit ScalarPlacer(Abi abi = host_abi)
        : positional_(abi == Abi::win64),
          integers_(positional_        ? std::span<const uint8_t>(win64_integers)
                    : abi == Abi::sysv ? std::span<const uint8_t>(sysv_integers)
                                       : std::span<const uint8_t>(aarch64_integers)),
          floating_limit_(positional_ ? 4 : 8),
          stack_bytes_(positional_ ? 32 : 0) {}

    /// The place of the next argument; `bank` is `integer` or `floating`.
    constexpr Location next(Bank bank) {
        if (registers_left(bank) == 0) return next_on_stack(8);
        Location location{bank, bank == Bank::integer ? integers_[integers_used_] : floating_used_};
        integers_used_ += positional_ || bank == Bank::integer;
        floating_used_ += positional_ || bank == Bank::floating;
        return location;
    }

    constexpr Location next_on_stack(uint32_t size) {
        Location location{Bank::stack, stack_bytes_};
        stack_bytes_ += (size + 7) & ~7U;
        return location;
    }

    constexpr uint32_t registers_left(Bank bank) const {
        return bank == Bank::integer ? static_cast<uint32_t>(integers_.size()) - integers_used_
                                     : floating_limit_ - floating_used_;
    }

    constexpr uint32_t floating_registers_used() const { return floating_used_; }

    /// The outgoing area so far, a multiple of 8, with Win64's home space.
    constexpr uint32_t stack_bytes() const { return stack_bytes_; }

    static constexpr uint8_t sysv_integers[] = {7, 6, 2, 1, 8, 9};  // rdi, rsi, rdx, rcx, r8, r9
    static constexpr uint8_t win64_integers[] = {1, 2, 8, 9};       // rcx, rdx, r8, r9
    static constexpr uint8_t aarch64_integers[] = {0, 1, 2, 3, 4, 5, 6, 7};

private:
    bool positional_;  // an argument uses up a register of both banks
    std::span<const uint8_t> integers_;
    uint32_t floating_limit_;
    uint32_t stack_bytes_;
    uint32_t integers_used_ = 0;
    uint32_t floating_used_ = 0;
};

}  // namespace kiln::abi
