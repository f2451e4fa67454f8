#include "vm/interop/outgoing_call.hpp"

#include <utility>

#include "os/last_error.hpp"
#include "vm/calls/invoke.hpp"
#include "vm/interop/converter.hpp"
#include "vm/interop/custom_marshalers.hpp"
#include "vm/interop/native_text.hpp"
#include "vm/objects/objects.hpp"
#include "vm/threads/thread.hpp"

namespace kiln::vm::marshal {
namespace {

using Kind = Conversion::Kind;

void* pinned_address(const Conversion& conversion, Object* object) {
    if (conversion.kind == Kind::text) return static_cast<String*>(object)->chars();
    return conversion.kind == Kind::array ? elements_of(static_cast<Array*>(object)) : object->data();
}

/// The state of one argument or result during the call. It is on the stack, so the collector sees it.
struct Slot {
    const Conversion* owner;  // the conversion that frees the native value; null if there is nothing to free
    void* address;            // what a byref passes
    size_t length;            // of an array
    Object* handle;           // for a handle that comes back
};

class OutgoingCall {
public:
    /// `slots` has one more for the result; it and `scratch` start as zeros.
    OutgoingCall(Thread& thread, const CallPlan& plan, void* const* arguments, Object** leases, Slot* slots,
                 std::byte* scratch)
        : thread_(thread),
          plan_(plan),
          arguments_(arguments),
          converter_(thread, leases),
          slots_(slots),
          scratch_(scratch) {}

    /// Returned handles are stored in their objects here, so that none leaks when a conversion throws.
    ~OutgoingCall() {
        for (size_t n = 0; n < plan_.parameters.size(); ++n) {
            if (slots_[n].handle != nullptr) give_back_handle(n);
            release(plan_.parameters[n], slots_[n]);
        }
        release(plan_.result, result_slot());
    }

    void run(ffi::CallerEntry caller, void* function, void* result) {
        size_t count = plan_.parameters.size();
        auto** natives = static_cast<void**>(__builtin_alloca((count + 1) * sizeof(void*)));
        for (size_t n = 0; n < count; ++n) natives[n] = pass(plan_.parameters[n], arguments_[n], slots_[n]);
        const Conversion& returned = *plan_.result.conversion;
        if (returned.is_handle()) prepare_handle(plan_.result, result_slot());
        void* native_result = native(plan_.result);
        natives[count] = static_cast<void*>(&native_result);

        int32_t status = 0;
        {
            Blocking blocking(thread_);
            if (plan_.sets_last_error) set_last_system_error(0);
            caller(function, plan_.returns_status ? &status : native_result, natives);
            if (plan_.sets_last_error) thread_.last_pinvoke_error = last_system_error();
        }
        if (!returned.is_copy()) result_slot().owner = &returned;
        if (returned.is_handle()) store_handle(plan_.result, result_slot(), result);
        if (status < 0) {
            call(thread_,
                 corelib_method(thread_.runtime, "System.Runtime.InteropServices.Marshal", "ThrowExceptionForHR", 1),
                 status);
        }
        if (plan_.copies_back) adopt_replacements();
        if (returned.is_copy()) {
            if (returned.size != 0) std::memcpy(result, native_result, returned.size);
        } else if (!returned.is_handle()) {
            std::memset(result, 0, returned.type->size());  // the conversion reads a struct's existing handles
            converter_.to_managed(returned, native_result, result);
        }
        for (size_t n = 0; plan_.copies_back && n < count; ++n) {
            if (plan_.parameters[n].is_out) copy_back(plan_.parameters[n], arguments_[n], slots_[n]);
        }
    }

