#pragma once

#include <kiln/runtime.hpp>
#include <kiln/value.hpp>

// The members of managed types, and their attributes; docs/host-reflection.md is the manual. These are handles, like
// `Type`.

namespace kiln {

/// One use of an attribute, as the source has it. Reading it runs none of the script's code.
class Attribute {
public:
    Type type() const { return type_; }
    /// Without its namespace and "Attribute": "Range".
    const std::string& name() const { return name_; }

    /// The constructor's arguments, in order, then the fields and properties that are set by name.
    struct Argument {
        std::string name;
        Value value;
        bool is_named;
    };
    const std::vector<Argument>& arguments() const { return arguments_; }
    /// The argument for this parameter, field or property, if one was given.
    std::optional<Value> argument(std::string_view name) const;

    /// Runs the constructor, and sets the named arguments.
    Object create() const;

private:
    template <class>
    friend struct detail::Bridge;
    friend struct detail::Reflection;
    Attribute(Type type, void* constructor) : type_(std::move(type)), constructor_(constructor) {}

    Type type_;
    void* constructor_;
    std::string name_;
    std::vector<Argument> arguments_;
};

/// A member or a parameter.
class Declaration {
public:
    std::string name() const { return name_; }
    Type declaring_type() const { return owner_; }

    /// Those on this declaration itself, not on one that it overrides.
    std::vector<Attribute> attributes() const;
    /// The first of this type or a derived one. The name may leave out its namespace and "Attribute".
    std::optional<Attribute> attribute(std::string_view name) const;

protected:
    Declaration(Type owner, uint32_t token, std::string_view name)
        : owner_(std::move(owner)), token_(token), name_(name) {}

    template <class>
    friend struct detail::Bridge;
    friend struct detail::Reflection;
    Type owner_;
    uint32_t token_;
    std::string name_;
};

class Field : public Declaration {
public:
    Type type() const;
    bool is_static() const;
    bool is_public() const;
    bool is_constant() const;
    /// False for `readonly` and `const`.
    bool can_write() const;

    /// `target` is empty for a static field. A struct's field is changed in its box.
    Value get(const Object& target = {}) const;
    void set(const Object& target, const Value& value) const;

private:
    template <class>
    friend struct detail::Bridge;
    friend struct detail::Reflection;
    using Declaration::Declaration;
};

class Property : public Declaration {
public:
    Type type() const;
    bool is_static() const;
    /// Whether either accessor is.
    bool is_public() const;
    bool can_read() const { return getter_ != nullptr; }
    /// True even if the setter is private or `init`.
    bool can_write() const { return setter_ != nullptr; }
    std::optional<Method> getter() const;
    std::optional<Method> setter() const;

    /// `target` is empty for a static property.
    Value get(const Object& target = {}) const;
    void set(const Object& target, const Value& value) const;

private:
    template <class>
    friend struct detail::Bridge;
    friend struct detail::Reflection;
    using Declaration::Declaration;

    void* getter_ = nullptr;
    void* setter_ = nullptr;
};

class Parameter : public Declaration {
public:
    /// For a parameter that is passed by reference, the type that it refers to.
    Type type() const { return type_; }
    /// True for `ref`, `in` and `out`.
    bool is_by_reference() const { return is_by_reference_; }
    bool is_out() const { return is_out_; }
    const std::optional<Value>& default_value() const { return default_value_; }

private:
    template <class>
    friend struct detail::Bridge;
    friend struct detail::Reflection;
    Parameter(Type owner, uint32_t token, std::string_view name, Type type)
        : Declaration(std::move(owner), token, name), type_(std::move(type)) {}

    Type type_;
    bool is_by_reference_ = false;
    bool is_out_ = false;
    std::optional<Value> default_value_;
};

/// A method or a constructor, bound to no object.
class Method : public Declaration {
public:
    bool operator==(const Method& other) const { return owner_ == other.owner_ && method_ == other.method_; }

    /// As C# declares it: "static int Game.Rules.Add(int left, int right)".
    std::string signature() const;
    /// `System.Void` for none.
    Type result_type() const;
    std::vector<Parameter> parameters() const;
    bool is_static() const;
    bool is_public() const;
    bool is_constructor() const { return name_ == ".ctor"; }
    /// Whether it, or its type, still needs type arguments.
    bool is_generic() const;

    /// Calls a static method, or a constructor, whose result is the new object. Optional arguments may be left out.
    Value call(Arguments arguments = {}) const;
    /// Calls an instance method. A virtual one resolves to the target's override.
    Value call_on(const Object& target, Arguments arguments = {}) const;

    /// For typed calls, which are faster. An instance method takes its object first, as for `Type::method`.
    template <class Signature>
    Function<Signature> function() const {
        return Function<Signature>(bind(Function<Signature>::type()));
    }

private:
    template <class>
    friend struct detail::Bridge;
    friend struct detail::Reflection;
    using Declaration::Declaration;
    std::shared_ptr<const detail::Binding> bind(const detail::FunctionType& type) const;

    void* method_ = nullptr;
};

}  // namespace kiln

#ifdef KILN_SHARED
#include <kiln/detail/bridge/reflection.hpp>
#endif
