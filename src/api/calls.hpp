#pragma once

#include "api/runtime_state.hpp"

namespace kiln::api {
struct BoundType;
class InstanceTable;
}  // namespace kiln::api

namespace kiln::detail {

/// A method that has been checked against a C++ signature.
struct Binding {
    /// Chooses among `overloads`. `target` is empty for a static method. `native` must outlive the binding.
    Binding(vm::Thread& thread, const std::vector<vm::Method*>& overloads, const FunctionType& native,
            Object target = {});

    /// The `this` argument, or null. Valid only inside the runtime.
    void* self() const {
        return target_slot != nullptr ? static_cast<std::byte*>(*target_slot) + self_offset : nullptr;
    }

    /// A value whose C++ form is not its managed one, and where the latter lies in the call's frame.
    struct Conversion {
        const ValueType* native;
        vm::Type* managed;
        uint32_t index;
        uint32_t offset;
        const api::BoundType* bound;  ///< Only for a pointer or reference to a bound class.
        uint32_t word;                ///< Its place among the integer arguments.
    };

    std::shared_ptr<RuntimeState> state;
    const FunctionType& type;
    vm::Method* method;
    Object target;
    gc::Handle target_slot = nullptr;
    uint32_t self_offset = 0;
    /// The runtime's identity, which enables the direct call path. It matches no runtime if a value needs converting,
    /// or `this` leaves no register for the last argument.
    uint64_t direct_identity = UINT64_MAX;

    /// The same, for a method whose only conversions are of pointers to bound classes.
    uint64_t instances_identity = UINT64_MAX;
    uint64_t runtime_identity;

    const api::InstanceTable* instances = nullptr;
    vm::Method* caller;  ///< See `vm::quick_caller`.
    std::vector<Conversion> converted_arguments;
    Conversion converted_result = {};  ///< Without `native` if the method writes its result in place.
    uint32_t frame_size = 0;
};

}  // namespace kiln::detail

namespace kiln::api {

/// Converts the arguments, calls the method and converts its result. `self` stands in for a missing target.
void call_bound(vm::Thread& thread, const detail::Binding& binding, const void* const* arguments, void* result,
                void* self = nullptr);

}  // namespace kiln::api
