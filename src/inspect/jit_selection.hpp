#pragma once

#include <string>
#include <vector>

#include "types/loader.hpp"

namespace kiln::inspect {

struct Selected {
    types::Method* method;
    std::string obstacle;  ///< What to type instead, if the method is an open generic.
};

/// The methods with CIL that a pattern of `inspect::compile` stands for. Throws unless one of them can be compiled.
std::vector<Selected> select_methods(types::Assembly& program, std::string_view pattern);

}  // namespace kiln::inspect
