#pragma once

#include <string>
#include <vector>

#include "types/loader.hpp"

namespace kiln::inspect {

struct Selected {
    types::Method* method;
    std::string obstacle;  ///< If the method is an open generic, advice on what to type instead.
};

/// The methods with CIL that a pattern of `inspect::compile` stands for. Throws unless one of them can be compiled.
std::vector<Selected> select_methods(types::Assembly& program, std::string_view pattern);

}  // namespace kiln::inspect
