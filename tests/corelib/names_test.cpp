// Checks types/corelib_name_list.hpp against the installed framework.

#include <kiln/abi.hpp>

#include "types/corelib_names.hpp"
#include "types/fixture.hpp"

namespace kiln::types {
namespace {

using CoreLibNames = TypesTest;

TEST_F(CoreLibNames, EveryTypeExists) {
    for (size_t i = 0; i < std::size(core_types); ++i) {
        SCOPED_TRACE(core_types[i].full_name);
        const auto which = static_cast<CoreType>(i);
        EXPECT_NO_THROW(EXPECT_TRUE(matches(resolve(loader, which), which)));
    }
}

TEST_F(CoreLibNames, EveryFieldHasItsTypeAndOffset) {
    for (size_t i = 0; i < std::size(core_fields); ++i) {
        const CoreMemberEntry& entry = core_fields[i];
        SCOPED_TRACE(testing::Message() << entry_of(entry.owner).full_name << "::" << entry.name);
        Field* field = nullptr;
        EXPECT_NO_THROW(field = resolve(loader, static_cast<CoreField>(i)));
        if (field == nullptr) continue;
        EXPECT_TRUE(matches(field->owner(), entry.owner));
        // It is padded to cache lines, which CoreLib takes to be twice as long on Arm.
        const bool is_padded =
            host_abi == Abi::aarch64 && static_cast<CoreField>(i) == CoreField::thread_pool_separated;
        EXPECT_EQ(bare_type(field), is_padded ? "CacheLineSeparated:768" : entry.type);
        if (entry.offset) {
            EXPECT_EQ(field->offset(), *entry.offset);
        }
    }
}

TEST_F(CoreLibNames, EveryMethodHasItsSignature) {
    for (size_t i = 0; i < std::size(core_methods); ++i) {
        const CoreMemberEntry& entry = core_methods[i];
        SCOPED_TRACE(testing::Message() << entry_of(entry.owner).full_name << "::" << entry.name);
        EXPECT_NO_THROW(EXPECT_EQ(bare_signature(resolve(loader, static_cast<CoreMethod>(i))), entry.type));
    }
}

TEST_F(CoreLibNames, TheDefaultComparersHaveNoFields) {
    using enum CoreType;
    for (CoreType comparer : {object_comparer, generic_comparer, nullable_comparer, enum_comparer, object_equality,
                              generic_equality, nullable_equality, enum_equality, string_equality}) {
        for (Type* type = resolve(loader, comparer); type != nullptr; type = type->parent())
            EXPECT_TRUE(type->instance_fields().empty()) << type->name();
    }
}

TEST_F(CoreLibNames, AFieldIsNotReadFromAnUnrelatedType) {
    Type* derived = resolve(loader, CoreType::file_load);
    EXPECT_EQ(offset_in(derived, CoreField::exception_message), derived->get_field("_message")->offset());
    EXPECT_THROW(offset_in(loader.known(Known::string), CoreField::exception_message), MissingFieldError);
}

}  // namespace
}  // namespace kiln::types
