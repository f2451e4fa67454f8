#include <fmt/format.h>

#include <kiln/unloading.hpp>

#include "api/dynamic/handles.hpp"
#include "vm/unloading/root_paths.hpp"

namespace kiln {

std::string LingeringContext::to_string() const {
    std::string text = name.empty() ? "An unnamed load context" : fmt::format("The load context \"{}\"", name);
    if (!assemblies.empty()) text += fmt::format(" ({})", fmt::join(assemblies, ", "));
    return text + fmt::format(" is kept alive by\n     {}\n", fmt::join(path, "\n  -> "));
}

std::vector<LingeringContext> lingering_contexts(const Runtime& runtime) {
    return api::inside(detail::Reflection::state_of(runtime), vm::explain_lingering_contexts);
}

}  // namespace kiln
