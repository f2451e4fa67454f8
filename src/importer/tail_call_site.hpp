#pragma once

#include "ir/function.hpp"

namespace kiln::importer {

/// Describes the block of arguments that `Helper::tail_call` receives: a word for each, then the structs that are
/// passed by address.
struct TailCallSite {
    ir::Signature signature;
    uint32_t size = 0;                  ///< of the block, in bytes
    std::span<const uint32_t> structs;  ///< which of the words point into the block
};

}  // namespace kiln::importer
