// P/Invoke: calls from managed code to C. A call that needs only pinning, or copies of short strings, is plain CIL
// around a `calli`. Any other passes the addresses of its arguments to `call_converting`.

#include <algorithm>
#include <unordered_map>

#include "support/error.hpp"
#include "types/names.hpp"
#include "types/owners.hpp"
#include "vm/calls/invoke.hpp"
#include "vm/calls/native.hpp"
#include "vm/calls/stub_builder.hpp"
#include "vm/interop/interop.hpp"
#include "vm/interop/native_libraries.hpp"
#include "vm/interop/native_text.hpp"
#include "vm/interop/outgoing_call.hpp"
#include "vm/service.hpp"
#include "vm/tiering/method_state.hpp"

namespace kiln::vm {

namespace marshal {
namespace {

using Kind = Conversion::Kind;

bool holds_safe_handle(const Conversion& conversion) {
    // An instance may be of a derived class, which has more fields.
    if (conversion.kind == Kind::safe_handle || conversion.kind == Kind::object) return true;
    if (conversion.kind == Kind::inline_object) return holds_safe_handle(*conversion.element);
    return conversion.kind == Kind::fields && std::ranges::any_of(conversion.fields, [](const FieldConversion& field) {
               return holds_safe_handle(*field.conversion);
           });
}

bool may_lease(const CallPlan& plan) {
    return std::ranges::any_of(plan.parameters, [](const Parameter& parameter) {
        return !is_pinned(parameter) && holds_safe_handle(*parameter.conversion);
    });
}

Target make_target(const CallPlan& plan) {
    bool converts = !plan.result.is_direct() || !std::ranges::all_of(plan.parameters, &Parameter::is_direct);
    return {&plan, ffi::generate_caller(plan.native_signature()), converts};
}

}  // namespace

class Targets {
public:
    /// Returns the cached target for `key` and `variant`, calling `make()` if there is none. It lives as long as
    /// `owner`, whose memory holds the key.
    template <class Make>
    const Target* get(types::Owner& owner, const void* key, bool variant, Make make) {
        std::unique_lock lock(mutex_);
        if (auto found = targets_[variant].find(key); found != targets_[variant].end()) return &found->second;
        lock.unlock();
        Target made = make();
        lock.lock();
        owner.on_free([this, key, variant] {
            const std::lock_guard guard(mutex_);
            targets_[variant].erase(key);
        });
        return &targets_[variant].try_emplace(key, std::move(made)).first->second;
    }

private:
    std::mutex mutex_;
    std::unordered_map<const void*, Target> targets_[2];
};

namespace {

using enum cil::Op;

/// Writes the body of a P/Invoke import, of a delegate that wraps a C function, or of a `Target::leasing_stub`.
class StubWriter {
public:
    /// With a null `function`, the stub gets the function from its delegate (`this`), or from its last argument.
    StubWriter(StubBuilder& il, const CallPlan& plan, const void* function)
        : il_(il), plan_(plan), function_(function), word_(il.loader().known(Known::native_int)) {}

    void write() {
        const auto is_simple = [](const Parameter& each) { return needs_only_cil(each) || is_narrow_text(each); };
        if (!plan_.sets_last_error && !plan_.returns_status && is_scalar_or_copy(plan_.result) &&
            std::ranges::all_of(plan_.parameters, is_simple)) {
            if (std::ranges::none_of(plan_.parameters, is_narrow_text)) return write_direct_call({});
            const cil::Label unusual_text = il_.new_label();
            write_direct_call(write_short_texts(unusual_text));
            il_.bind(unusual_text);
        }
        write_converting_call();
    }

private:
    static bool is_scalar_or_copy(const Parameter& value) {
        return value.is_direct() || (value.conversion->kind == Kind::boolean && !value.is_byref);
    }

    /// Also pins an in-and-out array of blittable structs. In a call that cannot throw, that is equivalent to copying
    /// it both ways.
    static bool is_pinned_here(const Parameter& parameter) {
        const Conversion& conversion = *parameter.conversion;
        return is_pinned(parameter) || (conversion.kind == Kind::array && conversion.element->is_copy() &&
                                        !parameter.is_byref && parameter.is_in && parameter.is_out);
    }

    static bool needs_only_cil(const Parameter& parameter) {
        Type* type = parameter.conversion->type;
        return is_scalar_or_copy(parameter) || (is_pinned_here(parameter) && (!type->is_array() || type->is_vector()));
    }

    static bool is_narrow_text(const Parameter& parameter) {
        const Conversion& conversion = *parameter.conversion;
        return conversion.kind == Kind::text && !parameter.is_byref && parameter.is_in && !parameter.is_out &&
               (conversion.format == TextFormat::ansi || conversion.format == TextFormat::utf8);
    }

