#pragma once

// The templates that describe a class and its members to the library. Not for direct use.

#include <kiln/detail/closures.hpp>

// An offset is measured in storage that holds no object.
#ifdef __GNUC__
#define KILN_NO_OBJECT __attribute__((no_sanitize("undefined")))
#else
#define KILN_NO_OBJECT
#endif

namespace kiln::detail {

template <class... Args>
struct Overload {
    template <class R>
    constexpr auto operator()(R (*function)(Args...)) const {
        return function;
    }
    template <class R, class C>
    constexpr auto operator()(R (C::*function)(Args...)) const {
        return function;
    }
    template <class R, class C, class... Tiebreak>
    constexpr auto operator()(R (C::*function)(Args...) const, Tiebreak...) const {
        return function;
    }
};

template <class... Args>
struct ConstOverload {
    template <class R, class C>
    constexpr auto operator()(R (C::*function)(Args...) const) const {
        return function;
    }
};

template <class Wanted, class... Args>
inline constexpr bool starts_with = false;
template <class Wanted, class... Rest>
inline constexpr bool starts_with<Wanted, Wanted, Rest...> = true;

/// An argument that is passed more than once, and so cannot be moved from.
template <class T>
std::conditional_t<is_ref<T>, T, const std::remove_reference_t<T>&> lend(std::remove_reference_t<T>& value) {
    return value;
}

// Functions

struct FunctionDeleter {
    void operator()(HostFunction* function) const { function->destroy(function); }
};
using FunctionOwner = std::unique_ptr<HostFunction, FunctionDeleter>;

template <class R, class... Args>
struct Shape {
    static constexpr bool is_known = true;
    static constexpr size_t arity = sizeof...(Args);
    using Result = R;
};
struct UnknownShape {
    static constexpr bool is_known = false;
};

template <class R, class... Args>
Shape<R, Args...> shape_from(std::type_identity<R(Args...)>);
template <class R, class C, class... Args>
Shape<R, C&, Args...> shape_from(R (C::*)(Args...));
template <class R, class C, class... Args>
Shape<R, C&, Args...> shape_from(R (C::*)(Args...) const);
template <class R, class C, class... Args>
Shape<R, C&, Args...> shape_from(R (C::*)(Args...) &);
template <class R, class C, class... Args>
Shape<R, C&, Args...> shape_from(R (C::*)(Args...) const&);

/// The signature of a callable. A member function takes its object first.
template <class F>
constexpr auto shape_of() {
    if constexpr (requires(F function) { shape_from(function); }) {
        return decltype(shape_from(std::declval<F>())){};
    } else if constexpr (requires(F function) { signature_of(function); }) {
        return decltype(shape_from(signature_of(std::declval<F>()))){};
    } else {
        return UnknownShape{};
    }
}
template <class F>
using ShapeOf = decltype(shape_of<F>());

template <class F>
constexpr bool check_callable() {
    static_assert(!std::is_member_object_pointer_v<F>, "this is a data member: bind it with field()");
    static_assert(std::is_member_object_pointer_v<F> || ShapeOf<F>::is_known,
                  "kiln needs a function with one signature: give a lambda's parameters types instead of auto");
    return ShapeOf<F>::is_known;
}

template <class F>
void check_not_empty(const F& function) {
    if constexpr (std::is_constructible_v<bool, F> && !std::is_empty_v<F>) {
        if (!function) throw Error("cannot bind a member to an empty function");
    }
}

template <bool drops_result, class F, class R, class... Args>
HostFunction* new_function(F function, Shape<R, Args...>) {
    check_not_empty(function);
    return new Closure<F, std::conditional_t<drops_result, void, R>, Args...>(std::move(function));
}

template <bool drops_result = false, class F>
HostFunction* function_of(F function) {
    static_assert(!std::is_member_function_pointer_v<F>, "a static member cannot be bound to a member function");
    if constexpr (!std::is_member_function_pointer_v<F> && check_callable<F>()) {
        return new_function<drops_result>(std::move(function), ShapeOf<F>());
    } else {
        return nullptr;
    }
}

template <class T, bool drops_result, class F, class R>
HostFunction* new_method(F, Shape<R>) {
    static_assert(sizeof(F) == 0, "a method takes its object as the first parameter; or use static_method");
    return nullptr;
}

template <class T, bool drops_result, class F, class R, class Self, class... Args>
HostFunction* new_method(F function, Shape<R, Self, Args...>) {
    constexpr bool takes_pointer = std::is_pointer_v<Self>;
    constexpr bool takes_object = std::is_convertible_v<T*, std::remove_pointer_t<std::remove_reference_t<Self>>*>;
    static_assert(takes_object || !std::is_member_function_pointer_v<F>, "this is a member of another class");
    static_assert(takes_object || std::is_member_function_pointer_v<F>,
                  "a method takes its object as the first parameter; or use static_method");
    if constexpr (takes_object) {
        check_not_empty(function);
        auto call = [function = std::move(function)](T& self, auto&&... arguments) mutable -> decltype(auto) {
            if constexpr (std::is_member_function_pointer_v<F>) {
                return (static_cast<Self>(self).*function)(std::forward<decltype(arguments)>(arguments)...);
            } else if constexpr (takes_pointer) {
                return function(std::addressof(self), std::forward<decltype(arguments)>(arguments)...);
            } else {
                return function(self, std::forward<decltype(arguments)>(arguments)...);
            }
        };
        return new Closure<decltype(call), std::conditional_t<drops_result, void, R>, T&, Args...>(std::move(call));
    } else {
        return nullptr;
    }
}

template <class T, bool drops_result = false, class F>
HostFunction* method_of(F function) {
    if constexpr (check_callable<F>()) {
        return new_method<T, drops_result>(std::move(function), ShapeOf<F>());
    } else {
        return nullptr;
    }
}

/// `objects` is 1 for an instance property.
template <class Getter, class Setter, size_t objects>
constexpr void check_accessors() {
    if constexpr (ShapeOf<Getter>::is_known) {
        static_assert(ShapeOf<Getter>::arity == objects && !std::is_void_v<typename ShapeOf<Getter>::Result>,
                      "a getter returns the value, and takes nothing but its object");
    }
    if constexpr (ShapeOf<Setter>::is_known) {
        static_assert(ShapeOf<Setter>::arity == objects + 1, "a setter takes the value, after its object");
    }
}

// Constructors

template <class T, class... Args>
concept Constructible = std::is_constructible_v<T, Args...> ||
    (std::is_aggregate_v<T>&& requires(Args&&... values) { T{std::forward<Args>(values)...}; });

template <class T, class... Args>
T make(Args&&... arguments) {
    if constexpr (std::is_constructible_v<T, Args...>) {
        return T(std::forward<Args>(arguments)...);
    } else {
        return T{std::forward<Args>(arguments)...};
    }
}

template <class T, bool is_struct, class... Args>
auto construct(Args... arguments) {
    if constexpr (is_struct) {
        return make<T>(std::forward<Args>(arguments)...);
    } else if constexpr (requires(T & object) { object.weak_from_this(); }) {
        return std::shared_ptr<T>(new T(make<T>(std::forward<Args>(arguments)...)));
    } else {
        return std::unique_ptr<T>(new T(make<T>(std::forward<Args>(arguments)...)));
    }
}

template <class T, bool is_struct, class F>
HostFunction* factory_of(F factory) {
    if constexpr (ShapeOf<F>::is_known) {
        using R = typename ShapeOf<F>::Result;
        static_assert(!is_struct || std::is_same_v<R, T>, "the factory of a struct must return it by value");
        static_assert(is_struct || std::is_same_v<R, T> || std::is_same_v<R, std::unique_ptr<T>> ||
                          std::is_same_v<R, std::shared_ptr<T>>,
                      "a factory must return its class by value, as a std::unique_ptr or as a std::shared_ptr");
    }
    return function_of(std::move(factory));
}

// Fields

/// The offset of the part that `find` gives.
template <class T, class Find>
ptrdiff_t offset_in(Find find) {
    struct Storage {
        alignas(T) unsigned char bytes[sizeof(T)];
    };
    const std::unique_ptr<Storage> storage(new Storage);
    const volatile void* part = find(reinterpret_cast<T*>(storage.get()));
    return static_cast<const volatile unsigned char*>(part) - storage->bytes;
}

template <class F>
inline constexpr bool is_view_of_script =
    std::is_same_v<F, const char*> || std::is_same_v<F, std::string_view> ||
    std::is_same_v<F, std::optional<std::string_view>> || MarshalOf<const F&>::type.kind == Kind::span ||
    MarshalOf<const F&>::type.kind == Kind::read_only_span;

/// Fills in the type and accessors of a field. `find` gives a reference to it, from the object if there is one.
template <class Field, bool is_read_only, class... Self, class Find>
void describe_field(MemberDescription& field, Find find) {
    using F = std::remove_cv_t<Field>;
    field.is_read_only = true;
    if constexpr (std::is_array_v<F>) {
        static_assert(sizeof(F) == 0, "an array cannot be a field: bind a property that returns a std::span");
    } else if constexpr (is_a<F, std::unique_ptr>) {
        field.function = function_of([find](Self... self) { return find(self...).get(); });
        field.type = field.function->type->result;
    } else {
        constexpr bool is_writable =
            !is_read_only && !std::is_const_v<Field> && !is_view_of_script<F> && std::is_copy_assignable_v<F>;
        field.is_read_only = !is_writable;
        field.type = &MarshalOf<const F&>::type;
        if constexpr (!is_scalar<const F&> || involves_class<F>) {
            FunctionOwner getter(function_of([find](Self... self) -> const F& { return find(self...); }));
            if constexpr (is_writable) {
                field.setter = function_of([find](Self... self, const F& value) { find(self...) = value; });
            }
            field.function = getter.release();
        }
    }
}

template <class T, bool is_struct, bool is_read_only, class Member>
MemberDescription field_of(const char* name, Member) {
    static_assert(!std::is_member_function_pointer_v<Member>,
                  "this is a function: bind it with method() or property()");
    static_assert(std::is_member_function_pointer_v<Member>,
                  "a field is a pointer to a data member, such as &Entity::health; or use static_field");
    return {MemberDescription::Form::field, name};
}

template <class T, bool is_struct, bool is_read_only, class F, class Owner>
requires std::is_object_v<F> MemberDescription field_of(const char* name, F Owner::*member) {
    constexpr bool is_own = std::is_convertible_v<F Owner::*, F T::*>;
    static_assert(std::is_base_of_v<Owner, T>, "this is a member of another class");
    static_assert(is_own || !std::is_base_of_v<Owner, T>,
                  "a member of a virtual or private base cannot be a field: bind a property");
    MemberDescription field{MemberDescription::Form::field, name};
    if constexpr (is_own) {
        if (member == nullptr) throw Error("cannot bind a field to a null pointer");
        F T::*const own = member;
        field.offset = offset_in<T>([own](T* object) KILN_NO_OBJECT { return std::addressof(object->*own); });
        if constexpr (is_struct) {
            static_assert(std::is_scalar_v<F> || HostClass<std::remove_cv_t<F>>,
                          "a field of a struct must be a number, an enum, a pointer or a struct: bind a property");
            field.type = &plain_type<std::remove_cv_t<F>>;
            field.is_read_only = is_read_only || std::is_const_v<F>;
        } else {
            describe_field<F, is_read_only, T&>(field, [own](T& self) -> F& { return self.*own; });
        }
    }
    return field;
}

template <class Variable>
MemberDescription static_field_of(const char* name, Variable variable) {
    using F = std::remove_pointer_t<Variable>;
    constexpr bool is_address = std::is_pointer_v<Variable> && std::is_object_v<F>;
    static_assert(is_address, "a static field is the address of a variable, such as &Entity::count");
    MemberDescription field{MemberDescription::Form::field, name, true};
    if constexpr (is_address) {
        if (variable == nullptr) throw Error("cannot bind a field to a null pointer");
        field.offset = reinterpret_cast<uintptr_t>(variable);
        describe_field<F, false>(field, [variable]() -> F& { return *variable; });
    }
    return field;
}

// Types

template <class T, class Base>
ClassDescription class_of(const char* name) {
    static_assert(HostClass<T> && !std::is_const_v<T>,
                  "bind_class takes a class of your own; for an enum use bind_enum");
    ClassDescription description{ClassDescription::Form::reference, name, &Marshal<T&>::target};
    description.is_polymorphic = description.starts_with_vtable = std::is_polymorphic_v<T>;
#ifdef _MSC_VER
    // A class with a virtual base, whose pointers to members are larger, may start with data instead.
    if (sizeof(int T::*) != sizeof(int)) description.starts_with_vtable = false;
#endif
    if constexpr (is_plain<T>) {
        description.copy = [](const void* object) -> void* {
            return or_nothing([&] { return new T(*static_cast<const T*>(object)); });
        };
        description.destroy = destroy_object<T>;
    }
    if constexpr (!std::is_void_v<Base>) {
        constexpr bool is_base = std::is_convertible_v<T*, Base*> && !std::is_same_v<T, Base>;
        constexpr bool has_fixed_offset = requires(Base * base) { static_cast<T*>(base); };
        static_assert(is_base, "the second type of bind_class must be a public base of the first");
        static_assert(!is_base || has_fixed_offset,
                      "a virtual base cannot be the base in C#: leave it out, and bind its methods on this class");
        if constexpr (is_base && has_fixed_offset) {
            description.base = &identity_of<Base>;
            description.base_offset = offset_in<T>([](T* object) KILN_NO_OBJECT { return static_cast<Base*>(object); });
#ifdef __cpp_rtti
            if constexpr (std::is_polymorphic_v<Base>) {
                description.from_base = [](void* base) -> void* { return dynamic_cast<T*>(static_cast<Base*>(base)); };
            }
#endif
        }
    }
    return description;
}

template <class T>
ClassDescription struct_of(const char* name) {
    static_assert(HostClass<T> && is_plain<T>, "C# copies a struct, so it must be trivially copyable: use bind_class");
    return {ClassDescription::Form::structure, name, &plain_type<T>};
}

template <class T>
ClassDescription enum_of(const char* name, bool is_flags) {
    static_assert(std::is_enum_v<T>, "bind_enum takes an enum");
    ClassDescription description{ClassDescription::Form::enumeration, name, &plain_type<T>};
    if constexpr (std::is_enum_v<T>) description.is_signed = std::is_signed_v<std::underlying_type_t<T>>;
    description.is_flags = is_flags;
    return description;
}

template <class T>
ClassDescription existing_of(const char* name) {
    static_assert(std::is_enum_v<T> || (std::is_class_v<T> && is_plain<T>),
                  "only an enum or a trivially copyable struct can stand for a type of .NET");
    return {ClassDescription::Form::existing, name, &plain_type<T>};
}

}  // namespace kiln::detail

#undef KILN_NO_OBJECT
