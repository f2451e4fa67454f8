#pragma once

#include <cstdint>
#include <string>

namespace kiln::cil {

/// Which `flags` column a value comes from.
enum class FlagSet : uint8_t { type, field, method, method_impl, param, generic_param, pinvoke };

/// Appends ILAsm's keywords for the flags, each followed by a space.
void append_keywords(std::string& out, FlagSet set, uint32_t flags);

}  // namespace kiln::cil