    /// Copies each narrow string to the stack, or branches if that takes more than `copy_short_ascii` does. Returns the
    /// locals that point to the copies, by parameter.
    std::vector<uint32_t> write_short_texts(cil::Label otherwise) {
        static const Native copy = leaf({}, {}, copy_short_ascii);
        Type* const parameters[] = {il_.loader().known(Known::string), word_};
        std::vector<uint32_t> copies(plan_.parameters.size());
        for (size_t n = 0; n < copies.size(); ++n) {
            if (!is_narrow_text(plan_.parameters[n])) continue;
            copies[n] = il_.add_local(word_);
            il_.emit(ldc_i4, short_ascii_size).emit(conv_u).emit(localloc).emit(stloc, copies[n]);
            il_.emit(ldarg, argument(n)).emit(ldloc, copies[n]);
            il_.call_native(copy, {il_.loader().known(Known::i32), parameters}).emit(brfalse, otherwise);
        }
        return copies;
    }

    bool is_delegate() const { return il_.method->signature().has_this; }
    int64_t argument(size_t n) const { return static_cast<int64_t>(n) + (is_delegate() ? 1 : 0); }

    void load_function() {
        if (function_ != nullptr) {
            il_.load_pointer(function_);
        } else if (is_delegate()) {
            il_.emit(ldarg_0);
            il_.emit(ldfld, resolve(il_.loader(), CoreField::delegate_auxiliary_method));
        } else {
            il_.emit(ldarg, argument(plan_.parameters.size()));
        }
    }

    Type* native_scalar(const Parameter& value) const {
        const Conversion& conversion = *value.conversion;
        if (conversion.kind == Kind::boolean) return il_.loader().known(conversion.size == 1 ? Known::u8 : Known::i32);
        if (!conversion.is_copy() || value.is_byref) return word_;
        if (conversion.type->is(Known::boolean)) return il_.loader().known(Known::u8);
        return conversion.type->is(Known::char_) ? il_.loader().known(Known::u16) : conversion.type;
    }

    void normalize_truth(const Parameter& value) {
        if (value.conversion->kind == Kind::boolean) il_.emit(ldc_i4_0).emit(cgt_un);
    }

    /// Replaces the byref or object on the stack with the address that native code is to see.
    void pin(const Parameter& parameter, Type* type) {
        uint32_t pinned = il_.add_local(type, true);
        il_.emit(stloc, pinned).emit(ldloc, pinned).emit(conv_i);
        if (parameter.is_byref) return;
        Kind kind = parameter.conversion->kind;
        uint32_t offset = kind == Kind::text    ? String::chars_offset
                          : kind == Kind::array ? Array::elements_offset
                                                : Object::data_offset;
        il_.emit(ldloc, pinned).emit(ldnull).emit(cgt_un).emit(ldc_i4, offset).emit(mul).emit(add);  // null stays null
    }

    void write_direct_call(const std::vector<uint32_t>& texts) {
        std::vector<Type*> parameters;
        for (size_t n = 0; n < plan_.parameters.size(); ++n) {
            const Parameter& parameter = plan_.parameters[n];
            is_narrow_text(parameter) ? il_.emit(ldloc, texts[n]) : il_.emit(ldarg, argument(n));
            if (parameter.is_byref || is_pinned_here(parameter)) pin(parameter, il_.method->signature().parameters[n]);
            normalize_truth(parameter);
            parameters.push_back(native_scalar(parameter));
        }
        load_function();
        bool stays_running = function_ != nullptr && il_.method->has_attribute("System.Runtime.InteropServices",
                                                                               "SuppressGCTransitionAttribute");
        il_.emit(calli, types::Signature{.result = native_scalar(plan_.result),
                                         .parameters = parameters,
                                         .convention = types::Convention::c,
                                         .suppress_gc_transition = stays_running});
        normalize_truth(plan_.result);
        il_.emit(ret);
    }

    /// Emits an array of the arguments' addresses, and returns the local that points to it.
    uint32_t write_argument_addresses() {
        uint32_t addresses = il_.add_local(word_);
        il_.emit(ldc_i4, static_cast<int64_t>((plan_.parameters.size() + 1) * sizeof(void*)))
            .emit(conv_u)
            .emit(localloc);
        il_.emit(stloc, addresses);
        for (size_t n = 0; n < plan_.parameters.size(); ++n) {
            il_.emit(ldloc, addresses).emit(ldc_i4, static_cast<int64_t>(n * sizeof(void*))).emit(add);
            il_.emit(ldarga, argument(n)).emit(conv_u).emit(stind_i);
        }
        return addresses;
    }

