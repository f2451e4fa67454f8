#pragma once

// The builders that `Runtime::bind_class`, `bind_struct` and `bind_enum` return; docs/classes.md is the manual.

#include <initializer_list>
#include <kiln/detail/members.hpp>

namespace kiln {

class Runtime;

/// Picks one overload of a function: `overload<int, float>(&Entity::move)`.
template <class... Args>
inline constexpr detail::Overload<Args...> overload{};
/// The same for a `const` member function that has a non-const twin.
template <class... Args>
inline constexpr detail::ConstOverload<Args...> const_overload{};

/// The C++ end of a C# event, whose handlers are `Action<Args...>`. Unless the event is static, the first argument is
/// the object that raises it. One `Event` can serve several runtimes, and may outlive them. Any thread may raise it,
/// but not while it is being bound.
template <class... Args>
class Event {
public:
    /// Calls the handlers. An exception from one of them ends the call.
    void operator()(Args... arguments) const {
        for (size_t at = 0; at < sources_.size(); ++at) {  // a handler may bind the event again
            detail::raise_event(sources_[at].get(), detail::Addresses<sizeof...(Args)>(
                                                        detail::MarshalOf<Args>::give(detail::lend<Args>(arguments))...)
                                                        .items);
        }
    }

private:
    template <class, bool>
    friend class Class;

    void add(detail::EventSource* source) {
        std::shared_ptr<detail::EventSource> added(source, detail::release_event);
        std::erase_if(sources_, [](const auto& old) { return !detail::is_open(old.get()); });
        sources_.push_back(std::move(added));
    }

    std::vector<std::shared_ptr<detail::EventSource>> sources_;
};

/// Adds members to a bound class or struct, until a script first uses it. It must not outlive its runtime.
///
/// Wherever a member function is wanted, a function or lambda whose first parameter is the object will also do.
template <class T, bool is_struct = false>
class Class {
public:
    using Names = std::initializer_list<const char*>;  ///< Of the parameters, for IDEs and named arguments.

    /// The script owns the objects that it constructs.
    template <class... Args>
    Class& constructor(Names names = {}) {
        static_assert(!std::is_abstract_v<T>, "an abstract class has no constructor: pass a factory function");
        static_assert(std::is_abstract_v<T> || detail::Constructible<T, Args...>,
                      "the class has no constructor that takes these types");
        if constexpr (detail::Constructible<T, Args...>) constructor(detail::construct<T, is_struct, Args...>, names);
        return *this;
    }

    /// `factory` returns a `std::unique_ptr<T>`, a `std::shared_ptr<T>` or a `T`.
    template <class F>
    requires(!std::is_convertible_v<F, Names>) Class& constructor(F factory, Names names = {}) {
        return add({Form::constructor, ".ctor", true, detail::factory_of<T, is_struct>(std::move(factory)), nullptr,
                    list(names)});
    }

    /// Binding a name again adds an overload.
    template <class F>
    Class& method(const std::string& name, F function, Names names = {}) {
        return add(
            {Form::method, name.c_str(), false, detail::method_of<T>(std::move(function)), nullptr, list(names)});
    }

    template <class F>
    Class& static_method(const std::string& name, F function, Names names = {}) {
        return add({Form::method, name.c_str(), true, detail::function_of(std::move(function)), nullptr, list(names)});
    }

    /// A `const` member, a view and a `unique_ptr` are read-only.
    template <class Member>
    Class& field(const std::string& name, Member member) {
        return add(detail::field_of<T, is_struct, false>(name.c_str(), member));
    }

    template <class Member>
    Class& readonly_field(const std::string& name, Member member) {
        return add(detail::field_of<T, is_struct, true>(name.c_str(), member));
    }

    /// The variable must outlive the runtime. It is read-only if it is `const`.
    template <class Variable>
    Class& static_field(const std::string& name, Variable variable) {
        return add(detail::static_field_of(name.c_str(), variable));
    }

    template <class Getter, class Setter = std::nullptr_t>
    Class& property(const std::string& name, Getter getter, Setter setter = nullptr) {
        detail::check_accessors<Getter, Setter, 1>();
        detail::FunctionOwner get(detail::method_of<T>(std::move(getter)));
        detail::HostFunction* set = nullptr;
        if constexpr (!std::is_null_pointer_v<Setter>) set = detail::method_of<T, true>(std::move(setter));
        return add({Form::property, name.c_str(), false, get.release(), set});
    }

    template <class Getter, class Setter = std::nullptr_t>
    Class& static_property(const std::string& name, Getter getter, Setter setter = nullptr) {
        detail::check_accessors<Getter, Setter, 0>();
        detail::FunctionOwner get(detail::function_of(std::move(getter)));
        detail::HostFunction* set = nullptr;
        if constexpr (!std::is_null_pointer_v<Setter>) set = detail::function_of<true>(std::move(setter));
        return add({Form::property, name.c_str(), true, get.release(), set});
    }

    /// Each object has its own handlers.
    template <class... Args>
    Class& event(const std::string& name, Event<Args...>& event) {
        static_assert(!is_struct, "a struct has no identity, so its events must be static");
        static_assert(detail::starts_with<T&, Args...>,
                      "the first argument of an event must be a reference to its class; or use static_event");
        return add_event(name, false, event);
    }

    template <class... Args>
    Class& static_event(const std::string& name, Event<Args...>& event) {
        return add_event(name, true, event);
    }

private:
    friend class Runtime;
    using Form = detail::MemberDescription::Form;

    Class(detail::RuntimeState& state, const detail::ClassDescription& description) : state_(&state) {
        detail::add_class(state, description);
    }

    static detail::List<const char*> list(Names names) { return {names.begin(), names.size()}; }

    Class& add(const detail::MemberDescription& member) {
        detail::add_member(*state_, &detail::identity_of<T>, member);
        return *this;
    }

    template <class... Args>
    Class& add_event(const std::string& name, bool is_static, Event<Args...>& event) {
        const detail::ValueType* type = &detail::CallableMarshal<void(Args...)>::type;
        event.add(
            detail::add_member(*state_, &detail::identity_of<T>,
                               {.form = Form::event, .name = name.c_str(), .is_static = is_static, .type = type}));
        return *this;
    }

    detail::RuntimeState* state_;
};

template <class T>
using Struct = Class<T, true>;

/// Adds values to a bound enum, until a script first uses it. It must not outlive its runtime.
template <class T>
class Enum {
public:
    Enum& value(const std::string& name, T value) {
        detail::add_member(*state_, &detail::identity_of<T>,
                           {.form = detail::MemberDescription::Form::constant,
                            .name = name.c_str(),
                            .is_static = true,
                            .value = static_cast<uint64_t>(value)});
        return *this;
    }

private:
    friend class Runtime;

    Enum(detail::RuntimeState& state, const detail::ClassDescription& description) : state_(&state) {
        detail::add_class(state, description);
    }

    detail::RuntimeState* state_;
};

}  // namespace kiln

#ifdef KILN_SHARED
#include <kiln/runtime.hpp>
#endif
