#include "metadata/signature.hpp"

#include <gtest/gtest.h>

namespace kiln::metadata {
namespace {

using Blob = std::vector<uint8_t>;

TEST(Signature, IsReadHeadByHead) {
    // instance modopt(A) B<!!1> M<2>(int32[5, -3...])
    const Blob blob = {0x30, 2, 1, 0x20, 0x49, 0x15, 0x12, 0x08, 1, 0x1E, 1, 0x14, 0x08, 2, 1, 5, 2, 0, 0x7B};
    BlobReader in(blob);
    EXPECT_EQ(read_member_header(in), (MemberHeader{0x30, 2, 1}));
    EXPECT_EQ(peek_type_kind(in), ElementType::class_);
    EXPECT_EQ(read_modifier(in).value_or(TypeHead{}).token, Token(Table::type_ref, 0x12));
    EXPECT_FALSE(read_modifier(in));
    EXPECT_EQ(read_type_head(in).kind, ElementType::generic_inst);
    EXPECT_EQ(read_generic_type(in).token, Token(Table::type_def, 2));
    EXPECT_EQ(in.count(), 1U);
    EXPECT_EQ(read_type_head(in).index, 1U);

    EXPECT_EQ(read_type_head(in).kind, ElementType::array);
    EXPECT_EQ(read_type_head(in).kind, ElementType::i4);
    ArrayShape shape = read_array_shape(in);
    EXPECT_EQ(std::tuple(shape.rank, shape.size_count, shape.bound_count), std::tuple(2U, 1U, 2U));
    EXPECT_EQ(shape.sizes.compressed(), 5U);
    EXPECT_EQ(shape.bounds.compressed_signed(), 0);
    EXPECT_EQ(shape.bounds.compressed_signed(), -3);
    EXPECT_TRUE(in.at_end());
}

TEST(Signature, FindsPinnedLocalsBehindModifiers) {
    const Blob blob = {0x07, 2, 0x1F, 0x49, 0x45, 0x0E, 0x08};
    BlobReader in(blob);
    EXPECT_TRUE(is_locals_signature(in));
    EXPECT_EQ(read_locals_header(in), 2U);
    EXPECT_TRUE(peek_pinned(in));
    in.skip_type();
    EXPECT_FALSE(peek_pinned(in));
}

}  // namespace
}  // namespace kiln::metadata
