#pragma once

// VIXL, used to encode one instruction at a time.

#include <aarch64/assembler-aarch64.h>

#include "backend/arm64/instructions.hpp"

namespace kiln::backend::arm64 {

namespace a64 = vixl::aarch64;

class Encoder {
public:
    /// Lets its user call one member of VIXL's assembler, and at the end of the statement stores the encoding.
    template <class Word>
    class Into {
    public:
        Into(Encoder& encoder, Word& word) : encoder_(encoder), word_(word) {}
        Into(const Into&) = delete;
        ~Into() { word_ = encoder_.word_; }

        a64::Assembler* operator->() const {
            encoder_.assembler_.GetBuffer()->Rewind(0);
            return &encoder_.assembler_;
        }

    private:
        Encoder& encoder_;
        Word& word_;
    };

    Encoder() { assembler_.GetCPUFeatures()->Combine(vixl::CPUFeatures::kAtomics, vixl::CPUFeatures::kRCpc); }
    Encoder(const Encoder&) = delete;
    ~Encoder() { assembler_.FinalizeCode(); }

private:
    uint32_t word_ = 0;
    a64::Assembler assembler_{reinterpret_cast<vixl::byte*>(&word_), sizeof word_};
};

inline a64::Register integer_register(Register number, unsigned size = 8) {
    return {number == sp ? static_cast<int>(a64::kSPRegInternalCode) : number == zr ? 31 : number, size == 8 ? 64 : 32};
}

inline a64::VRegister scalar_register(Register number, unsigned size) {
    return a64::VRegister(number - v0, static_cast<int>(size * 8));
}

/// `size` bytes of a vector register, in lanes of `lane_size`.
inline a64::VRegister vector_register(Register number, unsigned lane_size = 1, unsigned size = 16) {
    return a64::VRegister(number - v0, static_cast<int>(size * 8), static_cast<int>(size / lane_size));
}

inline a64::Register x(Arg arg) { return integer_register(arg.base, arg.size); }

inline a64::Condition condition_code(Cc condition) { return static_cast<a64::Condition>(condition); }

}  // namespace kiln::backend::arm64
