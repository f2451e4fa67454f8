#pragma once

#include <cstdint>
#include <kiln/error.hpp>
#include <span>
#include <string_view>

namespace kiln::metadata {

using Bytes = std::span<const uint8_t>;

/// A file that is missing, damaged or not managed.
class BadImage : public Error {
public:
    using Error::Error;
};

/// Throws `BadImage` with "file: cause", or the cause alone if the file has no name.
[[noreturn, gnu::cold]] void fail_image(std::string_view file, std::string_view cause);

}  // namespace kiln::metadata
