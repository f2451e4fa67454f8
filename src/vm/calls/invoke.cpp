#include "vm/calls/invoke.hpp"

#include "importer/lowering.hpp"
#include "vm/calls/scalar_call.hpp"
#include "vm/tiering/engine.hpp"
#include "vm/tiering/method_state.hpp"

namespace kiln::vm {

namespace {

uint64_t read_scalar(ir::Access access, const std::byte* at) {
    if (access == ir::Access::i8) return static_cast<uint64_t>(int64_t{load_unaligned<int8_t>(at)});
    if (access == ir::Access::i16) return static_cast<uint64_t>(int64_t{load_unaligned<int16_t>(at)});
    uint64_t word = 0;
    std::memcpy(&word, at, ir::size_of(access));
    return word;
}

}  // namespace

const ir::Signature& lowered_signature(Runtime& /*runtime*/, Method* method) {
    std::atomic<const ir::Signature*>& cached = state_of(method).lowered;
    if (const ir::Signature* known = cached.load(std::memory_order_acquire)) return *known;
    static constexpr ir::Type words[] = {ir::Type::i64, ir::Type::i64, ir::Type::i32};
    static constexpr ir::Signature of_filter{{words, 2}, {words + 2, 1}};
    const ir::Signature* made = &of_filter;
    if (!is_filter(method)) {
        Arena scratch;
        const ir::Signature& lowered = *importer::lower(method->signature(), scratch);
        types::Owner& memory = owner_of(method);
        made = memory.keep(ir::Signature{memory.copy(lowered.parameters), memory.copy(lowered.results)});
    }
    cached.store(made, std::memory_order_release);
    return *made;
}

bool invoke_lowered(Thread& thread, Method* method, const ir::Signature& signature, const uint64_t* arguments,
                    uint64_t* results) noexcept {
    ir::Link boundary{thread.top, ir::Link::Kind::boundary};
    thread.top = &boundary;
    thread.runtime.engine().call(thread, *method, signature, arguments, results);
    thread.top = boundary.previous;
    return thread.pending == nullptr || stop_at_boundary(thread);
}

void invoke(Thread& thread, Method* method, void* const* arguments, void* result) {
    const types::Signature& signature = method->signature();
    const ir::Signature& lowered = lowered_signature(thread.runtime, method);
    // Allocated on the stack, so that the collector sees the references.
    auto* words = static_cast<uint64_t*>(__builtin_alloca(8 * (lowered.parameters.size() + 1)));
    uint64_t* next = words;
    if (signature.has_this) *next++ = load_unaligned<uint64_t>(*arguments++);
    for (Type* parameter : signature.parameters) {
        const auto* value = static_cast<const std::byte*>(*arguments++);
        const ir::Layout& layout = *importer::layout_of(parameter);
        if (importer::travels_in_registers(layout)) {
            for (ir::Leaf leaf : layout.leaves) *next++ = read_scalar(leaf.access, value + leaf.offset);
        } else {
            *next++ = reinterpret_cast<uint64_t>(std::memcpy(__builtin_alloca(layout.size), value, layout.size));
        }
    }
    *next = reinterpret_cast<uint64_t>(result);

    uint64_t results[ir::max_results];
    if (!invoke_lowered(thread, method, lowered, words, results)) throw PendingException();
    for (size_t i = 0; i < lowered.results.size(); ++i) {
        ir::Leaf leaf = importer::layout_of(signature.result)->leaves[i];
        std::memcpy(static_cast<std::byte*>(result) + leaf.offset, &results[i], ir::size_of(leaf.access));
    }
}

Type* corelib_type(Runtime& runtime, std::string_view full_name) {
    return types::find_corelib_type(runtime.loader(), full_name);
}

Method* corelib_method(Runtime& runtime, std::string_view type, std::string_view name, int parameter_count) {
    return corelib_type(runtime, type)->get_method(name, parameter_count);
}

}  // namespace kiln::vm
