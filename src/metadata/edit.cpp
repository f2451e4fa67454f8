#include "metadata/edit.hpp"

#include "metadata/signature.hpp"

namespace kiln::metadata {

uint32_t data_size_of(const Image& image, Token field) {
    using enum ElementType;
    BlobReader reader = at_field_type(image.reader(image.field(field).signature()));
    reader.skip_modifiers();
    const TypeHead head = read_type_head(reader);
    if (head.kind == boolean || head.kind == i1 || head.kind == u1) return 1;
    if (head.kind == char_ || head.kind == i2 || head.kind == u2) return 2;
    if (head.kind == i4 || head.kind == u4 || head.kind == r4) return 4;
    if (head.kind == i8 || head.kind == u8 || head.kind == r8) return 8;
    const Token layout = head.token.table() == Table::type_def ? image.class_layout_of(head.token) : Token();
    if (!layout) image.fail("a field with initial data is of a type that has no explicit size");
    return image.class_layout(layout).class_size();
}

}  // namespace kiln::metadata
