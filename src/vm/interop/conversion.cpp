#include "vm/interop/conversion.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "types/names.hpp"

namespace kiln::vm::marshal {

using Kind = Conversion::Kind;
using metadata::ElementType;

namespace {

/// `UnmanagedType`, as ECMA-335 II.23.4 encodes it.
enum class Unmanaged : uint8_t {
    boolean = 0x02,
    i1 = 0x03,
    u1 = 0x04,
    i2 = 0x05,
    u2 = 0x06,
    i4 = 0x07,
    u4 = 0x08,
    i8 = 0x09,
    u8 = 0x0A,
    r4 = 0x0B,
    r8 = 0x0C,
    currency = 0x0F,
    bstr = 0x13,
    narrow_text = 0x14,
    wide_text = 0x15,
    system_text = 0x16,
    inline_text = 0x17,
    structure = 0x1B,
    inline_array = 0x1E,
    native_int = 0x1F,
    native_uint = 0x20,
    ansi_bstr = 0x23,
    system_bstr = 0x24,
    function = 0x26,
    array = 0x2A,
    struct_address = 0x2B,
    custom = 0x2C,
    hresult = 0x2D,
    utf8_text = 0x30,
    unspecified = 0x50,
};

constexpr std::string_view interop_services = "System.Runtime.InteropServices";

[[noreturn]] void refuse_type(Type* type, std::string_view reason) {
    fail<Unmarshallable>("{} cannot be marshalled: {}", types::full_name(type), reason);
}

/// Rejects the generic structs that .NET allows as fields, but not as arguments or results.
void check_generic_argument(Type* type) {
    if (type->is_nullable() || is_simd_vector(type) || type->is_corelib("System", "Span`1") ||
        type->is_corelib("System", "ReadOnlySpan`1")) {
        refuse_type(type, ".NET does not pass this generic type to or from native code");
    }
}

bool holds_int128(Type* type) {
    if (!type->is_struct() || type->size() < 16) return false;
    return type->is_corelib("System", "Int128") || type->is_corelib("System", "UInt128") ||
           std::ranges::any_of(type->instance_fields(), [](Field* field) { return holds_int128(field->type()); });
}

/// Chooses the conversion of one parameter, field or element.
class Chooser {
public:
    Chooser(Type* type, const Declaration& declaration)
        : type_(type),
          declaration_(declaration),
          reader_(declaration.descriptor),
          as_(reader_.at_end() ? Unmanaged::unspecified : static_cast<Unmanaged>(reader_.byte())) {}

    const Conversion& choose() { return keep(type_->is_reference() ? of_reference() : of_value()); }

private:
    using enum Unmanaged;

    const Conversion& keep(const Conversion& conversion) const {
        return *(declaration_.memory != nullptr ? *declaration_.memory : owner_of(type_)).keep(conversion);
    }
    [[noreturn]] void refuse(std::string_view reason) const { refuse_type(type_, reason); }

    template <class... Names>
    bool is_as(Names... names) const {
        return ((as_ == names) || ...);
    }

    /// Throws unless the `MarshalAs` is absent or one of these.
    template <class... Allowed>
    void allow(Allowed... allowed) const {
        if (!is_as(Unmanaged::unspecified, allowed...))
            refuse(fmt::format("not as UnmanagedType {}", static_cast<int>(as_)));
    }

    Conversion scalar(Kind kind, uint32_t size) const { return {kind, type_, size, size}; }
    Conversion of_boolean() const { return scalar(Kind::boolean, is_as(i1, u1) ? 1 : 4); }

    Conversion of_char() const {
        bool is_wide = is_as(i2, u2) || (declaration_.is_wide && !is_as(i1, u1));
        return is_wide ? scalar(Kind::copy, 2) : scalar(Kind::narrow_char, 1);
    }

    void check_scalar() const {
        if (type_->is_pointer()) return allow();
        if (type_->is_function_pointer()) return allow(function);
        switch (type_->storage()) {
        case ElementType::byref: refuse("it is a reference to a variable");
        case ElementType::boolean: return allow(boolean, i1, u1);
        case ElementType::char_: return allow(i1, u1, i2, u2);
        case ElementType::i1:
        case ElementType::u1: return allow(i1, u1);
        case ElementType::i2:
        case ElementType::u2: return allow(i2, u2);
        case ElementType::i4:
        case ElementType::u4: return allow(i4, u4, hresult);
        case ElementType::i8:
        case ElementType::u8: return allow(i8, u8);
        case ElementType::r4: return allow(r4);
        case ElementType::r8: return allow(r8);
        default: return allow(native_int, native_uint);
        }
    }

