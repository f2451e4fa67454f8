#include "vm/interop/call_plan.hpp"

#include <algorithm>

#include "os/conventions.hpp"
#include "support/error.hpp"
#include "types/names.hpp"

namespace kiln::vm::marshal {

using Kind = Conversion::Kind;

namespace {

constexpr uint32_t scratch_alignment = 16;

/// The marshalling options of a `DllImport` or an `UnmanagedFunctionPointer`.
struct Directives {
    bool is_wide = false;
    bool sets_last_error = false;
    bool returns_status = false;
};

void check_direction(const Parameter& parameter) {
    const Conversion& conversion = *parameter.conversion;
    if (conversion.kind == Kind::handle_ref && parameter.is_byref)
        fail<Unmarshallable>("a HandleRef must be passed by value");
    if (conversion.kind == Kind::array_with_offset && (parameter.is_byref || !parameter.is_in || !parameter.is_out)) {
        fail<Unmarshallable>("an ArrayWithOffset must be passed by value, as [In, Out]");
    }
    if (conversion.kind == Kind::text && conversion.format == TextFormat::utf16 && parameter.is_out &&
        !parameter.is_byref) {
        fail<Unmarshallable>("a UTF-16 string that is passed by value cannot be [Out]");
    }
}

/// Checks that a handle type can be constructed, as it must be when native code returns one.
void check_can_make_handle(Type* type) {
    if (type->is_abstract())
        fail<Unmarshallable>("{} is abstract, so native code cannot return one", types::full_name(type));
    if (type->default_constructor() == nullptr) {
        fail<types::MissingMethodError>("{} needs a parameterless constructor to be returned from native code.",
                                        types::full_name(type));
    }
}

Parameter plan_parameter(Type* type, const Declaration& declaration, uint32_t flags) {
    const bool is_byref = type->is_byref();
    if (!is_byref) check_passes_by_value(type);
    const Conversion& conversion = conversion_of(is_byref ? type->element() : type, declaration);
    check_convertible(conversion);
    Parameter parameter{&conversion, is_byref, (flags & metadata::param_flags::in) != 0,
                        (flags & metadata::param_flags::out) != 0};
    if (!parameter.is_in && !parameter.is_out) {
        parameter.is_in = true;
        parameter.is_out = is_byref || conversion.kind == Kind::text_buffer;
    }
    check_direction(parameter);
    if (!is_byref && !conversion.has_contents() && conversion.kind != Kind::custom) return {&conversion};
    if (conversion.is_handle() && parameter.is_out) check_can_make_handle(conversion.type);
    return parameter;
}

Parameter plan_result(Type* type, const Declaration& declaration) {
    if (type->is_byref()) fail<Unmarshallable>("native code cannot return a reference");
    Parameter result = plan_parameter(type, declaration, 0);
    const Kind kind = result.conversion->kind;
    if (kind == Kind::array) fail<Unmarshallable>("native code cannot return an array");
    if (kind == Kind::handle_ref || kind == Kind::currency) {
        fail<Unmarshallable>("native code cannot return a HandleRef or a Currency");
    }
    if (result.conversion->is_handle()) check_can_make_handle(type);
    return result;
}

/// `values` is the result, then the parameters.
const CallPlan& finish(std::vector<Parameter>& values, const Directives& directives, types::Owner& memory) {
    if (values.size() > abi::max_parameters) fail<Unmarshallable>("it has too many parameters");
    uint32_t size = 0;
    for (Parameter& value : values) {
        const Conversion& conversion = *value.conversion;
        value.offset = size;
        if (value.is_direct() && value.is_byref) continue;
        if (conversion.size > abi::max_type_size)
            fail<Unmarshallable>("a value is larger than {} bytes", abi::max_type_size);
        // For an `address` conversion, whose pointer native code may replace, also reserve the copy that it points to.
        size += align_up(conversion.size + (conversion.kind == Kind::address ? conversion.type->size() : 0),
                         scratch_alignment);
        if (conversion.length_parameter != Conversion::no_parameter &&
            conversion.length_parameter >= values.size() - 1) {
            fail<Unmarshallable>("SizeParamIndex {} is out of range", conversion.length_parameter);
        }
    }
    if (size > abi::max_argument_bytes)
        fail<Unmarshallable>("its values take more than {} bytes", abi::max_argument_bytes);
    CallPlan& plan = *memory.keep(CallPlan{memory.copy<Parameter>(std::span(values).subspan(1)), values[0], size,
                                           directives.sets_last_error, directives.returns_status});
    plan.has_custom = std::ranges::any_of(values, &Parameter::is_custom);
    for (const Parameter& parameter : plan.parameters) {
        plan.copies_back |= parameter.is_out && !parameter.is_direct();
        if (parameter.is_byref && parameter.is_out) plan.check_length_parameter(*parameter.conversion);
    }
    return plan;
}

/// An implicit `this` of an unmanaged signature is passed as a pointer.
void add_implicit_this(const types::Signature& signature, std::vector<Parameter>& values) {
    if (signature.has_this && !signature.explicit_this && signature.is_unmanaged()) {
        values.push_back({&unconverted(signature.result->loader().known(Known::native_int))});
    }
}

const CallPlan& plan_method(Method* method, const Directives& directives) {
    const types::Signature& signature = method->signature();
    if (signature.convention == types::Convention::vararg) fail<Unmarshallable>("it takes __arglist");
    if (marshalling_is_off(*method->assembly())) {
        if (directives.sets_last_error) fail<Unmarshallable>("SetLastError needs marshalling, which is off");
        if (directives.returns_status) fail<Unmarshallable>("PreserveSig = false needs marshalling, which is off");
        return plan_unconverted(signature, method);
    }

    const metadata::Image& image = method->assembly()->image();
    std::vector<metadata::Token> rows(signature.parameters.size() + 1);
    for (metadata::Token row : image.params_of(method->token())) {
        if (image.param(row).sequence() < rows.size()) rows[image.param(row).sequence()] = row;
    }
    auto declaration = [&](size_t n) {
        return Declaration{.descriptor = rows[n] ? descriptor_of(image, rows[n]) : metadata::Bytes(),
                           .is_wide = directives.is_wide,
                           .memory = &owner_of(method),
                           .declarer = method->owner()};
    };
    std::vector<Parameter> values(rows.size());
    for (size_t n = 1; n < rows.size(); ++n) {
        values[n] =
            plan_parameter(signature.parameters[n - 1], declaration(n), rows[n] ? image.param(rows[n]).flags() : 0);
    }
    if (directives.returns_status && signature.result->is_struct()) {
        const Kind kind = conversion_of(signature.result, declaration(0)).kind;
        if (kind == Kind::copy || kind == Kind::fields) {
            fail<Unmarshallable>("a struct cannot be the result with PreserveSig = false");
        }
    }
    values[0] = plan_result(signature.result, declaration(0));
    return finish(values, directives, owner_of(method));
}

Directives directives_of(Type* delegate) {
    constexpr uint32_t unicode_char_set = 3, auto_char_set = 4;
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
        if (name == "CharSet")
            directives.is_wide = value == unicode_char_set || (conventions::has_wide_text && value == auto_char_set);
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

bool is_wide_import(uint32_t flags) {
    using namespace metadata::pinvoke_flags;
    return (flags & char_set_mask) == unicode || (conventions::has_wide_text && (flags & char_set_mask) == auto_char);
}

const CallPlan& plan_import(Method* import) {
    using namespace metadata::pinvoke_flags;
    uint32_t flags = import->pinvoke_import().flags;
    return plan_method(import, {is_wide_import(flags), (flags & set_last_error) != 0,
                                (import->impl_flags() & metadata::method_impl_flags::preserve_sig) == 0});
}

const CallPlan& plan_delegate(Type* delegate) {
    if (!delegate->is_delegate()) fail<Unmarshallable>("{} is not a delegate type with a signature", delegate->name());
    auto& cached = delegate->upper().call_plan;
    if (const CallPlan* known = cached.load(std::memory_order_acquire)) return *known;
    Method* invoke = delegate->get_method("Invoke");
    const CallPlan& plan = plan_method(invoke, directives_of(delegate));
    cached.store(&plan, std::memory_order_release);
    return plan;
}

const CallPlan& plan_indirect(const types::Signature& signature) {
    types::Owner& memory = owner_of(signature);
    std::vector<Parameter> values(1);
    add_implicit_this(signature, values);
    for (Type* type : signature.parameters) values.push_back(plan_parameter(type, {.memory = &memory}, 0));
    values[0] = plan_result(signature.result, {.memory = &memory});
    return finish(values, {}, memory);
}

const CallPlan& plan_unconverted(const types::Signature& signature, Method* method) {
    types::Owner& memory = method != nullptr ? owner_of(method) : owner_of(signature);
    std::vector<Parameter> values{{&unconverted(signature.result, &memory)}};
    add_implicit_this(signature, values);
    for (Type* type : signature.parameters) values.push_back({&unconverted(type, &memory)});
    return finish(values, {}, memory);
}

abi::Signature CallPlan::native_signature() const {
    const abi::Type pointer = abi::Type::scalar(abi::Kind::pointer);
    abi::Signature signature{.result =
                                 returns_status ? abi::Type::scalar(abi::Kind::i32) : native_type(*result.conversion)};
    for (const Parameter& parameter : parameters) {
        signature.parameters.push_back(parameter.is_byref ? pointer : native_type(*parameter.conversion));
    }
    if (returns_status && result.conversion->size != 0) signature.parameters.push_back(pointer);
    return signature;
}

void CallPlan::check_length_parameter(const Conversion& array) const {
    if (array.length_parameter == Conversion::no_parameter) return;
    using metadata::ElementType;
    Type* type = parameters[array.length_parameter].conversion->type;
    const ElementType storage = type->storage();
    const bool is_integer = (storage >= ElementType::i1 && storage <= ElementType::u8) || storage == ElementType::i ||
                            storage == ElementType::u;
    if (!type->is_value_type() || !is_integer) {
        fail<Unmarshallable>("SizeParamIndex {} does not name an integer parameter", array.length_parameter);
    }
}

std::optional<size_t> CallPlan::array_length(const Conversion& array, void* const* arguments) const {
    if (array.kind != Kind::array) return 0;
    if (array.length_parameter == Conversion::no_parameter) return array.length;
    const Parameter& parameter = parameters[array.length_parameter];
    const void* value = arguments[array.length_parameter];
    const uint32_t size = parameter.conversion->size;
    uint64_t count = 0;
    std::memcpy(&count, parameter.is_byref ? load_unaligned<const void*>(value) : value, size);
    const bool is_negative = native_type(*parameter.conversion).is_signed() && (count >> (8 * size - 1)) != 0;
    if (is_negative || count > uint64_t{INT32_MAX} - array.length) return std::nullopt;
    return array.length + count;
}

}  // namespace kiln::vm::marshal
