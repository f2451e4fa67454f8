// The native (marshalled) field layout of a struct or class.

#include <algorithm>

#include "os/conventions.hpp"
#include "support/error.hpp"
#include "types/names.hpp"
#include "vm/exceptions/exceptions.hpp"
#include "vm/interop/conversion.hpp"
#include "vm/threads/thread.hpp"

namespace kiln::vm::marshal {

using Kind = Conversion::Kind;

/// How a type that `has_layout` is marshalled.
struct Layout {
    Conversion data;
    Conversion pointer;  ///< to an instance's data
};

namespace {

bool is_blittable(const FieldConversion& field) {
    return field.conversion->is_copy() && !field.conversion->type->is_corelib("System", "Decimal");
}

/// Places a type's fields as a C compiler would, a base class being like a first field.
class FieldPlacer {
public:
    FieldPlacer(Type* type, unsigned depth) : type_(type), depth_(depth) { place(type); }

    Conversion result() {
        Conversion data{.kind = Kind::fields,
                        .type = type_,
                        .size = static_cast<uint32_t>(std::max<uint64_t>(end_, 1)),
                        .alignment = alignment_};
        if (std::ranges::all_of(fields_, is_blittable)) use_managed_layout(data);
        for (const FieldConversion& field : fields_) {
            if (data.refusal.empty()) data.refusal = field.conversion->refusal;
        }
        data.fields = owner_of(type_).copy<FieldConversion>(fields_);
        return data;
    }

private:
    /// A blittable type keeps its managed layout, even where C would place its fields differently.
    void use_managed_layout(Conversion& data) {
        const types::ValueLayout& bytes = type_->is_value_type() ? type_->value_layout() : type_->field_layout().bytes;
        data.kind = Kind::copy;
        data.size = std::max(bytes.size - data_offset(), 1U);
        if (type_->is_value_type()) data.alignment = bytes.alignment;
        for (FieldConversion& field : fields_) field.native_offset = field.managed_offset;
    }

    uint32_t data_offset() const { return type_->is_value_type() ? 0 : Object::data_offset; }

    void place(Type* type) {
        if (!has_layout(type)) fail<Unmarshallable>("{} has no sequential or explicit layout", types::full_name(type));
        if (type->is_reference() && !type->parent()->is(Known::object)) place(type->parent());
        const metadata::Image& image = type->assembly()->image();
        uint32_t pack = UINT32_MAX;
        uint32_t declared_size = 0;
        if (metadata::Token token = image.class_layout_of(type->token())) {
            auto row = image.class_layout(token);
            if (row.packing_size() != 0) pack = row.packing_size();
            declared_size = row.class_size();
        }
        alignment_ = std::min(alignment_, pack);
        const uint64_t start = end_;
        const auto inherited = static_cast<ptrdiff_t>(fields_.size());
        for (Field* field : type->instance_fields()) add(field, start, pack);
        // .NET converts inherited fields last.
        std::rotate(fields_.begin(), fields_.begin() + inherited, fields_.end());
        if (declared_size != 0) {
            end_ = std::max(end_, start + declared_size);
        } else if (type->field_layout().inline_array_length == 0) {
            end_ = align_up(end_, alignment_);
        }
        check_size();
    }

    void check_size() const {
        if (end_ > Type::max_size) fail<Unmarshallable>("{} is too large to marshal", types::full_name(type_));
    }

    const Conversion& conversion_of_field(Field* field) const {
        using namespace metadata::type_flags;
        Type* owner = field->owner();
        const uint32_t char_set = owner->flags() & string_format_mask;
        const bool is_wide = char_set == unicode || (conventions::has_wide_text && char_set == auto_char);
        try {
            return conversion_of(field->type(), {descriptor_of(owner->assembly()->image(), field->token()), is_wide,
                                                 true, depth_ + 1, &owner_of(owner)});
        } catch (const Unmarshallable& error) {
            std::string message = fmt::format("Cannot marshal field '{}' of type '{}': {}", field->name(),
                                              types::full_name(owner), error.what());
            std::string_view kept(owner_of(owner).copy<char>(message).data(), message.size());
            return *owner_of(owner).keep(
                Conversion{.kind = Kind::refused, .type = field->type(), .size = 1, .alignment = 1, .refusal = kept});
        }
    }

    bool repeats_earlier_text(const FieldConversion& field) const {
        return field.conversion->kind == Kind::text && std::ranges::any_of(fields_, [&](const FieldConversion& other) {
                   return other.native_offset == field.native_offset && other.conversion->kind == Kind::text &&
                          other.conversion->format == field.conversion->format;
               });
    }

    void add(Field* field, uint64_t start, uint32_t pack) {
        using namespace metadata::type_flags;
        Type* owner = field->owner();
        const metadata::Image& image = owner->assembly()->image();
        const Conversion& conversion = conversion_of_field(field);
        const bool is_explicit = (owner->flags() & layout_mask) == explicit_layout;
        const uint32_t alignment = std::min(conversion.alignment, pack);
        const uint64_t offset = is_explicit ? start + image.field_layout(image.field_layout_of(field->token())).offset()
                                            : align_up(end_, alignment);
        const uint32_t repeats = std::max(owner->field_layout().inline_array_length, 1U);
        alignment_ = std::max(alignment_, alignment);
        end_ = std::max(end_, offset + uint64_t{repeats} * conversion.size);
        check_size();

        FieldConversion placed{field, &conversion, field->offset() - data_offset(), static_cast<uint32_t>(offset)};
        placed.is_alias = is_explicit && repeats_earlier_text(placed);
        // A blittable inline array needs only its first element described.
        for (uint32_t left = is_blittable(placed) ? 1 : repeats; left != 0; --left) {
            fields_.push_back(placed);
            placed.managed_offset += field->type()->size();
            placed.native_offset += conversion.size;
        }
    }

    Type* type_;
    unsigned depth_;
    uint64_t end_ = 0;
    uint32_t alignment_ = 1;
    std::vector<FieldConversion> fields_;
};

const Layout& layout_of(Type* type, unsigned depth) {
    if (!has_layout(type)) fail<Unmarshallable>("{} has no sequential or explicit layout", types::full_name(type));
    auto& cached = type->upper().native_layout;
    if (const Layout* known = cached.load(std::memory_order_acquire)) return *known;
    if (depth > Type::max_depth) {
        fail<types::TypeLoadError>("{} cannot be marshalled: it contains itself.", types::full_name(type));
    }
    Layout* made = owner_of(type).keep(Layout{FieldPlacer(type, depth).result(), {Kind::object, type}});
    made->pointer.element = &made->data;
    made->pointer.refusal = made->data.refusal;
    cached.store(made, std::memory_order_release);
    return *made;
}

}  // namespace

bool has_layout(Type* type) {
    using namespace metadata::type_flags;
    return type->is_defined() && (type->flags() & layout_mask) != auto_layout && !type->is(Known::string) &&
           !type->is_delegate() && !type->is_interface();
}

const Conversion& layout_conversion(Type* type, unsigned depth) { return layout_of(type, depth).data; }

const Conversion& instance_conversion(const Conversion& declared, Object* instance) {
    if (instance == nullptr || instance->type == declared.type) return declared;
    const Conversion& own = layout_of(instance->type, 0).pointer;
    if (!own.refusal.empty()) raise(current_thread(), "System.ArgumentException", own.refusal);
    return own;
}

}  // namespace kiln::vm::marshal
