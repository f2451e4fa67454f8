#pragma once

#include <functional>
#include <mutex>
#include <string_view>
#include <vector>

#include "vm/runtime.hpp"

namespace kiln::vm {

/// Redirects a script's standard output and standard error to the host's callbacks.
class Console {
public:
    using Sink = std::function<void(std::string_view)>;

    /// Either may be empty. Call it before any thread has entered.
    void capture(Sink output, Sink errors);

    /// Tracks duplicates of the standard descriptors, since the framework writes to its own copies.
    void note_copy(intptr_t original, intptr_t copy);
    void note_closed(intptr_t descriptor);

    bool is_captured(intptr_t descriptor) { return sink_of(descriptor) != nullptr; }

    /// False, and nothing is written, unless the descriptor is captured.
    bool write(Thread& thread, intptr_t descriptor, std::string_view text);

    /// Writes to the script's standard error. The thread must not be one that a collection would wait for.
    void write_error(std::string_view text) const;

private:
    const Sink* sink_of(intptr_t descriptor);

    Sink output_, errors_;
    std::mutex mutex_;
    std::vector<std::pair<intptr_t, const Sink*>> copies_;
};

/// Writes a message from the runtime, and a line end, to the script's standard error.
void print_error(Thread& thread, const std::string& text);

}  // namespace kiln::vm
