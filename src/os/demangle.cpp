#include <cxxabi.h>

#include <cstdlib>
#include <memory>

#include "os/loaded_code.hpp"

namespace kiln {

std::string demangle(std::string_view name) {
    std::string text(name);
    if (!name.starts_with("_Z")) return text;
    std::unique_ptr<char, void (*)(void*)> plain(__cxxabiv1::__cxa_demangle(text.c_str(), nullptr, nullptr, nullptr),
                                                 std::free);
    return plain ? plain.get() : text;
}

}  // namespace kiln