    Conversion of_scalar() const {
        if (type_->storage() == ElementType::boolean) return of_boolean();
        return type_->storage() == ElementType::char_ ? of_char() : scalar(Kind::copy, type_->size());
    }

    Conversion of_value() const {
        if (type_->is_struct()) return of_struct();
        check_scalar();
        return of_scalar();
    }

    Conversion parameter_only(Kind kind) const {
        allow();
        if (declaration_.is_field) refuse("it can only be a parameter");
        return {kind, type_};
    }

    Conversion of_struct() const {
        if (type_->is_corelib(interop_services, "HandleRef")) return parameter_only(Kind::handle_ref);
        if (type_->is_corelib(interop_services, "ArrayWithOffset")) return parameter_only(Kind::array_with_offset);
        bool is_decimal = type_->is_corelib("System", "Decimal");
        if (is_decimal && is_as(currency)) return scalar(Kind::currency, sizeof(int64_t));
        if (is_as(struct_address) && !declaration_.is_field && (is_decimal || type_->is_corelib("System", "Guid"))) {
            return {Kind::address, type_};
        }
        allow(structure);
        if (type_->is_corelib("System", "DateTime")) return scalar(Kind::date, sizeof(double));
        if (declaration_.is_field) return layout();
        check_generic_argument(type_);
        return layout_unless_generic();
    }

    const Conversion& layout() const { return layout_conversion(type_, declaration_.depth); }

    const Conversion& layout_unless_generic() const {
        if (type_->is_generic() && !layout().is_copy()) refuse("it is generic and not blittable");
        return layout();
    }

    Conversion of_custom() {
        if (declaration_.declarer == nullptr) refuse("only a parameter or a result can have a custom marshaler");
        reader_.serialized_string();  // a GUID and a native type's name, which .NET ignores
        reader_.serialized_string();
        const CustomMarshaler marshaler{reader_.serialized_string(), reader_.serialized_string(),
                                        declaration_.declarer};
        return {.kind = Kind::custom, .type = type_, .custom = declaration_.memory->keep(marshaler)};
    }

    Conversion of_reference() {
        if (is_as(custom)) return of_custom();
        if (type_->is(Known::string)) return of_string();
        if (type_->is_array()) return of_array();
        if (type_->is_generic()) refuse("it is generic");
        if (type_->is_corelib("System.Text", "StringBuilder") && !declaration_.is_field) {
            allow(narrow_text, wide_text, system_text, utf8_text);
            return {.kind = Kind::text_buffer, .type = type_, .format = text_format()};
        }
        if (type_->derives_from(type_->loader().known(Known::delegate))) {
            allow(function);
            return {Kind::delegate, type_};
        }
        for (auto [kind, name] :
             {std::pair(Kind::safe_handle, "SafeHandle"), {Kind::critical_handle, "CriticalHandle"}}) {
            if (!type_->derives_from(type_->loader().corelib_type(interop_services, name))) continue;
            allow();
            return {kind, type_};
        }
        allow(declaration_.is_field ? structure : struct_address);
        const Conversion& data = layout();
        Conversion pointer{.kind = Kind::object, .type = type_, .element = &data, .refusal = data.refusal};
        return declaration_.is_field ? in_place(Kind::inline_object, pointer, 1) : pointer;
    }

    TextFormat text_format() const {
        if (is_as(bstr, system_bstr)) return TextFormat::bstr;
        if (is_as(ansi_bstr)) return TextFormat::ansi_bstr;
        if (is_as(utf8_text)) return TextFormat::utf8;
        bool is_wide = is_as(wide_text, system_text) || (declaration_.is_wide && !is_as(narrow_text));
        return is_wide ? TextFormat::utf16 : TextFormat::ansi;
    }

