// `Assembly::call`: arguments and results as text, converted by the framework in the invariant culture.

#include "api/lookup.hpp"
#include "api/runtime_state.hpp"
#include "support/error.hpp"
#include "types/dispatch.hpp"
#include "types/names.hpp"
#include "vm/calls/invoke.hpp"
#include "vm/objects/objects.hpp"

namespace kiln {
namespace {

using vm::Known;
using vm::Method;

class TextCall {
public:
    explicit TextCall(vm::Thread& thread) : thread_(thread), loader_(thread.runtime.loader()) {}

    /// Calls the first overload whose parameters the arguments parse as.
    std::string call(const std::vector<Method*>& overloads, std::span<const std::string> arguments) {
        for (Method* method : overloads) {
            if (vm::Array* values = parse_all(method, arguments)) return call(method, values);
        }
        fail("{} does not take these arguments{}{}. It is:{}", qualified_name(overloads[0]),
             reason_.empty() ? "" : ": ", reason_, api::list_of(overloads));
    }

private:
    vm::Type* corelib(std::string_view name) { return vm::corelib_type(thread_.runtime, name); }

    vm::Object* invariant_culture() {
        return vm::call<vm::Object*>(thread_,
                                     corelib("System.Globalization.CultureInfo")->get_method("get_InvariantCulture"));
    }

    /// Calls an instance method that takes nothing, and boxes its result.
    vm::Object* ask(vm::Object* object, Method* method) {
        if (method->is_virtual()) method = types::resolve_virtual(object->type, method);
        void* self = method->this_type()->is_byref() ? static_cast<void*>(object->data()) : object;
        void* addresses[] = {&self};
        return invoke(method, addresses);
    }

    vm::Object* ask(vm::Object* object, std::string_view name) {
        return ask(object, object->type->get_method(name, 0));
    }

    vm::Object* invoke(Method* method, void* const* addresses) {
        vm::Type* type = method->signature().result;
        void* result = __builtin_alloca(type->is_void() ? 8 : type->size());
        vm::invoke(thread_, method, addresses, result);
        return type->is_void() ? nullptr : vm::box(thread_, type, result);
    }

    vm::Object* parse(vm::Type* type, const std::string& argument) {
        vm::Object* text = vm::new_string(thread_, argument);
        if (type->is(Known::string) || type->is(Known::object)) return text;
        vm::Type* string = loader_.known(Known::string);
        if (type->is_enum()) {
            vm::Type* parameters[] = {loader_.known(Known::type), string};
            Method* parser = loader_.known(Known::enum_)->find_method("Parse", parameters);
            return vm::call<vm::Object*>(thread_, parser, vm::runtime_type(thread_, type), text);
        }
        vm::Object* culture = invariant_culture();
        vm::Type* parameters[] = {string, corelib("System.IFormatProvider")};
        void* addresses[] = {&text, &culture};
        for (const size_t count : {2, 1}) {
            Method* parser = type->is_defined() ? type->find_method("Parse", {parameters, count}) : nullptr;
            if (parser && parser->is_static() && parser->signature().result == type) return invoke(parser, addresses);
        }
        reason_ = fmt::format("a {} cannot be given as text", full_name(type));
        return nullptr;
    }

    /// Null, with the reason noted, if the text is no such value.
    vm::Object* try_parse(vm::Type* type, const std::string& argument) {
        try {
            return parse(type, argument);
        } catch (const vm::PendingException&) {
            if (vm::pending_abort(thread_) != vm::Abort::none) throw;
            vm::take_pending(thread_);
            reason_ = fmt::format("`{}` is not a {}", argument, full_name(type));
            return nullptr;
        }
    }

