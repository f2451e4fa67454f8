#include "os/profiler.hpp"

#include "support/error.hpp"

namespace kiln {

void name_code_for_profiler(const void*, size_t, std::string_view) {
    fail("naming generated code for perf is not supported on Windows");
}

}  // namespace kiln
