#pragma once

#include "os/stream.hpp"
#include "os/windows/system.hpp"

namespace kiln {

/// For handles that were not opened as overlapped. It owns the one that it reads.
class HandleStream final : public Stream {
public:
    explicit HandleStream(HANDLE input, HANDLE output = nullptr) : input_(input), output_(output) {}

    size_t read(std::span<char> buffer) override {
        DWORD size = 0;
        // A pipe passes on a write of no bytes, and a file or a socket ends with such a read.
        while (ReadFile(input_.get(), buffer.data(), static_cast<DWORD>(buffer.size()), &size, nullptr)) {
            if (size != 0 || !GetNamedPipeInfo(input_.get(), nullptr, nullptr, nullptr, nullptr)) return size;
        }
        return 0;
    }

    bool write(std::string_view bytes) override {
        for (DWORD size = 0; !bytes.empty(); bytes.remove_prefix(size)) {
            if (!WriteFile(output_, bytes.data(), static_cast<DWORD>(bytes.size()), &size, nullptr)) return false;
        }
        return true;
    }

private:
    const OwnedHandle input_;
    const HANDLE output_;
};

}  // namespace kiln