    void size_in_place(Conversion& run, uint32_t length, uint32_t unit_size, uint32_t alignment) const {
        if (!declaration_.is_field) refuse("only a field can hold it by value");
        if (length == 0 || uint64_t{length} * unit_size > Type::max_size) refuse("its SizeConst is out of range");
        run.length = length;
        run.size = length * unit_size;
        run.alignment = alignment;
    }

    /// Turns a conversion to a pointer into one that stores the target inline in the enclosing struct.
    Conversion in_place(Kind kind, Conversion pointer, uint32_t length) const {
        pointer.kind = kind;
        size_in_place(pointer, length, pointer.element->size, pointer.element->alignment);
        return pointer;
    }

    Conversion of_string() {
        allow(narrow_text, wide_text, system_text, utf8_text, bstr, ansi_bstr, system_bstr, inline_text);
        Conversion text{
            .kind = is_as(inline_text) ? Kind::inline_text : Kind::text, .type = type_, .format = text_format()};
        uint32_t unit = declaration_.is_wide ? 2 : 1;
        if (is_as(inline_text)) size_in_place(text, next_number(0), unit, unit);
        return text;
    }

    uint32_t next_number(uint32_t absent) { return reader_.at_end() ? absent : reader_.compressed(); }

    /// Most elements ignore an `ArraySubType` that does not suit them.
    Conversion of_element() {
        if (type_->is(Known::string)) {
            allow(narrow_text, wide_text, system_text, bstr);
            return of_string();
        }
        if (type_->is_reference()) refuse("no array of objects but strings can");
        if (!type_->is_struct()) return of_scalar();
        if (type_->is_corelib("System", "DateTime") || type_->is_corelib("System", "Decimal")) {
            allow(structure);
            return of_struct();
        }
        return layout_unless_generic();
    }

    Conversion pointer_to_elements() {
        Declaration declaration = declaration_;
        declaration.descriptor = reader_.at_end() ? metadata::Bytes() : reader_.bytes(1);
        const Conversion& element = keep(Chooser(type_->element(), declaration).of_element());
        return {.kind = Kind::array, .type = type_, .element = &element, .refusal = element.refusal};
    }

    Conversion of_array() {
        allow(array, inline_array);
        if (is_as(inline_array)) {
            uint32_t length = next_number(1);
            return in_place(Kind::inline_array, pointer_to_elements(), length);
        }
        if (declaration_.is_field) refuse("an array field needs UnmanagedType.ByValArray");
        Conversion pointer = pointer_to_elements();
        pointer.length_parameter = next_number(Conversion::no_parameter);
        pointer.length = next_number(pointer.length_parameter == Conversion::no_parameter ? 1 : 0);
        bool parameter_was_given = (next_number(1) & 1) != 0;
        if (!parameter_was_given) pointer.length_parameter = Conversion::no_parameter;
        return pointer;
    }

    Type* type_;
    Declaration declaration_;
    metadata::BlobReader reader_;
    Unmanaged as_;
};

}  // namespace

metadata::Bytes descriptor_of(const metadata::Image& image, metadata::Token field_or_parameter) {
    metadata::Token row = image.field_marshal_of(field_or_parameter);
    return row ? image.field_marshal(row).native_type() : metadata::Bytes();
}

const Conversion& conversion_of(Type* type, const Declaration& declaration) {
    return type->is_void() ? unconverted(type, declaration.memory) : Chooser(type, declaration).choose();
}

const Conversion& unconverted(Type* type, types::Owner* memory) {
    if (memory == nullptr) memory = &owner_of(type);
    if (type->is_void()) return *memory->keep(Conversion{Kind::copy, type, 0, 1});
    if (type->is_byref() || !type->value_layout().references.empty()) {
        refuse_type(type, "it holds a reference, and marshalling is off");
    }
    if (type->value_layout().has_auto_layout) refuse_type(type, "it or a field of it has automatic layout");
    check_generic_argument(type);
    check_passes_by_value(type);
    return *memory->keep(Conversion{Kind::copy, type, type->size(), type->alignment()});
}

void check_passes_by_value(Type* type) {
    if (holds_int128(type)) refuse_type(type, ".NET does not pass Int128 or UInt128 by value");
}

void check_convertible(const Conversion& conversion) {
    if (!conversion.refusal.empty()) fail<types::TypeLoadError>("{}.", conversion.refusal);
}

}  // namespace kiln::vm::marshal
