#pragma once

#include <optional>

#include "ir/function.hpp"

namespace kiln::opt {

/// The one class of the generated programs. Their arrays hold `i32`s.
struct Node {
    int64_t type;
    int64_t next;
    int32_t numbers[2];
    int64_t items;
};

struct Outcome {
    enum Kind : uint8_t { returned, threw, faulted, ran_too_long };
    Kind kind;
    uint64_t digest;  // of the result or the exception, of what each call saw, and of the heap at the end
    uint64_t longest_without_poll;
};

/// Runs a generated program one instruction at a time, on arguments and a heap that `seed` chooses. Any access outside
/// an object or a slot is a fault.
Outcome run(const ir::Function& function, uint64_t seed, uint64_t fuel);

}  // namespace kiln::opt
