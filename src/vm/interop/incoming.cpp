// Reverse P/Invoke: calls from C to managed code, and the mapping between delegates and function pointers.

#include <algorithm>
#include <unordered_map>

#include "ffi/stubs.hpp"
#include "gc/handles.hpp"
#include "importer/lowering.hpp"
#include "support/error.hpp"
#include "support/sanitizers.hpp"
#include "types/names.hpp"
#include "vm/calls/invoke.hpp"
#include "vm/calls/scalar_call.hpp"
#include "vm/calls/stub_builder.hpp"
#include "vm/interop/call_plan.hpp"
#include "vm/interop/converter.hpp"
#include "vm/interop/custom_marshalers.hpp"
#include "vm/interop/interop.hpp"
#include "vm/objects/objects.hpp"
#include "vm/program.hpp"
#include "vm/threads/threads.hpp"

namespace kiln::vm {

namespace marshal {
namespace {

using Kind = Conversion::Kind;
using types::Delegate;

/// A C entry point for a static method or a delegate.
struct Entry {
    Runtime& runtime;
    const CallPlan* plan;  // null if there is a `refusal`
    Method* method;
    gc::Handle delegate;  // weak, and null for a method
    /// The fast path: if every value is a blittable scalar, how to read each argument without following the plan.
    std::vector<ir::Access> scalars;
    const ir::Signature* lowered = nullptr;
    bool fits_direct_entry = false;
    code::OwnedBlock code;
    /// As on .NET, a signature that cannot be marshalled fails only if C calls it.
    std::exception_ptr refusal;
};

uint64_t read_word(ir::Access access, const void* value) {
    switch (access) {
    case ir::Access::i8: return static_cast<uint32_t>(load_unaligned<int8_t>(value));
    case ir::Access::u8: return load_unaligned<uint8_t>(value);
    case ir::Access::i16: return static_cast<uint32_t>(load_unaligned<int16_t>(value));
    case ir::Access::u16: return load_unaligned<uint16_t>(value);
    default: return load_unaligned<uint64_t>(value);  // a callback's arguments each have at least a word
    }
}

void call_with_scalars(Thread& thread, const Entry& entry, Delegate* delegate, void* const* natives, void* result) {
    auto* words = static_cast<uint64_t*>(__builtin_alloca((entry.scalars.size() + 1) * sizeof(uint64_t)));
    uint64_t* next = words;
    if (delegate != nullptr) *next++ = reinterpret_cast<uint64_t>(delegate->target);
    for (ir::Access access : entry.scalars) *next++ = read_word(access, *natives++);
    if (!invoke_lowered(thread, entry.method, *entry.lowered, words, static_cast<uint64_t*>(result))) {
        throw PendingException();
    }
}

/// The same, for arguments that `backend::enter_directly` can pass.
[[gnu::always_inline]] inline void call_directly(Thread& thread, const Entry& entry, Delegate* delegate,
                                                 void* const* natives, void* result) {
    uint64_t integers[backend::direct_arguments] = {}, *integer = integers;
    double floats[backend::direct_arguments] = {}, *floating = floats;
    if (delegate != nullptr) *integer++ = reinterpret_cast<uint64_t>(delegate->target);
    for (ir::Access access : entry.scalars) {
        if (access == ir::Access::f32 || access == ir::Access::f64) {
            *floating++ = load_unaligned<double>(*natives++);
        } else {
            *integer++ = read_word(access, *natives++);
        }
    }
    const backend::DirectResult returned = invoke_nested(thread, entry.method, integers, floats);
    if (thread.pending != nullptr) throw PendingException();
    if (entry.lowered->results.empty()) return;
    ir::is_float(entry.lowered->results[0]) ? store_unaligned(result, returned.floating)
                                            : store_unaligned(result, returned.integer);
}

bool fits_direct_entry(const ir::Signature& signature) {
    const auto floats = static_cast<size_t>(std::ranges::count_if(signature.parameters, ir::is_float));
    return std::max(floats, signature.parameters.size() - floats) <= backend::direct_arguments;
}

class IncomingCall {
public:
    /// `managed` is to receive the address of each managed argument.
    IncomingCall(Thread& thread, const CallPlan& plan, void* const* natives, void** managed)
        : thread_(thread), plan_(plan), converter_(thread), natives_(natives), managed_(managed) {}

    /// The bytes that `receive` needs: a byref, the value, and the length that an array came with.
    static size_t room_for(const Parameter& parameter) {
        return parameter.is_direct() ? 0 : sizeof(void*) + parameter.conversion->type->size() + sizeof(size_t);
    }

