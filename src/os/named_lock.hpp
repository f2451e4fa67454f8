#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "os/handle.hpp"

namespace kiln {

/// A lock that one user's processes share by name. It exists for as long as any of them has it open.
class NamedLock {
public:
    enum class Attempt : uint8_t { busy, taken, taken_abandoned };

    /// Null if it does not exist and `create` is false. Unless `global`, only this login session shares it.
    static std::unique_ptr<NamedLock> open(std::string_view name, bool global, bool create);

    NamedLock(std::string path, OsHandle handle) : path_(std::move(path)), handle_(handle) {}
    NamedLock(const NamedLock&) = delete;
    NamedLock& operator=(const NamedLock&) = delete;
    ~NamedLock();

    bool was_created() const { return created_; }

    Attempt try_lock();
    /// A lock that is closed, or whose process ends, while it is held counts as abandoned too.
    void unlock(bool abandon);

private:
    std::string path_;
    OsHandle handle_;
    bool created_ = false;
    bool held_ = false;
};

}  // namespace kiln
