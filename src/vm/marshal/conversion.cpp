#include "vm/marshal/conversion.hpp"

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
    narrow_text = 0x14,
    wide_text = 0x15,
    system_text = 0x16,
    inline_text = 0x17,
    structure = 0x1B,
    inline_array = 0x1E,
    native_int = 0x1F,
    native_uint = 0x20,
    function = 0x26,
    array = 0x2A,
    struct_address = 0x2B,
    hresult = 0x2D,
    utf8_text = 0x30,
    unspecified = 0x50,
};

constexpr uint32_t max_native_size = Type::max_size;

/// 0 unless it names a number.
uint32_t size_of_number(Unmanaged as) {
    using enum Unmanaged;
    if (as >= i1 && as <= u8) return 1U << (static_cast<int>(as) - static_cast<int>(i1)) / 2;
    if (as == r4 || as == hresult) return 4;
    return as == r8 || as == native_int || as == native_uint ? 8 : 0;
}

const Conversion& layout_at_depth(Type* type, unsigned depth);

/// Chooses the conversion of one parameter, field or element.
class Chooser {
public:
    Chooser(Type* type, const Declaration& declaration, unsigned depth)
        : type_(type),
          declaration_(declaration),
          reader_(declaration.descriptor),
          as_(reader_.at_end() ? Unmanaged::unspecified : static_cast<Unmanaged>(reader_.byte())),
          depth_(depth) {}

    const Conversion& choose() { return *type_->loader().keep(type_->is_reference() ? of_reference() : of_value()); }

private:
    [[noreturn]] void refuse(std::string_view reason) const {
        fail<Unmarshallable>("{} cannot be marshalled: {}", types::full_name(type_), reason);
    }

    /// Accepts no `MarshalAs`, or one of these.
    template <class... Allowed>
    void allow(Allowed... allowed) const {
        if (as_ == Unmanaged::unspecified || ((as_ == allowed) || ...)) return;
        refuse(fmt::format("kiln does not support it as UnmanagedType {}", static_cast<int>(as_)));
    }

    Conversion scalar(Kind kind, uint32_t size) const { return {kind, type_, size, size}; }

    Conversion of_value() const {
        using enum Unmanaged;
        if (type_->is_struct()) return of_struct();
        if (type_->is_byref()) refuse("it is a reference to a variable");
        if (type_->storage() == ElementType::boolean) {
            allow(boolean, i1, u1, i4, u4);
            return scalar(Kind::boolean, size_of_number(as_) == 1 ? 1 : 4);
        }
        if (type_->storage() == ElementType::char_) {
            allow(i1, u1, i2, u2);
            bool is_wide = as_ == unspecified ? declaration_.is_wide : size_of_number(as_) == 2;
            return is_wide ? scalar(Kind::copy, 2) : scalar(Kind::narrow_char, 1);
        }
        if (size_of_number(as_) != type_->size()) allow(function);
        return scalar(Kind::copy, type_->size());
    }

    Conversion of_struct() const {
        allow(Unmanaged::structure, Unmanaged::struct_address);
        if (type_->is_corelib("System", "DateTime")) return scalar(Kind::date, sizeof(double));
        if (type_->is_corelib("System.Runtime.InteropServices", "HandleRef") && !declaration_.is_field) {
            return {Kind::handle_ref, type_};
        }
        const Conversion& layout = layout_at_depth(type_, depth_ + 1);
        if (type_->is_generic() && !layout.is_copy() && !declaration_.is_field)
            refuse("it is generic and not blittable");
        return layout;
    }

    bool derives_from(std::string_view interop_class) const {
        return type_->derives_from(type_->loader().corelib_type("System.Runtime.InteropServices", interop_class));
    }

    Conversion of_reference() {
        if (type_->is(Known::string)) return of_string();
        if (type_->is_array()) return of_array();
        if (type_->is_generic()) refuse("it is generic");
        if (type_->is_corelib("System.Text", "StringBuilder") && !declaration_.is_field) {
            return {.kind = Kind::text_buffer, .type = type_, .is_wide = is_wide_text()};
        }
        if (type_->derives_from(type_->loader().known(Known::delegate))) {
            allow(Unmanaged::function);
            return {Kind::delegate, type_};
        }
        allow(Unmanaged::structure, Unmanaged::struct_address);
        if (derives_from("SafeHandle")) return {Kind::safe_handle, type_};
        if (derives_from("CriticalHandle")) return {Kind::critical_handle, type_};
        const Conversion& layout = layout_at_depth(type_, depth_ + 1);
        if (!declaration_.is_field) return {.kind = Kind::object, .type = type_, .element = &layout};
        return {Kind::inline_object, type_, layout.size, layout.alignment, false, 0, Conversion::no_parameter, &layout};
    }

    bool is_wide_text() const {
        using enum Unmanaged;
        allow(narrow_text, wide_text, system_text, utf8_text);
        return as_ == unspecified ? declaration_.is_wide : as_ == wide_text || as_ == system_text;
    }

