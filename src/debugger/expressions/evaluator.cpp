#include "debugger/expressions/evaluator.hpp"

#include <algorithm>
#include <optional>

#include "debugger/expressions/operators.hpp"
#include "debugger/values/members.hpp"
#include "debugger/values/numbers.hpp"
#include "support/error.hpp"
#include "support/unicode.hpp"
#include "types/casting.hpp"
#include "types/source_names.hpp"
#include "vm/objects/objects.hpp"
#include "vm/threads/thread.hpp"

namespace kiln::debugger {
namespace {

using Kind = Syntax::Kind;

/// Thrown from a `?.` that finds null, to the end of its chain.
struct ChainIsNull {};

/// What a member is looked up in: an object, or else a type's statics.
struct Owner {
    Type* type;
    Value self;
};

class Evaluator {
public:
    Evaluator(Workspace& workspace, const Scope& scope) : w_(workspace), scope_(scope) {}

    Value value_of(const Syntax& syntax) {
        const std::vector<Syntax>& operands = syntax.operands;
        switch (syntax.kind) {
        case Kind::number: return parse_number(w_, syntax.text);
        case Kind::string: return w_.make_string(syntax.text);
        case Kind::character: return character(syntax.text);
        case Kind::name:
        case Kind::member: return named(syntax);
        case Kind::conditional_access:
            if (const Value value = actual(operands[0]); !value.is_null()) return value;
            throw ChainIsNull();
        case Kind::chain: try { return value_of(operands[0]);
            } catch (const ChainIsNull&) {
                return {};
            }
        case Kind::call: return call(syntax);
        case Kind::index: return index(syntax, nullptr);
        case Kind::creation: return create(type_of(operands[0]), arguments_of(syntax));
        case Kind::unary: return apply(w_, syntax.text, actual(operands[0]));
        case Kind::binary: return binary(syntax.text, operands[0], operands[1]);
        case Kind::assignment: {
            const Value value = syntax.text.empty() ? actual(operands[1]) : compound(syntax);
            assign(operands[0], value);
            return value;
        }
        case Kind::choice: return value_of(operands[truth_of(w_, value_of(operands[0])) ? 1 : 2]);
        case Kind::cast: return convert(w_, value_of(operands[1]), type_of(operands[0]), true);
        case Kind::type_test: return type_test(syntax);
        case Kind::type_of: return w_.hold(vm::runtime_type(w_.thread, type_of(operands[0])));
        default: fail("a type is not a value");
        }
    }

    void assign(const Syntax& target, const Value& value) {
        if (target.kind == Kind::index) return void(index(target, &value));
        if (target.kind != Kind::name && target.kind != Kind::member) fail("that cannot be assigned");
        if (const Value* variable = target.kind == Kind::name ? scope_.find(target.text) : nullptr)
            return store(Workspace::target(*variable), value);
        for (const Owner& owner : owners_of(target)) {
            if (write_member(w_, owner.type, owner.self, target.text, value)) return;
        }
        fail_unknown(target);
    }

private:
    /// A scalar is copied, since a later operand may change the variable.
    Value actual(const Syntax& syntax) {
        const Value value = w_.actual(value_of(syntax));
        if (value.type != nullptr && value.type->is_void()) fail("a method that returns nothing has no value");
        return value.is_variable && !value.type->is_struct() ? w_.copy(value.type, value.address) : value;
    }

    void store(const Value& variable, const Value& value) {
        if (variable.type == nullptr) fail("that cannot be assigned");
        w_.store(variable, convert(w_, value, variable.type));
    }

    Value character(std::string_view text) {
        const std::u16string units = unicode::to_utf16(text);
        if (units.size() != 1) fail("a character literal holds one character");
        return w_.make(Known::char_, units[0]);
    }

    Type* type_of(const Syntax& syntax) {
        Type* type = scope_.find_type(w_, syntax);
        if (type == nullptr) fail("there is no type {}", syntax.text.empty() ? "of that name" : syntax.text);
        return type;
    }

    std::vector<Value> arguments_of(const Syntax& syntax) {
        std::vector<Value> arguments;
        for (const Syntax& argument : std::span(syntax.operands).subspan(1)) arguments.push_back(actual(argument));
        return arguments;
    }

    [[noreturn]] static void fail_unknown(const Syntax& syntax) {
        if (syntax.kind == Kind::name) fail("the name {} does not exist here", syntax.text);
        fail("there is no member {}", syntax.text);
    }

    /// Whether a chain of names starts with a variable or a member, rather than a type or a namespace.
    bool starts_with_value(const Syntax& syntax) {
        if (syntax.kind == Kind::member) return starts_with_value(syntax.operands[0]);
        if (syntax.kind != Kind::name || scope_.find(syntax.text) != nullptr) return true;
        return std::ranges::any_of(owners_of(syntax), [&](const Owner& owner) {
            return storage_named(owner.type, syntax.text) != nullptr ||
                   !methods_named(owner.type, "get_" + syntax.text).empty();
        });
    }

