#pragma once

#include <functional>
#include <mutex>
#include <string_view>
#include <vector>

#include "vm/runtime.hpp"

namespace kiln::vm {

/// Sends what a script writes to its standard streams to the host instead.
class Console {
public:
    using Sink = std::function<void(std::string_view)>;

    /// Either may be empty. Call it before any thread has entered.
    void capture(Sink output, Sink errors);

    /// The framework writes to its own copies of the standard descriptors.
    void note_copy(intptr_t original, intptr_t copy);
    void note_closed(intptr_t descriptor);

    /// False, and nothing is written, unless the descriptor is captured.
    bool write(Thread& thread, intptr_t descriptor, std::string_view text);

    /// Writes where the script's standard error goes. For a thread that no collection is waiting for.
    void write_error(std::string_view text) const;

private:
    const Sink* sink_of(intptr_t descriptor);

    Sink output_, errors_;
    std::mutex mutex_;
    std::vector<std::pair<intptr_t, const Sink*>> copies_;
};

/// Writes the runtime's own report, and a line end, where the script's standard error goes.
void print_error(Thread& thread, const std::string& text);

}  // namespace kiln::vm
