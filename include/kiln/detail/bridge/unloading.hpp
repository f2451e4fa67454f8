#pragma once

// What <kiln/unloading.hpp> leaves to the library; see <kiln/detail/bridge.hpp>.

#include <kiln/detail/bridge/runtime.hpp>
#include <kiln/unloading.hpp>

#undef KILN_THROWER
#define KILN_THROWER throw_runtime_error

// clang-format off
namespace kiln {

KILN_GETTER(std::string, LingeringContext, to_string)
KILN_FUNCTION(lingering_contexts, std::vector<LingeringContext>, lingering_contexts, (const Runtime& runtime), (runtime))

}  // namespace kiln
// clang-format on
