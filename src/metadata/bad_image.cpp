#include "metadata/bad_image.hpp"

#include "support/error.hpp"

namespace kiln::metadata {

void fail_image(std::string_view file, std::string_view cause) {
    fail<BadImage>("{}{}{}", file, file.empty() ? "" : ": ", cause);
}

}  // namespace kiln::metadata
