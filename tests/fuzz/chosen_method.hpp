#pragma once

#include "metadata/image.hpp"

namespace kiln::fuzz {

/// Compilers leave the end of a file as padding, so the choice does not harm the assembly.
inline constexpr size_t choice_size = sizeof(uint32_t);

/// Nil if the assembly has no methods.
inline metadata::Token chosen_method(const metadata::Image& image) {
    metadata::TokenRange methods = image.rows(metadata::Table::method_def);
    auto choice = load_unaligned<uint32_t>(image.pe().file().last(choice_size).data());
    return methods.empty() ? metadata::Token() : methods[choice % methods.size()];
}

}  // namespace kiln::fuzz