    vm::Array* parse_vector(vm::Type* element, std::span<const std::string> arguments) {
        vm::Array* array = vm::new_vector(thread_, element, int64_t(arguments.size()));
        for (size_t at = 0; at < arguments.size(); ++at) {
            vm::Object* value = try_parse(element, arguments[at]);
            if (value == nullptr) return nullptr;
            vm::copy_value(thread_, element, vm::elements_of(array) + at * element->size(), content_of(element, value));
        }
        return array;
    }

    static void* content_of(vm::Type* type, vm::Object*& value) {
        return type->is_value_type() ? static_cast<void*>(value->data()) : &value;
    }

    /// A last parameter that is an array takes the remaining arguments.
    vm::Array* parse_all(Method* method, std::span<const std::string> arguments) {
        const types::TypeList parameters = method->signature().parameters;
        const bool takes_rest = !parameters.empty() && parameters.back()->is_vector();
        const size_t fixed = parameters.size() - takes_rest;
        if (method->is_open() || (takes_rest ? arguments.size() < fixed : arguments.size() != fixed)) return nullptr;
        vm::Array* values = vm::new_vector(thread_, loader_.known(Known::object), int64_t(parameters.size()));
        for (size_t at = 0; at < parameters.size(); ++at) {
            vm::Object* value = at < fixed ? try_parse(parameters[at], arguments[at])
                                           : parse_vector(parameters[at]->element(), arguments.subspan(at));
            if (value == nullptr) return nullptr;
            vm::store_reference(thread_, values->elements<vm::Object*>() + at, value);
        }
        return values;
    }

    std::string call(Method* method, vm::Array* values) {
        const types::Signature& signature = method->signature();
        vm::Type* type = signature.result;
        if (type->is_byref() || type->is_pointer() || type->is_function_pointer() || type->is_byref_like()) {
            fail("{} returns a {}, which cannot be shown as text", qualified_name(method), full_name(type));
        }
        // On the stack, where they pin the boxes that they point into.
        auto** addresses = static_cast<void**>(__builtin_alloca((values->length + 1) * sizeof(void*)));
        for (size_t at = 0; at < values->length; ++at) {
            addresses[at] = content_of(signature.parameters[at], values->elements<vm::Object*>()[at]);
        }
        vm::Object* result = invoke(method, addresses);
        if (result != nullptr && type->name_space() == "System.Threading.Tasks" && type->find_method("GetAwaiter", 0)) {
            if (type->is_value_type()) result = ask(result, "AsTask");
            Method* get_awaiter = (type->is_value_type() ? type->get_method("AsTask")->signature().result : type)
                                      ->get_method("GetAwaiter", 0);
            result = ask(ask(result, get_awaiter), "GetResult");
            if (!type->is_generic()) return "";
        }
        return type->is_void() ? "" : format(result);
    }

    std::string format(vm::Object* value, unsigned depth = 0) {
        constexpr unsigned deepest = 8;
        if (value == nullptr) return "null";
        if (value->type->is_vector() && depth < deepest) {
            auto* array = static_cast<vm::Array*>(value);
            vm::Type* element = value->type->element();
            std::string items;
            for (size_t at = 0; at < array->length; ++at) {
                vm::Object* item = vm::box(thread_, element, vm::elements_of(array) + at * element->size());
                items += (at > 0 ? ", " : "") + format(item, depth + 1);
            }
            return '[' + items + ']';
        }
        vm::Type* parameters[] = {loader_.known(Known::object), corelib("System.IFormatProvider")};
        Method* to_string = corelib("System.Convert")->find_method("ToString", parameters);
        return vm::to_utf8(vm::call<vm::String*>(thread_, to_string, value, invariant_culture()));
    }

    vm::Thread& thread_;
    types::Loader& loader_;
    std::string reason_;
};

}  // namespace

std::string Assembly::call(std::string_view name, std::span<const std::string> arguments) const {
    return api::inside(*state_, [&](vm::Thread& thread) {
        return TextCall(thread).call(api::find_functions(*detail::Access::unwrap(*this), name), arguments);
    });
}

}  // namespace kiln
