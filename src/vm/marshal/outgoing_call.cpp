#include "vm/marshal/outgoing_call.hpp"

#include <cerrno>
#include <utility>

#include "vm/invoke.hpp"
#include "vm/marshal/converter.hpp"
#include "vm/objects.hpp"
#include "vm/thread.hpp"

namespace kiln::vm::marshal {
namespace {

using Kind = Conversion::Kind;

bool is_handle(const Conversion& conversion) {
    return conversion.kind == Kind::safe_handle || conversion.kind == Kind::critical_handle;
}

void* pinned_address(const Conversion& conversion, Object* object) {
    if (conversion.kind == Kind::text) return static_cast<String*>(object)->chars();
    return conversion.kind == Kind::array ? elements_of(static_cast<Array*>(object)) : object->data();
}

/// What one value needs until the call is over. It is on the stack, where the collector looks.
struct Slot {
    void* address;     // what a `by_address` parameter passes
    Object* handle;    // for a handle that comes back
    size_t length;     // of an array
    bool is_borrowed;  // the native value owns nothing
};

class OutgoingCall {
public:
    /// `slots` has one more for the result; it and `scratch` start as zeros.
    OutgoingCall(Thread& thread, const CallPlan& plan, Object** leases, Slot* slots, std::byte* scratch)
        : thread_(thread), plan_(plan), converter_(thread, leases), slots_(slots), scratch_(scratch) {}

    ~OutgoingCall() {
        for (size_t n = 0; n < plan_.parameters.size(); ++n) release(plan_.parameters[n], slots_[n]);
        release(plan_.result, result_slot());
    }

    void run(ffi::CallerEntry caller, void* function, void* const* arguments, void* result) {
        size_t count = plan_.parameters.size();
        auto** natives = static_cast<void**>(__builtin_alloca((count + 1) * sizeof(void*)));
        for (size_t n = 0; n < count; ++n) natives[n] = pass(plan_.parameters[n], arguments[n], slots_[n]);
        if (is_handle(*plan_.result.conversion))
            result_slot().handle = converter_.new_handle(plan_.result.conversion->type);
        void* native_result = native(plan_.result);
        natives[count] = static_cast<void*>(&native_result);

        int32_t status = 0;
        {
            Blocking blocking(thread_);
            if (plan_.sets_last_error) errno = 0;
            caller(function, plan_.returns_status ? &status : native_result, natives);
            if (plan_.sets_last_error) thread_.last_pinvoke_error = errno;
        }
        if (status < 0) {
            call(thread_,
                 corelib_method(thread_.runtime, "System.Runtime.InteropServices.Marshal", "ThrowExceptionForHR", 1),
                 status);
        }
        receive(plan_.result, result, result_slot());
        for (size_t n = 0; n < count; ++n) copy_back(plan_.parameters[n], arguments[n], slots_[n], arguments);
    }

private:
    std::byte* native(const Parameter& parameter) const { return scratch_ + parameter.offset; }
    Slot& result_slot() const { return slots_[plan_.parameters.size()]; }

    /// Gives the address of the native argument.
    void* pass(const Parameter& parameter, void* argument, Slot& slot) {
        if (parameter.is_direct()) return argument;
        if (!parameter.by_address) {
            pass_value(parameter, argument, slot);
            return native(parameter);
        }
        const Conversion& conversion = *parameter.conversion;
        void* managed = parameter.is_byref ? load_unaligned<void*>(argument) : argument;
        if (managed == nullptr) raise(thread_, "System.NullReferenceException");
        if (parameter.is_out && is_handle(conversion)) slot.handle = converter_.new_handle(conversion.type);
        if (parameter.is_in) {
            if (conversion.kind == Kind::array) slot.length = length_of(load_unaligned<Object*>(managed));
            converter_.to_native(conversion, managed, native(parameter));
        }
        slot.address = native(parameter);
        return static_cast<void*>(&slot.address);
    }