    void receive(size_t n, std::byte* room) {
        const Parameter& parameter = plan_.parameters[n];
        const Conversion& conversion = *parameter.conversion;
        std::byte* value = room + sizeof(void*);
        const void* native = native_value(n);
        store_unaligned(room, native != nullptr ? value : nullptr);
        managed_[n] = parameter.is_byref ? room : value;
        if (native == nullptr || (parameter.is_byref && !parameter.is_in)) return;
        std::optional<size_t> length = plan_.array_length(conversion, managed_);
        if (!length) raise(thread_, "System.OverflowException");
        store_unaligned(room + sizeof(void*) + conversion.type->size(), *length);
        if (parameter.is_in) {
            converter_.to_managed(conversion, native, value, *length);
        } else if (load_unaligned<void*>(native) != nullptr && !parameter.is_custom()) {
            store_unaligned(value, converter_.new_empty(conversion, *length));
        }
    }

    void copy_back(size_t n) {
        const Parameter& parameter = plan_.parameters[n];
        const Conversion& conversion = *parameter.conversion;
        void* native = native_value(n);
        if (!parameter.is_out || parameter.is_direct() || native == nullptr) return;
        const auto* value =
            static_cast<const std::byte*>(parameter.is_byref ? load_unaligned<void*>(managed_[n]) : managed_[n]);
        const auto length = load_unaligned<size_t>(value + conversion.type->size());
        if (parameter.is_custom()) return copy_back_custom(parameter, load_unaligned<Object*>(value), native);
        if (parameter.is_byref) {
            if (parameter.is_in) Converter::release(conversion, native, length);
            return converter_.hand_over(conversion_for(conversion, value), value, native);
        }
        void* memory = load_unaligned<void*>(native);
        if (memory == nullptr) return;
        if (parameter.is_in) Converter::release_contents(conversion, memory, length);
        if (conversion.element != nullptr) {
            std::memset(memory, 0, (conversion.kind == Kind::array ? length : 1) * conversion.element->size);
        }
        converter_.contents_to_native(conversion, load_unaligned<Object*>(value), memory);
    }

    void give(const void* managed, void* native) {
        converter_.hand_over(conversion_for(*plan_.result.conversion, managed), managed, native);
    }

    /// Tells the custom marshalers that the callback is done with their objects.
    void clean_up_custom(const void* result) {
        for (size_t n = 0; n < plan_.parameters.size(); ++n) {
            const Parameter& parameter = plan_.parameters[n];
            if (!parameter.is_custom() || native_value(n) == nullptr) continue;
            const void* value = parameter.is_byref ? load_unaligned<void*>(managed_[n]) : managed_[n];
            clean_up_managed(thread_, *parameter.conversion, load_unaligned<Object*>(value));
        }
        if (plan_.result.is_custom())
            clean_up_managed(thread_, *plan_.result.conversion, load_unaligned<Object*>(result));
    }

private:
    void copy_back_custom(const Parameter& parameter, Object* object, void* native) {
        const Conversion& conversion = *parameter.conversion;
        if (parameter.is_byref && parameter.is_in) clean_up_native(thread_, conversion, load_unaligned<void*>(native));
        void* converted = custom_to_native(thread_, conversion, object);
        if (parameter.is_byref) store_unaligned(native, converted);
    }

    void* native_value(size_t n) const {
        return plan_.parameters[n].is_byref ? load_unaligned<void*>(natives_[n]) : natives_[n];
    }