    void write_converting_call() {
        static const Native convert = native<call_converting>({}, {});
        Runtime& runtime = il_.thread.runtime;
        Type* result_type = il_.method->signature().result;
        uint32_t result = il_.add_local(result_type->is_void() ? word_ : result_type);
        uint32_t leases = il_.add_local(il_.loader().known(Known::object));
        uint32_t addresses = write_argument_addresses();

        cil::Label guarded = il_.here();
        il_.load_pointer(runtime.call_targets().get(il_.loader().owners().at(&plan_), &plan_, false,
                                                    [&] { return make_target(plan_); }));
        load_function();
        il_.emit(ldloc, addresses).emit(ldloca, result).emit(conv_u).emit(ldloca, leases).emit(conv_u);
        Type* const words[] = {word_, word_, word_, word_, word_};
        il_.call_native(convert, {il_.loader().known(Known::void_), words});
        if (may_lease(plan_)) {
            cil::Label done = il_.new_label();
            il_.emit(leave, done);
            cil::Label handler = il_.here();
            il_.emit(ldloca, leases);
            il_.emit(cil::Op::call, corelib_method(runtime, CoreMethod::stub_helpers_destroy_cleanup_list));
            il_.emit(endfinally).bind(done);
            il_.add_clause({metadata::ClauseKind::finally, guarded, handler, handler, done});
        }
        if (!result_type->is_void()) il_.emit(ldloc, result);
        il_.emit(ret);
    }

    StubBuilder& il_;
    const CallPlan& plan_;
    const void* function_;
    Type* word_;
};

void generate_leasing_stub(StubBuilder& il) {
    StubWriter(il, *static_cast<const CallPlan*>(stub_target(il.method)), nullptr).write();
}

Target make_indirect_target(Runtime& runtime, const types::Signature& signature) {
    Target target = make_target(plan_indirect(signature));
    if (!may_lease(*target.plan)) return target;
    Type* word = runtime.loader().known(Known::native_int);
    std::vector<Type*> parameters(target.plan->parameters.size() + 1, word);
    std::copy_backward(signature.parameters.begin(), signature.parameters.end(), parameters.end() - 1);
    target.leasing_stub =
        make_stub(runtime, runtime.loader().known(Known::object), "CallIndirect", {signature.result, parameters},
                  generate_leasing_stub, const_cast<CallPlan*>(target.plan));
    return target;
}

/// Kept out of `call_with_structs`, so that a call without conversions does not pay for this frame.
[[gnu::noinline]] void call_indirect(Thread& thread, const Target& target, void* function, void* result,
                                     void* const* arguments) {
    if (target.leasing_stub == nullptr) return call_converting(thread, &target, function, arguments, result, nullptr);
    const size_t count = target.plan->parameters.size();
    auto** all = static_cast<void**>(__builtin_alloca((count + 1) * sizeof(void*)));
    *std::copy_n(arguments, count, all) = static_cast<void*>(&function);
    invoke(thread, target.leasing_stub, all, result);
}

}  // namespace
}  // namespace marshal

void generate_pinvoke(StubBuilder& il) {
    const marshal::CallPlan* plan = nullptr;
    try {
        plan = &marshal::plan_import(il.method);
    } catch (const marshal::Unmarshallable& error) {
        fail<marshal::Unmarshallable>("Cannot call {}: {}.", types::full_name(il.method), error.what());
    }
    marshal::StubWriter(il, *plan, resolve_import(il.thread, il.method)).write();
}

void generate_foreign_invoke(StubBuilder& il) {
    marshal::StubWriter(il, marshal::plan_delegate(il.method->owner()), nullptr).write();
}

const void* native_caller(Runtime& runtime, const types::Signature& signature, Method* caller) {
    // A generated stub has converted its values already.
    bool converts = (caller->has_body() || is_dynamic(caller)) && !marshal::marshalling_is_off(*caller->assembly());
    return runtime.call_targets().get(owner_of(signature), &signature, converts, [&] {
        return converts ? marshal::make_indirect_target(runtime, signature)
                        : marshal::make_target(marshal::plan_unconverted(signature));
    });
}

void call_with_structs(Thread& thread, const void* caller, void* function, void* result, void* const* arguments) {
    const auto* target = static_cast<const marshal::Target*>(caller);
    if (target->converts) return marshal::call_indirect(thread, *target, function, result, arguments);
    Blocking blocking(thread);
    target->caller()(function, result, arguments);
}

template class Service<marshal::Targets>;

}  // namespace kiln::vm
