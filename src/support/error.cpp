#include "support/error.hpp"

namespace kiln {

void fail_check(const char* condition, const char* file, int line) {
    fail<InternalError>("internal error in kiln: {} ({}:{})", condition, file, line);
}

}  // namespace kiln