    Thread& thread_;
    const CallPlan& plan_;
    Converter converter_;
    void* const* natives_;
    void** managed_;
};

void call_converting(Thread& thread, const Entry& entry, Delegate* delegate, void* const* natives, void* result) {
    std::span<const Parameter> parameters = entry.plan->parameters;
    auto** addresses = static_cast<void**>(__builtin_alloca((parameters.size() + 1) * sizeof(void*)));
    if (delegate != nullptr) addresses[0] = static_cast<void*>(&delegate->target);
    std::copy_n(natives, parameters.size(), addresses + 1);  // an array's length may be in a later argument
    IncomingCall call(thread, *entry.plan, natives, addresses + 1);
    for (size_t n = 0; n < parameters.size(); ++n) {
        size_t size = IncomingCall::room_for(parameters[n]);
        if (size != 0) call.receive(n, static_cast<std::byte*>(std::memset(__builtin_alloca(size), 0, size)));
    }
    Type* result_type = entry.plan->result.conversion->type;
    void* returned = __builtin_alloca(result_type->is_void() ? 1 : result_type->size());
    invoke(thread, entry.method, addresses + (delegate != nullptr ? 0 : 1), returned);
    call.give(returned, result);
    for (size_t n = 0; n < parameters.size(); ++n) call.copy_back(n);
    if (entry.plan->has_custom) call.clean_up_custom(returned);
}

/// Handles an exception that escapes a callback. It cannot unwind through C frames, so it counts as unhandled. If the
/// process survives, as a host's does, C gets a result of zeros.
[[gnu::cold]] void abandon(Thread& thread, const Entry& entry, void* result) {
    make_pending(thread);
    std::memset(result, 0, entry.plan != nullptr ? entry.plan->result.conversion->size : sizeof(uint64_t));
    drop_uncaught(thread);
}

/// Null for a method, and for a delegate that has been collected.
Delegate* delegate_in(const Entry& entry) {
    return entry.delegate != nullptr ? static_cast<Delegate*>(entry.runtime.heap().handles().get(entry.delegate))
                                     : nullptr;
}

void enter_from_c(void* result, void* const* arguments, void* context) {
    const Entry& entry = *static_cast<const Entry*>(context);
    Entered entered(entry.runtime);
    Thread& thread = entered.thread();
    // Keep the delegate alive, so that this entry's code is not freed before it returns.
    Delegate* volatile delegate = delegate_in(entry);
    try {
        if (entry.plan == nullptr) std::rethrow_exception(entry.refusal);
        if (entry.delegate != nullptr && delegate == nullptr) {
            raise(thread, "System.InvalidOperationException", "Native code called a delegate that has been collected.");
        }
        if (entry.fits_direct_entry) return call_directly(thread, entry, delegate, arguments, result);
        (entry.lowered != nullptr ? call_with_scalars : call_converting)(thread, entry, delegate, arguments, result);
    } catch (...) {
        abandon(thread, entry, result);
    }
}

bool is_plain_scalar(const Parameter& value) {
    return value.is_direct() && (value.is_byref || !value.conversion->type->is_struct());
}

/// `goes_back` is whether C receives a new value.
void check_callback_value(const Conversion& conversion, bool goes_back) {
    if (conversion.is_handle() || conversion.kind == Kind::handle_ref || conversion.kind == Kind::array_with_offset) {
        fail<Unmarshallable>("{} cannot be passed to or from a callback", types::full_name(conversion.type));
    }
    if (conversion.kind == Kind::address && goes_back) {
        fail<Unmarshallable>("a callback cannot give back an LPStruct, which would point to its frame");
    }
}

const CallPlan& plan_callback(Method* method, Type* delegate) {
    const CallPlan& plan =
        delegate != nullptr ? plan_delegate(delegate) : plan_unconverted(method->signature(), method);
    check_callback_value(*plan.result.conversion, true);
    for (const Parameter& parameter : plan.parameters) {
        check_callback_value(*parameter.conversion, parameter.is_out);
        if (parameter.is_in || !parameter.is_byref) plan.check_length_parameter(*parameter.conversion);
    }
    return plan;
}

std::unique_ptr<Entry> fill_entry(Runtime& runtime, Method* method, Type* delegate) {
    auto entry = std::make_unique<Entry>(Entry{runtime, nullptr, method, nullptr});
    try {
        entry->plan = &plan_callback(method, delegate);
    } catch (const Error&) {
        entry->refusal = std::current_exception();
        entry->code = ffi::generate_callback({.result = abi::Type::scalar(abi::Kind::u64)}, enter_from_c, entry.get());
        return entry;
    }
    const CallPlan& plan = *entry->plan;
    if (is_plain_scalar(plan.result) && std::all_of(plan.parameters.begin(), plan.parameters.end(), is_plain_scalar)) {
        entry->lowered = &lowered_signature(runtime, method);
        entry->fits_direct_entry = fits_direct_entry(*entry->lowered);
        for (const Parameter& value : plan.parameters) {
            entry->scalars.push_back(value.is_byref ? ir::Access::i64 : importer::access_of(value.conversion->type));
        }
    }
    entry->code = ffi::generate_callback(plan.native_signature(), enter_from_c, entry.get());
    return entry;
}

/// `delegate` is the delegate type through which `method` is called, or null if C calls it directly.
std::unique_ptr<Entry> make_entry(Runtime& runtime, Method* method, Type* delegate) {
    return make_unchecked([&] { return fill_entry(runtime, method, delegate); });
}

/// The entry points of a runtime, by method or delegate. A delegate is pinned, so that its address serves as a key.
class Entries : public Part {
public:
    explicit Entries(Runtime& runtime) : runtime_(runtime), charge_(&runtime.memory(), MemoryKind::code) {}

