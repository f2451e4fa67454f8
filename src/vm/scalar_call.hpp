#pragma once

#include <bit>

#include "backend/direct_entry.hpp"
#include "vm/invoke.hpp"
#include "vm/thread.hpp"

namespace kiln::vm {

/// Ends the unwinding of an exception that has reached C++, and gives false.
inline bool stop_at_boundary(Thread& thread) {
    thread.unwinding_to = 0;
    thread.trace_mode = TraceMode::extend;
    return false;
}

/// `invoke_lowered` for a method that is called again and again, with all that can be worked out beforehand. The method
/// has at most one result.
class ScalarCall {
public:
    ScalarCall() = default;

    /// The arguments will start at `words[first]`.
    ScalarCall(Runtime& runtime, Method* method, unsigned first)
        : method_(method), signature_(&lowered_signature(runtime, method)), first_(first) {
        unsigned integers = 0, floats = 0;
        for (const ir::Type type : signature_->parameters) {
            const bool is_integer = ir::is_integer(type);
            unsigned& count = is_integer ? integers : floats;
            if (count == backend::direct_arguments) return;
            (is_integer ? integers_ : floats_)[count++] = static_cast<uint8_t>(first++);
        }
        is_direct_ = true;
        gives_float_ = !signature_->results.empty() && !ir::is_integer(signature_->results[0]);
    }

    /// `words` has at least one element. False if an exception is pending.
    [[gnu::always_inline]] bool operator()(Thread& thread, const uint64_t* words, uint64_t& result) const noexcept {
        if constexpr (backend::has_direct_entry) {
            if (is_direct_) [[likely]]
                return call_directly(thread, words, result);
        }
        return invoke_lowered(thread, method_, *signature_, words + first_, &result);
    }

private:
    [[gnu::always_inline]] bool call_directly(Thread& thread, const uint64_t* words, uint64_t& result) const noexcept {
        ir::Link boundary{thread.top, ir::Link::Kind::boundary};
        ir::CompiledLink link{{&boundary, ir::Link::Kind::compiled}, thread.exit};
        thread.top = &link;
        const auto real = [&](unsigned index) { return std::bit_cast<double>(words[floats_[index]]); };
        const backend::DirectResult results = backend::enter_directly(
            words[integers_[0]], words[integers_[1]], words[integers_[2]], words[integers_[3]], &thread,
            static_cast<types::Callable*>(method_), real(0), real(1), real(2), real(3));
        thread.top = boundary.previous;
        thread.exit = link.outer_exit;
        result = gives_float_ ? std::bit_cast<uint64_t>(results.floating) : results.integer;
        return thread.pending == nullptr || stop_at_boundary(thread);
    }

    Method* method_ = nullptr;
    const ir::Signature* signature_ = nullptr;
    unsigned first_ = 0;
    bool is_direct_ = false;
    bool gives_float_ = false;
    uint8_t integers_[backend::direct_arguments] = {};  ///< Indices into `words`.
    uint8_t floats_[backend::direct_arguments] = {};
};

}  // namespace kiln::vm