    /// `run`, for a plan with custom marshalers. Their clean-up is managed code, which the destructor cannot call.
    void run_with_custom(ffi::CallerEntry caller, void* function, void* result) {
        for_each_custom([&](const Parameter& value) { prepare_custom(thread_, *value.conversion); });
        Object* failure = nullptr;
        try {
            run(caller, function, result);
        } catch (const PendingException&) {
            if (pending_abort(thread_) != Abort::none) throw;
            failure = take_pending(thread_);
        }
        for_each_custom([&](const Parameter& value) {
            clean_up_native(thread_, *value.conversion, load_unaligned<void*>(native(value)));
        });
        if (failure == nullptr) return;
        thread_.trace_mode = TraceMode::rethrow;
        raise(thread_, failure);
    }

private:
    template <class Visit>
    void for_each_custom(const Visit& visit) const {
        for (const Parameter& parameter : plan_.parameters) {
            if (parameter.is_custom()) visit(parameter);
        }
        if (plan_.result.is_custom()) visit(plan_.result);
    }

    std::byte* native(const Parameter& parameter) const { return scratch_ + parameter.offset; }
    Slot& result_slot() const { return slots_[plan_.parameters.size()]; }

    /// Gives the address of the native argument.
    void* pass(const Parameter& parameter, void* argument, Slot& slot) {
        if (parameter.is_direct()) return argument;
        if (!parameter.is_byref) {
            pass_value(parameter, argument, slot);
            return native(parameter);
        }
        const Conversion& conversion = *parameter.conversion;
        const void* managed = load_unaligned<void*>(argument);
        if (managed == nullptr) raise(thread_, "System.NullReferenceException");
        if (conversion.kind == Kind::address) {
            managed = std::memcpy(native(parameter) + conversion.size, managed, conversion.type->size());
        }
        slot.owner = &conversion;
        if (parameter.is_in) {
            take_ownership(conversion, managed, slot);
            converter_.to_native(*slot.owner, managed, native(parameter));
        }
        if (parameter.is_out && conversion.is_handle()) prepare_handle(parameter, slot);
        slot.address = native(parameter);
        return static_cast<void*>(&slot.address);
    }

    static void take_ownership(const Conversion& conversion, const void* managed, Slot& slot) {
        slot.owner = &conversion_for(conversion, managed);
        slot.length = array_length_at(conversion, managed);
    }

    void pass_value(const Parameter& parameter, const void* argument, Slot& slot) {
        const Conversion& conversion = *parameter.conversion;
        if (conversion.kind == Kind::text || conversion.has_contents()) {
            auto* object = load_unaligned<Object*>(argument);
            if (object == nullptr) return;
            void* lent = is_pinned(parameter) ? pinned_address(conversion, object) : short_text(conversion, object);
            if (lent != nullptr) return store_unaligned(native(parameter), lent);
        }
        take_ownership(conversion, argument, slot);
        if (parameter.is_in) return converter_.to_native(*slot.owner, argument, native(parameter));
        if (parameter.is_custom()) return;
        store_unaligned(native(parameter), converter_.allocate_for(*slot.owner, load_unaligned<Object*>(argument)));
    }

    /// Converts a string without allocating, if there is room.
    void* short_text(const Conversion& conversion, Object* object) {
        if (conversion.kind != Kind::text ||
            (conversion.format != TextFormat::ansi && conversion.format != TextFormat::utf8))
            return nullptr;
        std::u16string_view text = static_cast<String*>(object)->view();
        size_t size = max_narrow_size(text.size());
        if (size > sizeof text_ - text_used_) return nullptr;
        write_narrow(text, text_ + text_used_, conversion.format);
        return text_ + std::exchange(text_used_, text_used_ + size);
    }

    /// Allocates the object for a returned handle. Unless one is passed in, native code sees the constructor's invalid
    /// value.
    void prepare_handle(const Parameter& value, Slot& slot) {
        slot.handle = converter_.new_handle(value.conversion->type);
        if (value.is_byref && value.is_in) return;
        store_unaligned(native(value), handle_value(*value.conversion, slot.handle));
    }

    void store_handle(const Parameter& value, const Slot& slot, void* managed) const {
        handle_value(*value.conversion, slot.handle) = load_unaligned<void*>(native(value));
        store_reference(thread_, managed, slot.handle);
    }

    void give_back_handle(size_t n) const {
        const Parameter& parameter = plan_.parameters[n];
        void* variable = load_unaligned<void*>(arguments_[n]);
        auto* given = parameter.is_in ? load_unaligned<Object*>(variable) : nullptr;
        if (given != nullptr && handle_value(*parameter.conversion, given) == load_unaligned<void*>(native(parameter)))
            return;
        store_handle(parameter, slots_[n], variable);
    }

