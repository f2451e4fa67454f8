#pragma once

#include <kiln/assembler.hpp>

#include "bench/sampler.hpp"

namespace kiln::bench {

/// A loop of calls with fixed arguments: of a function in the long version, and of a lone `ret` in the short one.
class FunctionLoop : public Subject {
public:
    FunctionLoop(const void* function, Abi abi, std::span<const int64_t> arguments);

    Shape shape() const override;
    uint64_t run(bool is_long, uint64_t iterations) override;

private:
    x86::Function<void()> empty_;
    x86::Function<void(uint64_t iterations), Abi::sysv> versions_[2];
};

}  // namespace kiln::bench
