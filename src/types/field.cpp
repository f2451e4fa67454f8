#include "types/field.hpp"

#include "metadata/signature.hpp"
#include "types/loader_state.hpp"
#include "types/names.hpp"

namespace kiln::types {

Field::Field(Type* owner, Token token)
    : owner_(owner),
      token_(token),
      flags_(static_cast<uint16_t>(image_of(owner).field(token).flags())),
      thread_static_(is_static() && !is_literal() && has_attribute("System", "ThreadStaticAttribute")),
      is_added_(assembly()->is_editable() && !image_of(owner).laid_out_fields_of(owner->token()).contains(token)) {}

Field* Type::field(Token declared) {
    Owner& owner = owner_of(this);
    auto matches = [&](Field* field) { return field->owner() == this && field->token() == declared; };
    return owner.intern(owner.fields, hash_of_member(this, declared), matches,
                        [&](Arena& arena) { return arena.make<Field>(this, declared); });
}

std::string_view Field::name() const { return image_of(owner_).field(token_).name(); }

Type* Field::type() {
    if (Type* known = type_.load(std::memory_order_acquire)) return known;
    const Image& image = image_of(owner_);
    BlobReader reader = at_field_type(image.reader(image.field(token_).signature()));
    Type* type = assembly()->read_type(reader, owner_->context());
    if (type->is_void()) fail<TypeLoadError>("The field '{}' is of type void.", full_name(this));
    return publish(type_, type);
}

bool Field::has_attribute(std::string_view name_space, std::string_view name) const {
    return static_cast<bool>(image_of(owner_).find_attribute(token_, name_space, name));
}

uint32_t Field::find_offset() {
    if (is_added_) fail<TypeLoadError>("The field '{}' has no offset, because a reload added it.", full_name(this));
    metadata::TokenRange declared = owner_->laid_out_field_tokens();
    if (!declared.contains(token_)) image_of(owner_).fail("damaged metadata: the types' field lists are out of order");
    const uint32_t* offsets = is_static() ? owner_->static_layout().offsets : owner_->field_layout().offsets;
    const uint32_t found = offsets[declared.index_of(token_)];
    offset_.store(found, std::memory_order_release);
    return found;
}

metadata::Bytes Field::rva_data() {
    if (type()->contains_references())
        fail<TypeLoadError>("The field '{}' has both initial data and references.", full_name(this));
    return image_of(owner_).field_data(token_, type()->size());
}

}  // namespace kiln::types
