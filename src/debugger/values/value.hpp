#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "gc/handles.hpp"
#include "vm/threads/thread.hpp"

namespace kiln::debugger {

using types::Known;
using vm::Field;
using vm::Method;
using vm::Object;
using vm::Thread;
using vm::Type;

/// A managed value and where it is: in a stopped frame, a static, or a `Workspace`'s pinned object or memory.
struct Value {
    template <class T>
    T as() const {
        T result;
        std::memcpy(&result, address, sizeof(T[1]));
        return result;
    }
    /// For a reference.
    Object* object() const { return type != nullptr ? as<Object*>() : nullptr; }
    bool is_null() const { return type == nullptr || (type->is_reference() && object() == nullptr); }
    bool is(Known known) const { return type != nullptr && type->is(known); }

    Type* type = nullptr;  ///< Null for `null`.
    std::byte* address = nullptr;
    bool is_variable = false;  ///< It may be assigned.
    bool is_literal = false;
};

/// Makes values, and keeps their objects alive and in place. It belongs to one thread, which is inside the runtime.
/// Every failure, in the program's code too, is thrown as an `Error` that is fit to show.
class Workspace {
public:
    Workspace(Thread& owner, uint64_t timeout_nanoseconds);
    Workspace(const Workspace&) = delete;
    Workspace& operator=(const Workspace&) = delete;
    ~Workspace();

    /// Whether the calling thread has one, so that the code that it runs is the debugger's and must not stop.
    static bool is_in_use();

    Type* known(Known which) const { return thread.runtime.loader().known(which); }

    /// A zeroed temporary.
    Value make(Type* type);
    Value copy(Type* type, const void* from);
    template <class T>
    Value make(Known type, T value) {
        return copy(known(type), &value);
    }
    Value make_string(std::string_view text);
    /// From a row of the Constant table.
    Value constant(const metadata::Image& image, metadata::Token row);
    /// As `actual` would give it.
    Value hold(Object* object);

    /// What a variable holds now. It follows a `ref`, gives an object its own class, and opens a box or a `Nullable`.
    Value actual(const Value& value);
    /// The variable that a `ref` refers to; any other value as it is.
    static Value target(const Value& value);

    /// `owner` is an `actual` value. A static field's class is not initialised.
    Value field(const Value& owner, Field* field);
    Value field(const Value& owner, std::string_view name);
    /// An element of an array or a span, counting through all dimensions.
    Value element(const Value& owner, size_t index);

    /// `from` has the variable's type.
    void store(const Value& variable, const Value& from);

    /// Calls under the timeout, virtually if it can be. `self` is `actual`, and each argument has its parameter's type.
    Value call(Method* method, const Value& self = {}, std::span<const Value> arguments = {});
    /// Runs an action that may run managed code, under the timeout.
    void limited(const std::function<void()>& action);

    Thread& thread;
    /// While this is set, `call` refuses a method that may change anything.
    bool is_only_looking = false;

private:
    Object** pin(Object* object);
    Value added_field(Object* owner, Field* field);

    const uint64_t timeout_;
    const int32_t last_pinvoke_error_;
    std::unordered_map<Object*, gc::Handle> pins_;
    std::vector<std::unique_ptr<std::byte[]>> memory_;
};

/// Sets `Workspace::is_only_looking` for a scope.
class OnlyLooking {
public:
    explicit OnlyLooking(Workspace& workspace, bool is_only_looking = true)
        : flag_(workspace.is_only_looking), outer_(flag_) {
        flag_ = is_only_looking;
    }
    OnlyLooking(const OnlyLooking&) = delete;
    OnlyLooking& operator=(const OnlyLooking&) = delete;
    ~OnlyLooking() { flag_ = outer_; }

private:
    bool& flag_;
    const bool outer_;
};

inline bool is_span(const Type* type) { return type->is(Known::span) || type->is(Known::read_only_span); }

/// The number of elements of an array or a span.
size_t length_of(const Value& value);

/// Runs `action`. Returns the message of what it throws, or an empty one.
std::string failure_of(Thread& thread, const std::function<void()>& action);

}  // namespace kiln::debugger