    Conversion inline_run(Kind kind, uint32_t length, uint32_t unit_size, uint32_t alignment) const {
        if (!declaration_.is_field) refuse("only a field can hold it by value");
        if (length == 0 || uint64_t{length} * unit_size > max_native_size) refuse("its SizeConst is out of range");
        return {kind, type_, length * unit_size, alignment, declaration_.is_wide, length};
    }

    Conversion of_string() {
        if (as_ != Unmanaged::inline_text) return {.kind = Kind::text, .type = type_, .is_wide = is_wide_text()};
        uint32_t unit = declaration_.is_wide ? 2 : 1;
        return inline_run(Kind::inline_text, next_number(0), unit, unit);
    }

    uint32_t next_number(uint32_t absent) { return reader_.at_end() ? absent : reader_.compressed(); }

    const Conversion& next_element() {
        Declaration of_element{reader_.at_end() ? metadata::Bytes() : reader_.bytes(1), declaration_.is_wide, true};
        const Conversion& element = Chooser(type_->element(), of_element, depth_ + 1).choose();
        if (type_->element()->is_reference() && element.kind != Kind::text) refuse("its elements are objects");
        return element;
    }

    Conversion of_array() {
        allow(Unmanaged::array, Unmanaged::inline_array);
        if (as_ == Unmanaged::inline_array) {
            if (!type_->is_vector()) refuse("it has several dimensions");
            uint32_t length = next_number(1);
            const Conversion& element = next_element();
            Conversion run = inline_run(Kind::inline_array, length, element.size, element.alignment);
            run.element = &element;
            return run;
        }
        if (declaration_.is_field) refuse("an array field needs UnmanagedType.ByValArray");
        Conversion array{.kind = Kind::array, .type = type_, .element = &next_element()};
        array.length_parameter = next_number(Conversion::no_parameter);
        array.length = next_number(array.length_parameter == Conversion::no_parameter ? 1 : 0);
        bool parameter_was_given = (next_number(1) & 1) != 0;
        if (!parameter_was_given) array.length_parameter = Conversion::no_parameter;
        return array;
    }

    Type* type_;
    Declaration declaration_;
    metadata::BlobReader reader_;
    Unmanaged as_;
    unsigned depth_;
};

/// Places a type's fields as a C compiler would.
class NativeLayout {
public:
    NativeLayout(Type* type, unsigned depth) : type_(type), depth_(depth), image_(type->assembly()->image()) {
        if (metadata::Token token = image_.class_layout_of(type->token())) {
            auto row = image_.class_layout(token);
            if (row.packing_size() != 0) pack_ = row.packing_size();
            declared_size_ = row.class_size();
        }
    }

    Conversion build() {
        if (type_->is_reference() && !type_->parent()->is(Known::object)) inherit();
        uint64_t start = end_;
        for (Field* field : type_->instance_fields()) add(field, start);
        if (end_ > max_native_size) fail<Unmarshallable>("{} is too large to marshal", types::full_name(type_));
        auto size = static_cast<uint32_t>(declared_size_ != 0 ? std::max(end_, start + declared_size_)
                                                              : std::max<uint64_t>(align_up(end_, alignment_), 1));
        bool is_copy = std::all_of(fields_.begin(), fields_.end(), [](const FieldConversion& field) {
            return field.conversion->is_copy() && field.managed_offset == field.native_offset;
        });
        if (type_->is_reference()) is_copy &= Object::data_offset + size <= type_->shape().fixed_size;
        if (is_copy && type_->is_value_type()) {
            size = type_->size();
            alignment_ = type_->alignment();
        }
        return {.kind = is_copy ? Kind::copy : Kind::fields,
                .type = type_,
                .size = size,
                .alignment = alignment_,
                .fields = type_->loader().copy<FieldConversion>(fields_)};
    }

private:
    void inherit() {
        const Conversion& base = layout_at_depth(type_->parent(), depth_ + 1);
        fields_.assign(base.fields.begin(), base.fields.end());
        end_ = base.fields.empty() ? 0 : base.size;
        alignment_ = std::min(base.alignment, pack_);
    }

    bool has_flag(uint32_t mask, uint32_t value) const { return (type_->flags() & mask) == value; }

    void add(Field* field, uint64_t start) {
        using namespace metadata::type_flags;
        Declaration declaration{descriptor_of(image_, field->token()), has_flag(string_format_mask, unicode), true};
        const Conversion& conversion = Chooser(field->type(), declaration, depth_).choose();
        uint32_t alignment = std::min(conversion.alignment, pack_);
        alignment_ = std::max(alignment_, alignment);
        uint64_t offset = has_flag(layout_mask, explicit_layout)
                              ? start + image_.field_layout(image_.field_layout_of(field->token())).offset()
                              : align_up(end_, alignment);
        uint32_t managed_offset = field->offset() - (type_->is_value_type() ? 0 : Object::data_offset);
        // A blittable inline array needs only its first element described.
        uint32_t repeats = std::max(type_->field_layout().inline_array_length, 1U);
        for (uint32_t n = 0; n < (conversion.is_copy() ? 1 : repeats); ++n) {
            fields_.push_back({field, &conversion, managed_offset + n * field->type()->size(),
                               static_cast<uint32_t>(offset + n * conversion.size)});
        }
        end_ = std::max(end_, offset + uint64_t{repeats} * conversion.size);
    }