    /// Native code may have replaced a by-reference array or instance, so treat it from here on as the signature
    /// declares it.
    void adopt_replacements() {
        bool overflows = false;
        for (size_t n = 0; n < plan_.parameters.size(); ++n) {
            const Parameter& parameter = plan_.parameters[n];
            if (!parameter.is_byref || !parameter.is_out || !parameter.conversion->has_contents()) continue;
            std::optional<size_t> length = plan_.array_length(*parameter.conversion, arguments_);
            overflows |= !length;
            slots_[n].owner = parameter.conversion;
            slots_[n].length = length.value_or(0);
        }
        if (overflows) raise(thread_, "System.OverflowException");
    }

    void copy_back(const Parameter& parameter, const void* argument, const Slot& slot) {
        if (slot.owner == nullptr || slot.handle != nullptr) return;
        if (!parameter.is_byref && parameter.is_custom()) {  // the marshaler may update the object that it was given
            custom_to_managed(thread_, *slot.owner, load_unaligned<void*>(native(parameter)));
            return;
        }
        if (!parameter.is_byref) {
            return converter_.contents_to_managed(*slot.owner, load_unaligned<void*>(native(parameter)),
                                                  load_unaligned<Object*>(argument));
        }
        void* variable = load_unaligned<void*>(argument);
        if (slot.owner->kind == Kind::text_buffer && parameter.is_in &&
            load_unaligned<void*>(native(parameter)) == nullptr) {
            return;  // .NET keeps the builder
        }
        if (parameter.is_custom() && parameter.is_in)
            clean_up_managed(thread_, *slot.owner, load_unaligned<Object*>(variable));
        if (slot.owner->kind == Kind::fields) return copy_back_struct(parameter, variable);
        converter_.to_managed(*slot.owner, native(parameter), variable, slot.length);
    }

    /// The variable changes only if every field converts.
    void copy_back_struct(const Parameter& parameter, void* variable) {
        Type* type = parameter.conversion->type;
        void* value = __builtin_alloca(type->size());
        parameter.is_in ? std::memcpy(value, variable, type->size()) : std::memset(value, 0, type->size());
        converter_.to_managed(*parameter.conversion, native(parameter), value);
        copy_value(thread_, type, variable, value);
    }

    void release(const Parameter& parameter, const Slot& slot) const {
        if (slot.owner != nullptr) Converter::release(*slot.owner, native(parameter), slot.length);
    }

    Thread& thread_;
    const CallPlan& plan_;
    void* const* arguments_;
    Converter converter_;
    Slot* slots_;
    std::byte* scratch_;
    size_t text_used_ = 0;
    char text_[512];
};

}  // namespace

bool is_pinned(const Parameter& parameter) {
    const Conversion& conversion = *parameter.conversion;
    if (parameter.is_byref) return false;
    if (conversion.kind == Kind::text) return conversion.format == TextFormat::utf16;
    if ((conversion.kind != Kind::array && conversion.kind != Kind::object) || !conversion.element->is_copy())
        return false;
    // .NET copies an array of structs, in the directions that are asked for.
    Type* element = conversion.element->type;
    return !element->is_struct() || element->is_corelib("System", "Decimal");
}

void call_converting(Thread& thread, const Target* target, void* function, void* const* arguments, void* result,
                     Object** leases) {
    const CallPlan& plan = *target->plan;
    size_t slots_size = (plan.parameters.size() + 1) * sizeof(Slot);
    auto* memory = static_cast<std::byte*>(__builtin_alloca(slots_size + plan.scratch_size));
    std::memset(memory, 0, slots_size + plan.scratch_size);
    OutgoingCall call(thread, plan, arguments, leases, reinterpret_cast<Slot*>(memory), memory + slots_size);
    if (plan.has_custom) return call.run_with_custom(target->caller(), function, result);
    call.run(target->caller(), function, result);
}

}  // namespace kiln::vm::marshal
