#pragma once

#include <cstdint>
#include <vector>

#include "os/handle.hpp"

namespace kiln {

/// Keeps the calling thread on the core where it is running, for as long as this lives. Best effort.
class CorePin {
public:
    CorePin();
    CorePin(const CorePin&) = delete;
    CorePin& operator=(const CorePin&) = delete;
    ~CorePin();

private:
    std::vector<uint8_t> previous_;
};

/// The processor's own count of the calling thread's cycles outside the kernel. Few virtual machines have one.
class CycleCounter {
public:
    CycleCounter();
    CycleCounter(const CycleCounter&) = delete;
    CycleCounter& operator=(const CycleCounter&) = delete;
    ~CycleCounter();

    bool is_available() const { return handle_ != no_handle; }

    /// 0 if it cannot be read.
    uint64_t read() const;

private:
    OsHandle handle_;
};

/// What tells waiting for something from being preempted.
struct ProcessorUse {
    uint64_t process_nanoseconds = 0;  ///< That all threads have run for.
    uint64_t waits = 0;                ///< How often the calling thread has blocked.
};

ProcessorUse read_processor_use();

/// The time-stamp counter, once every earlier instruction has finished. Nanoseconds on other processors.
uint64_t read_ticks();

}  // namespace kiln
