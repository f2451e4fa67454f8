#include "os/profiler.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <mutex>

#include "os/linux/owned_descriptor.hpp"
#include "support/error.hpp"

namespace kiln {

/// Adds a line to /tmp/perf-PID.map, which `perf report` reads.
void name_code_for_profiler(const void* start, size_t size, std::string_view name) {
    static std::mutex mutex;
    static pid_t owner = 0;
    const std::lock_guard lock(mutex);
    const pid_t process = getpid();
    const std::string path = fmt::format("/tmp/perf-{}.map", process);
    const std::string line = fmt::format("{:x} {:x} {}\n", reinterpret_cast<uintptr_t>(start), size, name);

    // A file that is there at first is from an earlier process of this id, or is someone else's.
    const bool is_first = owner != process;
    if (is_first) unlink(path.c_str());
    const int flags = O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW | (is_first ? O_EXCL : 0);
    const OwnedDescriptor file(open(path.c_str(), flags, 0600));
    if (file.number < 0 || write(file.number, line.data(), line.size()) < 0) {
        fail("cannot write {}: {}", path, std::strerror(errno));
    }
    owner = process;
}

}  // namespace kiln
