// The code cache does not support Windows yet. A build without an identity never opens one.

#include "os/build_identity.hpp"
#include "os/private_file.hpp"
#include "support/error.hpp"

namespace kiln {

const std::string& build_identity() {
    static const std::string unknown;
    return unknown;
}

std::span<const std::byte> own_code() { return {}; }

namespace files {

std::unique_ptr<PrivateFile> PrivateFile::open(const std::string& /*path*/, Use /*use*/) { KILN_UNREACHABLE(); }
std::unique_ptr<PrivateFile> PrivateFile::create_in(const std::string& /*folder*/, Use /*use*/) { KILN_UNREACHABLE(); }

}  // namespace files

}  // namespace kiln
