#include "metadata/image_writer.hpp"

#include <algorithm>

#include <gtest/gtest.h>

#include "metadata/image.hpp"

namespace kiln::metadata {
namespace {

ImageWriter new_assembly() {
    ImageWriter writer;
    writer.add_row(Table::module, {0U, "Written.dll", 0U, 0U, 0U});
    writer.add_row(Table::assembly, {0U, 1U, 2U, 3U, 4U, 0U, 0U, "Written", 0U});
    return writer;
}

Token add_type(ImageWriter& writer, std::string_view name, Token base = {}) {
    return writer.add_row(Table::type_def, {type_flags::public_, name, "Space", base, writer.next_row(Table::field),
                                            writer.next_row(Table::method_def)});
}

TEST(BlobWriter, WritesCompressedIntegersInTheFewestBytes) {
    const std::pair<uint32_t, uint32_t> cases[] = {{0, 1},      {0x7F, 1},   {0x80, 2},
                                                   {0x3FFF, 2}, {0x4000, 4}, {0x1FFFFFFF, 4}};
    for (const auto& [value, size] : cases) {
        BlobWriter out;
        EXPECT_EQ(out.compressed(value).size(), size);
        EXPECT_EQ(BlobReader(out.bytes()).compressed(), value);
    }
}

TEST(ImageWriter, WritesWhatImageReads) {
    ImageWriter writer = new_assembly();
    const Token library = writer.add_row(Table::assembly_ref, {10U, 0U, 0U, 0U, 0U, 0U, "Library", 0U, 0U});
    const Token base = writer.add_row(Table::type_ref, {library, "Base", "Other"});
    const Token empty = add_type(writer, "Empty");
    const Token type = add_type(writer, "Café", base);
    const std::vector<uint8_t> signature = {0x20, 1, 0x01, 0x13, 0};
    const Token method =
        writer.add_row(Table::method_def, {0U, 3U, 6U, "Run", Bytes(signature), writer.next_row(Table::param)});
    const Token parameter = writer.add_row(Table::generic_param, {0U, 0U, type, "T"});

    const auto image = Image::from_bytes(writer.to_bytes(), "written");
    EXPECT_EQ(image->runtime_version(), "v4.0.30319");
    EXPECT_EQ(image->identity().name, "Written");
    EXPECT_EQ(image->identity().version[3], 4);
    EXPECT_EQ(image->type_name(type), (TypeName{"Space", "Café"}));
    EXPECT_EQ(image->type_def(type).extends(), base);
    EXPECT_EQ(image->identity_of(image->type_ref(base).scope()).name, "Library");
    EXPECT_TRUE(image->methods_of(empty).empty());
    EXPECT_EQ(image->owner_of(method), type);
    EXPECT_EQ(image->method_def(method).flags(), 6U);
    EXPECT_TRUE(std::ranges::equal(image->method_def(method).signature(), signature));
    EXPECT_EQ(image->generic_params_of(type).first(), parameter);
}

TEST(ImageWriter, WidensIndicesForLargeHeapsAndTables) {
    ImageWriter writer = new_assembly();
    const std::vector<uint8_t> large(70'000, 7);
    writer.add_row(Table::type_spec, {Bytes(large)});
    const Token after = writer.add_row(Table::type_spec, {Bytes(large).first(3)});
    Token base;
    for (int i = 0; i < 17'000; ++i) base = writer.add_row(Table::type_ref, {0U, "Base" + std::to_string(i), 0U});
    const Token type = add_type(writer, "Last", base);

    const auto image = Image::from_bytes(writer.to_bytes(), "written");
    EXPECT_EQ(image->type_name(image->type_def(type).extends()).name, "Base16999");
    EXPECT_EQ(image->type_spec(1).signature().size(), large.size());
    EXPECT_EQ(image->type_spec(after).signature().size(), 3U);
}

TEST(ImageWriter, RefusesCellsThatDoNotFitTheirColumns) {
    EXPECT_THROW(ImageWriter().add_row(Table::module_ref, {"one", "too many"}), InternalError);
    EXPECT_THROW(ImageWriter().add_row(Table::type_spec, {"not a blob"}), InternalError);
    EXPECT_THROW(ImageWriter().add_row(Table::type_ref, {Token(Table::field, 1), "T", 0U}), BadImage);
}

}  // namespace
}  // namespace kiln::metadata