    static size_t length_of(Object* array) { return array != nullptr ? static_cast<Array*>(array)->length : 0; }

    void pass_value(const Parameter& parameter, const void* argument, Slot& slot) {
        const Conversion& conversion = *parameter.conversion;
        if (conversion.kind != Kind::text && !conversion.has_contents()) {
            return converter_.to_native(conversion, argument, native(parameter));
        }
        auto* object = load_unaligned<Object*>(argument);
        if (object == nullptr) return;
        if (void* borrowed =
                is_pinned(parameter) ? pinned_address(conversion, object) : short_text(conversion, object)) {
            slot.is_borrowed = true;
            return store_unaligned(native(parameter), borrowed);
        }
        if (conversion.kind == Kind::array) slot.length = length_of(object);
        if (parameter.is_in) return converter_.to_native(conversion, argument, native(parameter));
        store_unaligned(native(parameter), converter_.allocate_for(conversion, object));
    }

    /// Converts a string without allocating, if there is room.
    void* short_text(const Conversion& conversion, Object* object) {
        if (conversion.kind != Kind::text) return nullptr;
        std::u16string_view text = static_cast<String*>(object)->view();
        size_t size = max_utf8_size(text.size());
        if (size > sizeof text_ - text_used_) return nullptr;
        write_utf8(text, text_ + text_used_, size);
        return text_ + std::exchange(text_used_, text_used_ + size);
    }

    void receive(const Parameter& parameter, void* managed, Slot& slot) {
        const Conversion& conversion = *parameter.conversion;
        if (!is_handle(conversion)) return converter_.to_managed(conversion, native(parameter), managed, slot.length);
        void* value = load_unaligned<void*>(native(parameter));
        bool is_unchanged = parameter.is_byref && parameter.is_in &&
                            handle_value(conversion, load_unaligned<Object*>(managed)) == value;
        if (is_unchanged) return;
        handle_value(conversion, slot.handle) = value;
        store_reference(thread_, managed, slot.handle);
    }

    void copy_back(const Parameter& parameter, const void* argument, Slot& slot, void* const* arguments) {
        if (!parameter.is_out || parameter.is_direct() || slot.is_borrowed) return;
        const Conversion& conversion = *parameter.conversion;
        if (parameter.is_byref) {
            slot.length = plan_.array_length(conversion, arguments);
            receive(parameter, load_unaligned<void*>(argument), slot);
        } else if (auto* object = load_unaligned<Object*>(argument)) {
            converter_.contents_to_managed(conversion, load_unaligned<void*>(native(parameter)), object);
        }
    }

    void release(const Parameter& parameter, const Slot& slot) const {
        if (!parameter.is_direct() && !slot.is_borrowed)
            Converter::release(*parameter.conversion, native(parameter), slot.length);
    }

    Thread& thread_;
    const CallPlan& plan_;
    Converter converter_;
    Slot* slots_;
    std::byte* scratch_;
    size_t text_used_ = 0;
    char text_[512];
};

}  // namespace

bool is_pinned(const Parameter& parameter) {
    const Conversion& conversion = *parameter.conversion;
    if (parameter.by_address) return false;
    if (conversion.kind == Kind::text) return conversion.is_wide;
    return (conversion.kind == Kind::array || conversion.kind == Kind::object) && conversion.element->is_copy();
}

void call_converting(Thread& thread, const Target* target, void* function, void* const* arguments, void* result,
                     Object** leases) {
    const CallPlan& plan = *target->plan;
    size_t slots_size = (plan.parameters.size() + 1) * sizeof(Slot);
    auto* memory = static_cast<std::byte*>(__builtin_alloca(slots_size + plan.scratch_size));
    std::memset(memory, 0, slots_size + plan.scratch_size);
    OutgoingCall(thread, plan, leases, reinterpret_cast<Slot*>(memory), memory + slots_size)
        .run(target->caller(), function, arguments, result);
}

}  // namespace kiln::vm::marshal
