#include "vm/marshal/call_plan.hpp"

#include "support/error.hpp"

namespace kiln::vm::marshal {

using Kind = Conversion::Kind;

namespace {

constexpr uint32_t scratch_alignment = 16;

/// From a `DllImport` or an `UnmanagedFunctionPointer`.
struct Directives {
    bool is_wide = false;
    bool sets_last_error = false;
    bool returns_status = false;
};

Parameter plan_parameter(Type* type, const Declaration& declaration, uint32_t flags) {
    bool is_byref = type->is_byref();
    const Conversion& conversion = conversion_of(is_byref ? type->element() : type, declaration);
    Parameter parameter{&conversion, is_byref,
                        is_byref || (type->is_struct() && asks_for_address(declaration.descriptor))};
    parameter.is_out = (flags & metadata::param_flags::out) != 0;
    parameter.is_in = (flags & metadata::param_flags::in) != 0;
    if (!parameter.is_in && !parameter.is_out) {
        parameter.is_in = true;
        parameter.is_out = is_byref || conversion.kind == Kind::text_buffer;
    }
    if (!is_byref && !conversion.has_contents()) return {&conversion, false, parameter.by_address};
    return parameter;
}

void check_length_parameter(const Conversion& array, std::span<const Parameter> parameters) {
    if (array.kind != Kind::array || array.length_parameter == Conversion::no_parameter) return;
    if (array.length_parameter >= parameters.size() || !parameters[array.length_parameter].is_direct() ||
        parameters[array.length_parameter].conversion->type->is_struct()) {
        fail<Unmarshallable>("SizeParamIndex {} does not name an integer parameter", array.length_parameter);
    }
}

/// `values` is the result, then the parameters.
const CallPlan& finish(std::vector<Parameter>& values, const Directives& directives, types::Loader& loader) {
    if (values.size() > abi::max_parameters) fail<Unmarshallable>("it has too many parameters");
    if (values[0].by_address || values[0].conversion->kind == Kind::array) {
        fail<Unmarshallable>("native code cannot return an array or a reference");
    }
    uint32_t size = 0;
    for (Parameter& value : values) {
        value.offset = size;
        if (value.is_direct() && value.is_byref) continue;
        if (value.conversion->size > abi::max_type_size) {
            fail<Unmarshallable>("a value is larger than {} bytes", abi::max_type_size);
        }
        size += align_up(value.conversion->size, scratch_alignment);
        check_length_parameter(*value.conversion, std::span(values).subspan(1));
    }
    if (size > abi::max_argument_bytes)
        fail<Unmarshallable>("its values take more than {} bytes", abi::max_argument_bytes);
    return *loader.keep(CallPlan{loader.copy<Parameter>(std::span(values).subspan(1)), values[0], size,
                                 directives.sets_last_error, directives.returns_status});
}

const CallPlan& plan_unconverted(const types::Signature& signature, const Directives& directives) {
    std::vector<Parameter> values{{&unconverted(signature.result)}};
    if (signature.has_this && !signature.explicit_this && signature.is_unmanaged()) {
        values.push_back({&unconverted(signature.result->loader().known(Known::native_int))});
    }
    for (Type* type : signature.parameters) {
        bool is_byref = type->is_byref();
        values.push_back({&unconverted(is_byref ? type->element() : type), is_byref, is_byref});
    }
    return finish(values, directives, signature.result->loader());
}

const CallPlan& plan_method(Method* method, const Directives& directives) {
    const types::Signature& signature = method->signature();
    if (signature.convention == types::Convention::vararg) fail<Unmarshallable>("it takes __arglist");
    if (marshalling_is_off(*method->assembly())) return plan_unconverted(signature, directives);

    const metadata::Image& image = method->assembly()->image();
    std::vector<metadata::Token> rows(signature.parameters.size() + 1);
    for (metadata::Token row : image.params_of(method->token())) {
        if (image.param(row).sequence() < rows.size()) rows[image.param(row).sequence()] = row;
    }
    std::vector<Parameter> values;
    for (size_t n = 0; n < rows.size(); ++n) {
        Declaration declaration{rows[n] ? descriptor_of(image, rows[n]) : metadata::Bytes(), directives.is_wide};
        values.push_back(plan_parameter(n == 0 ? signature.result : signature.parameters[n - 1], declaration,
                                        rows[n] ? image.param(rows[n]).flags() : 0));
    }
    return finish(values, directives, method->loader());
}

Directives directives_of(Type* delegate) {
    constexpr uint32_t unicode_char_set = 3;
    const metadata::Image& image = delegate->assembly()->image();
    metadata::Token attribute =
        image.find_attribute(delegate->token(), "System.Runtime.InteropServices", "UnmanagedFunctionPointerAttribute");
    Directives directives;
    if (!attribute) return directives;
    metadata::BlobReader reader(image.custom_attribute(attribute).value());
    reader.bytes(sizeof(uint16_t) + sizeof(uint32_t));  // the prolog, and the calling convention
    for (auto count = reader.read<uint16_t>(); count != 0; --count) {
        reader.byte();
        bool is_enum = reader.element() != metadata::ElementType::boolean;
        if (is_enum) reader.serialized_string();
        std::string_view name = reader.serialized_string();
        uint32_t value = is_enum ? reader.read<uint32_t>() : reader.byte();
        if (name == "CharSet") directives.is_wide = value == unicode_char_set;
        if (name == "SetLastError") directives.sets_last_error = value != 0;
    }
    return directives;
}

}  // namespace

bool marshalling_is_off(const types::Assembly& assembly) {
    metadata::Token manifest(metadata::Table::assembly, 1);
    return static_cast<bool>(assembly.image().find_attribute(manifest, "System.Runtime.CompilerServices",
                                                             "DisableRuntimeMarshallingAttribute"));
}

const CallPlan& plan_import(Method* import) {
    using namespace metadata::pinvoke_flags;
    uint32_t flags = import->pinvoke_import().flags;
    return plan_method(import, {(flags & char_set_mask) == unicode, (flags & set_last_error) != 0,
                                (import->impl_flags() & metadata::method_impl_flags::preserve_sig) == 0});
}

const CallPlan& plan_delegate(Type* delegate) {
    types::UserSlot& cached = delegate->user(user_slot::type_interop);
    if (void* known = cached.load(std::memory_order_acquire)) return *static_cast<const CallPlan*>(known);
    Method* invoke = delegate->find_method("Invoke");
    if (invoke == nullptr) fail<Unmarshallable>("{} is not a delegate type with a signature", delegate->name());
    const CallPlan& plan = plan_method(invoke, directives_of(delegate));
    cached.store(const_cast<CallPlan*>(&plan), std::memory_order_release);
    return plan;
}

const CallPlan& plan_indirect(const types::Signature& signature) {
    std::vector<Parameter> values{plan_parameter(signature.result, {}, 0)};
    for (Type* type : signature.parameters) values.push_back(plan_parameter(type, {}, 0));
    return finish(values, {}, signature.result->loader());
}

const CallPlan& plan_unconverted(const types::Signature& signature) { return plan_unconverted(signature, {}); }

abi::Signature CallPlan::native_signature() const {
    const abi::Type pointer = abi::Type::scalar(abi::Kind::pointer);
    abi::Signature signature{.result =
                                 returns_status ? abi::Type::scalar(abi::Kind::i32) : native_type(*result.conversion)};
    for (const Parameter& parameter : parameters) {
        signature.parameters.push_back(parameter.by_address ? pointer : native_type(*parameter.conversion));
    }
    if (returns_status && result.conversion->size != 0) signature.parameters.push_back(pointer);
    return signature;
}

size_t CallPlan::array_length(const Conversion& array, void* const* arguments) const {
    if (array.kind != Kind::array || array.length_parameter == Conversion::no_parameter) return array.length;
    const Parameter& parameter = parameters[array.length_parameter];
    const void* value = arguments[array.length_parameter];
    size_t count = 0;
    std::memcpy(&count, parameter.is_byref ? load_unaligned<const void*>(value) : value, parameter.conversion->size);
    return array.length + count;
}

}  // namespace kiln::vm::marshal