    /// Where to look for a `name` or a `member`, in order.
    std::vector<Owner> owners_of(const Syntax& syntax) {
        std::vector<Owner> owners;
        if (syntax.kind == Kind::name) {
            const Value* self = scope_.find("this");
            if (const Value object = self != nullptr ? w_.actual(*self) : Value{}; !object.is_null()) {
                if (scope_.type != nullptr && object.type->derives_from(scope_.type))
                    owners.push_back({scope_.type, object});
                owners.push_back({object.type, object});
            }
            for (Type* type = scope_.type; type != nullptr && !type->is_open(); type = type->enclosing())
                owners.push_back({type});
            return owners;
        }
        const Syntax& left = syntax.operands[0];
        if (Type* type = starts_with_value(left) ? nullptr : scope_.find_type(w_, left)) return {{type}};
        const Value declared = Workspace::target(value_of(left));
        if (declared.type != nullptr && declared.type->is_nullable() &&
            (syntax.text == "HasValue" || syntax.text == "Value" || syntax.text == "GetValueOrDefault"))
            return {{declared.type, declared}};
        const Value object = w_.actual(declared);
        if (object.is_null()) fail("threw System.NullReferenceException");
        if (object.type->is_void()) fail("a method that returns nothing has no value");
        owners.push_back({object.type, object});
        // An interface's member may be implemented explicitly.
        if (declared.type->is_interface()) owners.push_back({declared.type, object});
        return owners;
    }

    Value named(const Syntax& syntax) {
        if (syntax.kind == Kind::name) {
            if (syntax.text == "null") return {};
            if (syntax.text == "true" || syntax.text == "false") return w_.make(Known::boolean, syntax.text == "true");
            if (const Value* variable = scope_.find(syntax.text)) return Workspace::target(*variable);
        }
        for (const Owner& owner : owners_of(syntax)) {
            if (const std::optional<Value> value = read_member(w_, owner.type, owner.self, syntax.text))
                return Workspace::target(*value);
        }
        if (!starts_with_value(syntax) && scope_.find_type(w_, syntax) != nullptr)
            fail("{} is a type, not a value", syntax.text);
        fail_unknown(syntax);
    }

    std::vector<Method*> extension_methods(std::string_view name) {
        types::Loader& loader = w_.thread.runtime.loader();
        std::vector<Method*> found;
        for (types::Assembly* assembly : loader.assemblies()) {
            if (assembly->is_in_framework()) continue;
            const metadata::Image& image = assembly->image();
            for (const metadata::Token token : image.rows(metadata::Table::method_def)) {
                if (image.method_def(token).name() == name &&
                    image.find_attribute(token, "System.Runtime.CompilerServices", "ExtensionAttribute"))
                    found.push_back(assembly->resolve_method(token));
            }
        }
        if (types::Assembly* linq = loader.probe("System.Linq")) {
            for (Method* method : methods_named(linq->get_type("System.Linq", "Enumerable"), name))
                found.push_back(method);
        }
        return found;
    }

    /// The static local functions of a class, which the compiler names "<Outer>g__Name|0_0".
    static void add_local_functions(Type* type, std::string_view name, std::vector<Method*>& overloads) {
        const std::string middle = fmt::format(">g__{}|", name);
        for (const metadata::Token token : type->method_tokens()) {
            if (type->assembly()->image().method_def(token).name().find(middle) != std::string_view::npos)
                overloads.push_back(type->method(token));
        }
    }

    Value call(const Syntax& syntax) {
        const Syntax& callee = syntax.operands[0];
        const bool is_variable = callee.kind == Kind::name && scope_.find(callee.text) != nullptr;
        if (is_variable || (callee.kind != Kind::name && callee.kind != Kind::member))
            return call_delegate(actual(callee), syntax);
        const std::vector<Owner> owners = owners_of(callee);
        for (const Owner& owner : owners) {
            Field* field = storage_named(owner.type, callee.text);
            if (field == nullptr || !field->type()->is_delegate()) continue;
            return call_delegate(w_.actual(*read_member(w_, owner.type, owner.self, callee.text)), syntax);
        }
        std::vector<Type*> type_arguments;
        for (const Syntax& argument : callee.type_arguments) type_arguments.push_back(type_of(argument));
        std::vector<Value> arguments = arguments_of(syntax);
        bool exists = false;
        const auto call_one = [&](const std::vector<Method*>& overloads, const Value& self) {
            exists |= !overloads.empty();
            return call_best(w_, overloads, self, arguments, type_arguments);
        };
        for (const Owner& owner : owners) {
            std::vector<Method*> overloads = methods_named(owner.type, callee.text);
            if (callee.kind == Kind::name) add_local_functions(owner.type, callee.text, overloads);
            if (const std::optional<Value> result = call_one(overloads, owner.self)) return *result;
        }
        if (callee.kind == Kind::member && owners[0].self.type != nullptr) {
            arguments.insert(arguments.begin(), owners[0].self);
            if (const std::optional<Value> result = call_one(extension_methods(callee.text), {})) return *result;
        }
        if (exists) fail("no overload of {} takes these arguments", callee.text);
        fail_unknown(callee);
    }

