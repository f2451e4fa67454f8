#include "vm/console.hpp"

#include <cstdio>

#include "vm/service.hpp"
#include "vm/threads/thread.hpp"

namespace kiln::vm {
namespace {

constexpr intptr_t standard_output = 1, standard_error = 2;

}  // namespace

void Console::capture(Sink output, Sink errors) {
    output_ = std::move(output);
    errors_ = std::move(errors);
    if (output_) copies_.emplace_back(standard_output, &output_);
    if (errors_) copies_.emplace_back(standard_error, &errors_);
}

const Console::Sink* Console::sink_of(intptr_t descriptor) {
    const std::lock_guard lock(mutex_);
    for (const auto& [copy, sink] : copies_) {
        if (copy == descriptor) return sink;
    }
    return nullptr;
}

void Console::note_copy(intptr_t original, intptr_t copy) {
    const Sink* sink = sink_of(original);
    const std::lock_guard lock(mutex_);
    if (sink != nullptr && copy >= 0) copies_.emplace_back(copy, sink);
}

void Console::note_closed(intptr_t descriptor) {
    const std::lock_guard lock(mutex_);
    std::erase_if(copies_, [&](const auto& copy) { return copy.first == descriptor; });
}

bool Console::write(Thread& thread, intptr_t descriptor, std::string_view text) {
    const Sink* sink = sink_of(descriptor);
    if (sink == nullptr) return false;
    const Blocking blocking(thread);
    (*sink)(text);
    return true;
}

void Console::write_error(std::string_view text) const {
    if (errors_) return errors_(text);
    std::fwrite(text.data(), 1, text.size(), stderr);
}

void print_error(Thread& thread, const std::string& text) {
    const Console& console = thread.runtime.console();
    const Blocking blocking(thread);
    console.write_error(text + '\n');
}

template class Service<Console>;

}  // namespace kiln::vm
