#include "metadata/table_builder.hpp"

#include <gtest/gtest.h>

#include <thread>

#include "metadata/image.hpp"

namespace kiln::metadata {
namespace {

std::vector<uint32_t> rows_in(TokenRange range) {
    std::vector<uint32_t> rows;
    for (const Token token : range) rows.push_back(token.row());
    return rows;
}

class TableBuilderTest : public testing::Test {
protected:
    Token add_type(std::string_view name) { return tables.add_row(Table::type_def, {0U, name, "N", 0U, 0U, 0U}); }
    Token add_field(std::string_view name) { return tables.add_row(Table::field, {0U, name, 0U}); }

    MemoryAccount account{0};
    std::unique_ptr<Image> image = Image::new_dynamic("dynamic", &account);
    TableBuilder& tables = *image->builder();
};

TEST_F(TableBuilderTest, ListsMembersThatWereAddedInAnyOrder) {
    const Token first = add_type("First"), second = add_type("Second");
    const Token a = add_field("a"), b = add_field("b"), c = add_field("c"), unowned = add_field("d");
    tables.add_member(first, c);
    const TokenRange earlier = image->fields_of(first);
    tables.add_member(second, b);
    tables.add_member(first, a);

    const TokenRange fields = image->fields_of(first);
    EXPECT_EQ(rows_in(fields), (std::vector<uint32_t>{1, 3}));
    EXPECT_EQ(rows_in(earlier), (std::vector<uint32_t>{3}));
    EXPECT_EQ(fields.index_of(c), 1U);
    EXPECT_FALSE(fields.contains(b));
    EXPECT_EQ(image->owner_of(b), second);
    EXPECT_THROW(image->owner_of(unowned), BadImage);
}

TEST_F(TableBuilderTest, FindsTheRowsOfASortedTableByKey) {
    const Token first = add_type("First"), second = add_type("Second");
    tables.put_row(Table::class_layout, {1U, 10U, second});
    tables.put_row(Table::class_layout, {2U, 20U, first});
    tables.put_row(Table::class_layout, {4U, 30U, second});
    EXPECT_EQ(image->row_count(Table::class_layout), 2U);
    EXPECT_EQ(image->class_layout(image->class_layout_of(first)).class_size(), 20U);
    EXPECT_EQ(image->class_layout(image->class_layout_of(second)).class_size(), 30U);
}

TEST_F(TableBuilderTest, InternsRowsAndStrings) {
    const Token row = tables.intern_row(Table::module_ref, {"libc"});
    EXPECT_NE(tables.intern_row(Table::module_ref, {"libm"}), row);
    EXPECT_EQ(tables.intern_row(Table::module_ref, {"libc"}), row);
    EXPECT_EQ(tables.add_user_string(u"text"), tables.add_user_string(u"text"));
    EXPECT_EQ(image->user_string(tables.add_user_string(u"text")).size(), 8U);
    EXPECT_TRUE(tables.add_user_string(u""));
}

TEST_F(TableBuilderTest, RefusesTokensThatDoNotFit) {
    const Token type = add_type("Type"), field = add_field("field");
    EXPECT_THROW(tables.set(type, columns::TypeDefRow::extends, field), BadImage);
    EXPECT_THROW(tables.set_flags(Token(Table::field, 2), columns::FieldRow::flags, 0, 1), BadImage);
    EXPECT_THROW(image->field(2), BadImage);
}

TEST_F(TableBuilderTest, ChargesItsMemoryUntilItIsDestroyed) {
    tables.add_data({}, 1 << 20);
    EXPECT_GT(account.used(MemoryKind::types), 1U << 20);
    image.reset();
    EXPECT_EQ(account.used(MemoryKind::types), 0U);
}

TEST_F(TableBuilderTest, CanBeReadWhileItGrows) {
    constexpr uint32_t count = 20000;
    const Token type = add_type("Type");
    const std::string_view name = image->type_def(type).name();
    std::jthread writer([&] {
        for (uint32_t row = 1; row <= count; ++row) tables.add_member(type, add_field(std::to_string(row)));
    });
    for (uint32_t seen = 0; seen < count; std::this_thread::yield()) {
        const TokenRange fields = image->fields_of(type);
        for (; seen < fields.size(); ++seen) ASSERT_EQ(image->field(fields[seen]).name(), std::to_string(seen + 1));
        const uint32_t last = image->row_count(Table::field);
        ASSERT_TRUE(last == 0 || image->field(last).name() == std::to_string(last));
    }
    EXPECT_EQ(name, "Type");
}

}  // namespace
}  // namespace kiln::metadata