    /// `key` is a method or a delegate. Null if it has no entry yet.
    void* function_of(const void* key) {
        std::lock_guard lock(mutex_);
        auto found = by_key_.find(key);
        return found != by_key_.end() && !is_dead(*found->second) ? found->second->code.entry() : nullptr;
    }

    /// Adds an entry and returns its function. If another thread added one first, returns that one's.
    void* add(const void* key, std::unique_ptr<Entry> entry, Delegate* delegate) {
        std::lock_guard lock(mutex_);
        if (by_key_.size() >= sweep_at_) sweep();
        std::unique_ptr<Entry>& place = by_key_[key];
        if (place == nullptr || forget_if_dead(*place)) {
            place = std::move(entry);
            if (delegate != nullptr) {
                runtime_.heap().pin(delegate);
                place->delegate = runtime_.heap().handles().create(gc::HandleKind::weak_long, delegate);
            }
            by_function_[place->code.entry()] = place.get();
            charge_.set(by_key_.size() * bytes_per_entry);
        }
        return place->code.entry();
    }

    void remove(const Method* method) {
        std::lock_guard lock(mutex_);
        const auto entry = by_key_.extract(method);
        if (!entry.empty()) by_function_.erase(entry.mapped()->code.entry());
    }

    Delegate* delegate_of(const void* function) {
        std::lock_guard lock(mutex_);
        auto found = by_function_.find(function);
        return found != by_function_.end() ? delegate_in(*found->second) : nullptr;
    }

private:
    static bool is_dead(const Entry& entry) { return entry.delegate != nullptr && delegate_in(entry) == nullptr; }

    bool forget_if_dead(const Entry& entry) {
        if (!is_dead(entry)) return false;
        runtime_.heap().handles().destroy(entry.delegate);
        by_function_.erase(entry.code.entry());
        return true;
    }

    void sweep() {
        std::erase_if(by_key_, [&](const auto& item) { return forget_if_dead(*item.second); });
        sweep_at_ = 2 * by_key_.size() + first_sweep;
    }

    static constexpr size_t first_sweep = 64;
    static constexpr size_t bytes_per_entry = 512;  ///< With its code, and its places in the tables.

    Runtime& runtime_;
    std::mutex mutex_;
    std::unordered_map<const void*, std::unique_ptr<Entry>> by_key_;
    std::unordered_map<const void*, const Entry*> by_function_;
    size_t sweep_at_ = first_sweep;
    MemoryCharge charge_;
};

}  // namespace
}  // namespace marshal

const void* native_entry(Runtime& runtime, Method* method) {
    auto& entries = runtime.part<marshal::Entries>();
    if (const void* known = entries.function_of(method)) return known;
    owner_of(method).on_free([&entries, method] { entries.remove(method); });
    return entries.add(method, marshal::make_entry(runtime, method, nullptr), nullptr);
}

void* function_pointer_for(Thread& thread, types::Delegate* delegate) {
    if (delegate == nullptr) return nullptr;
    if (is_foreign(*delegate)) return delegate->auxiliary_method;
    auto& entries = thread.runtime.part<marshal::Entries>();
    if (void* known = entries.function_of(delegate)) return known;
    if (delegate->type->is_generic()) {
        raise(thread, "System.ArgumentException", "A generic delegate type cannot be marshalled.");
    }
    auto* method = static_cast<Method*>(static_cast<types::Callable*>(delegate->method));
    return entries.add(delegate, marshal::make_entry(thread.runtime, method, delegate->type), delegate);
}

types::Delegate* delegate_for(Thread& thread, Type* type, void* function) {
    types::Delegate* original = thread.runtime.part<marshal::Entries>().delegate_of(function);
    if (original != nullptr && original->type->derives_from(type)) return original;
    marshal::plan_delegate(type);  // fails now rather than at the call
    auto* delegate = static_cast<types::Delegate*>(new_object(thread, type));
    store_reference(thread, static_cast<void*>(&delegate->target), delegate);
    delegate->method =
        make_stub(thread.runtime, type, "Invoke", type->get_method("Invoke")->signature(), generate_foreign_invoke);
    delegate->auxiliary_method = function;
    delegate->invocation_count = foreign_delegate_mark;
    return delegate;
}

}  // namespace kiln::vm