    Type* type_;
    unsigned depth_;
    const metadata::Image& image_;
    uint32_t pack_ = UINT32_MAX;
    uint32_t declared_size_ = 0;
    uint64_t end_ = 0;
    uint32_t alignment_ = 1;
    std::vector<FieldConversion> fields_;
};

const Conversion& layout_at_depth(Type* type, unsigned depth) {
    types::UserSlot& cached = type->user(user_slot::type_interop);
    if (void* known = cached.load(std::memory_order_acquire)) return *static_cast<const Conversion*>(known);
    if (!has_layout(type)) fail<Unmarshallable>("{} has no sequential or explicit layout", types::full_name(type));
    if (depth > Type::max_depth) fail<Unmarshallable>("{} contains itself", types::full_name(type));
    Conversion* made = type->loader().keep(NativeLayout(type, depth).build());
    cached.store(made, std::memory_order_release);
    return *made;
}

abi::Kind scalar_kind(Type* type) {
    switch (type->storage()) {
    case ElementType::void_: return abi::Kind::none;
    case ElementType::i1: return abi::Kind::i8;
    case ElementType::boolean:
    case ElementType::u1: return abi::Kind::u8;
    case ElementType::i2: return abi::Kind::i16;
    case ElementType::char_:
    case ElementType::u2: return abi::Kind::u16;
    case ElementType::i4: return abi::Kind::i32;
    case ElementType::u4: return abi::Kind::u32;
    case ElementType::r4: return abi::Kind::f32;
    case ElementType::r8: return abi::Kind::f64;
    default: return abi::Kind::u64;
    }
}

abi::Type bytes_as_they_are(Type* type) {
    if (!type->is_struct()) return abi::Type::scalar(scalar_kind(type));
    abi::Type aggregate{abi::Kind::aggregate, type->size(), type->alignment()};
    std::span<Field* const> fields = type->instance_fields();
    for (Field* field : fields) aggregate.members.push_back({bytes_as_they_are(field->type()), field->offset()});
    // A fixed buffer or an inline array declares only its first element.
    if (fields.size() == 1 && fields[0]->offset() == 0)
        aggregate.members[0].count = type->size() / fields[0]->type()->size();
    return aggregate;
}

}  // namespace

metadata::Bytes descriptor_of(const metadata::Image& image, metadata::Token field_or_parameter) {
    metadata::Token row = image.field_marshal_of(field_or_parameter);
    return row ? image.field_marshal(row).native_type() : metadata::Bytes();
}

bool asks_for_address(metadata::Bytes descriptor) {
    return !descriptor.empty() && descriptor[0] == static_cast<uint8_t>(Unmanaged::struct_address);
}

const Conversion& conversion_of(Type* type, const Declaration& declaration) {
    return type->is_void() ? unconverted(type) : Chooser(type, declaration, 0).choose();
}

const Conversion& unconverted(Type* type) {
    if (type->is_void()) return *type->loader().keep(Conversion{Kind::copy, type, 0, 1});
    if (type->is_reference() || (type->is_struct() && !type->value_layout().references.empty())) {
        fail<Unmarshallable>("{} holds a reference, and marshalling is off", types::full_name(type));
    }
    return *type->loader().keep(Conversion{Kind::copy, type, type->size(), type->alignment()});
}

bool has_layout(Type* type) {
    using namespace metadata::type_flags;
    return type->is_defined() && (type->flags() & layout_mask) != auto_layout && !type->is(Known::string);
}

const Conversion& layout_conversion(Type* type) { return layout_at_depth(type, 0); }

abi::Type native_type(const Conversion& conversion) {
    abi::Type aggregate{abi::Kind::aggregate, conversion.size, conversion.alignment};
    switch (conversion.kind) {
    case Kind::copy:
        if (!conversion.type->is_reference()) return bytes_as_they_are(conversion.type);
        [[fallthrough]];
    case Kind::fields:
        for (const FieldConversion& field : conversion.fields) {
            aggregate.members.push_back({native_type(*field.conversion), field.native_offset});
        }
        return aggregate;
    case Kind::inline_object: return native_type(*conversion.element);
    case Kind::inline_array:
        aggregate.members.push_back({native_type(*conversion.element), 0, conversion.length});
        return aggregate;
    case Kind::inline_text:
        aggregate.members.push_back({abi::Type::scalar(abi::Kind::u8), 0, conversion.size});
        return aggregate;
    case Kind::boolean:
    case Kind::narrow_char: return abi::Type::scalar(conversion.size == 1 ? abi::Kind::u8 : abi::Kind::i32);
    default: return abi::Type::scalar(conversion.kind == Kind::date ? abi::Kind::f64 : abi::Kind::pointer);
    }
}

}  // namespace kiln::vm::marshal