    Value call_delegate(const Value& delegate, const Syntax& syntax) {
        if (delegate.is_null()) fail("threw System.NullReferenceException");
        if (!delegate.type->is_delegate()) fail("{} cannot be called", types::source_name(delegate.type));
        const std::optional<Value> result =
            call_best(w_, methods_named(delegate.type, "Invoke"), delegate, arguments_of(syntax));
        if (!result) fail("the delegate does not take these arguments");
        return *result;
    }

    Value create(Type* type, const std::vector<Value>& arguments) {
        if (type->is_value_type() && arguments.empty() && type->default_constructor() == nullptr) return w_.make(type);
        if (type->is_abstract() || type->is_array() || type->is_delegate() || type->is(Known::string))
            fail("the debugger cannot make a new {}", types::source_name(type));
        const Value made = type->is_value_type() ? w_.make(type) : w_.hold(vm::new_object(w_.thread, type));
        if (!call_best(w_, methods_named(type, ".ctor"), made, arguments))
            fail("no constructor of {} takes these arguments", types::source_name(type));
        return made;
    }

    /// Reads an element or an indexer, or assigns it.
    Value index(const Syntax& syntax, const Value* assigned) {
        const Value owner = actual(syntax.operands[0]);
        if (owner.is_null()) fail("threw System.NullReferenceException");
        const bool is_from_end =
            syntax.operands.size() == 2 && syntax.operands[1].kind == Kind::unary && syntax.operands[1].text == "^";
        std::vector<Value> indices =
            is_from_end ? std::vector{from_end(owner, syntax.operands[1].operands[0])} : arguments_of(syntax);
        if (owner.type->is_array() || is_span(owner.type)) {
            const Value element = w_.element(owner, position_in(owner, indices));
            if (assigned != nullptr) store(element, *assigned);
            return element;
        }
        const std::string name =
            owner.is(Known::string) || owner.type->is_corelib("System.Text", "StringBuilder") ? "Chars" : "Item";
        if (assigned != nullptr) indices.push_back(*assigned);
        const std::optional<Value> result =
            call_best(w_, methods_named(owner.type, (assigned != nullptr ? "set_" : "get_") + name), owner, indices);
        if (!result) fail("{} has no such indexer", types::source_name(owner.type));
        return *result;
    }

    Value from_end(const Value& owner, const Syntax& distance) {
        std::optional<Value> length = read_member(w_, owner.type, owner, "Length");
        if (!length) length = read_member(w_, owner.type, owner, "Count");
        if (!length) fail("{} has no length", types::source_name(owner.type));
        return apply(w_, "-", w_.actual(*length), actual(distance));
    }

    static size_t position_in(const Value& owner, const std::vector<Value>& indices) {
        const uint32_t rank = std::max(owner.type->rank(), 1U);
        if (indices.size() != rank ||
            !std::ranges::all_of(indices, [](const Value& each) { return is_integral(each.type); }))
            fail("this takes {} integer {}", rank, rank == 1 ? "index" : "indices");
        if (owner.type->is_vector() || is_span(owner.type)) return static_cast<size_t>(integer_of(indices[0]));
        auto* array = static_cast<vm::Array*>(owner.object());
        size_t position = 0;
        for (uint32_t i = 0; i < rank; ++i) {
            const size_t offset = static_cast<size_t>(integer_of(indices[i])) - array->lower_bounds(rank)[i];
            const auto length = static_cast<size_t>(array->lengths()[i]);
            if (offset >= length) fail("threw System.IndexOutOfRangeException");
            position = position * length + offset;
        }
        return position;
    }

    Value binary(std::string_view op, const Syntax& left, const Syntax& right) {
        const Value first = actual(left);
        if (op == "??") return first.is_null() ? value_of(right) : first;
        if (op != "&&" && op != "||") return apply(w_, op, first, actual(right));
        return truth_of(w_, first) == (op == "||") ? first : w_.make(Known::boolean, truth_of(w_, value_of(right)));
    }

    Value compound(const Syntax& syntax) {
        const Value old = actual(syntax.operands[0]), result = apply(w_, syntax.text, old, actual(syntax.operands[1]));
        return is_integral(old.type) && is_integral(result.type) ? cast_number(w_, result, old.type) : result;
    }

    Value type_test(const Syntax& syntax) {
        const Value value = actual(syntax.operands[0]);
        Type* type = scope_.find_type(w_, syntax.operands[1]);
        if (type == nullptr && syntax.text == "is") return apply(w_, "==", value, actual(syntax.operands[1]));
        const bool passes = !value.is_null() && types::can_cast(value.type, type_of(syntax.operands[1]));
        return syntax.text == "is" ? w_.make(Known::boolean, passes) : passes ? value : Value{};
    }

    Workspace& w_;
    const Scope& scope_;
};

}  // namespace

Value evaluate(Workspace& workspace, const Scope& scope, const Syntax& expression) {
    return Evaluator(workspace, scope).value_of(expression);
}

void assign(Workspace& workspace, const Scope& scope, const Syntax& target, const Value& value) {
    Evaluator(workspace, scope).assign(target, value);
}

}  // namespace kiln::debugger
