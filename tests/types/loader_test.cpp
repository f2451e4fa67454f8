#include <thread>

#include "os/files.hpp"
#include "types/casting.hpp"
#include "types/constraints.hpp"
#include "types/dispatch.hpp"
#include "types/fixture.hpp"
#include "types/names.hpp"
#include "types/object.hpp"

namespace kiln::types {
namespace {

using Offsets = std::vector<uint32_t>;

Offsets offsets(std::span<const uint32_t> list) { return {list.begin(), list.end()}; }

template <class Expected, class Action>
void expect_error(const Action& action, const std::string& part) {
    try {
        action();
        ADD_FAILURE() << "no error about " << part;
    } catch (const Expected& error) {
        EXPECT_NE(std::string(error.what()).find(part), std::string::npos) << error.what();
    }
}

class Samples : public TypesTest {
protected:
    Type* sample(std::string_view name) { return samples->get_type("", name); }
    Type* i32() { return loader.known(Known::i32); }
    Type* string() { return loader.known(Known::string); }

    /// Loads a copy of the samples in which the bytes at `place`, within the original, are replaced.
    Assembly* damaged(const void* place, const std::vector<uint8_t>& replacement) {
        metadata::Bytes file = samples->image().pe().file();
        std::vector<uint8_t> bytes(file.begin(), file.end());
        std::copy(replacement.begin(), replacement.end(),
                  bytes.begin() + (static_cast<const uint8_t*>(place) - file.data()));
        return loader.load_bytes(std::move(bytes), place);
    }

    const uint8_t* field_signature(std::string_view type) {
        return samples->image().field(sample(type)->field_tokens().first()).signature().data();
    }

    uint8_t coded(std::string_view type) { return static_cast<uint8_t>(sample(type)->token().row() << 2); }

    Assembly* samples = loader.load_file(assembly_for("tests/types/samples.cs"));
};

TEST_F(Samples, RefusesCyclicInheritance) {
    const metadata::Image& image = samples->image();
    const uint8_t* base = image.type_spec(image.type_def(sample("Cyclic")->token()).extends()).signature().data();
    Assembly* assembly = damaged(base + 2, {coded("Cyclic")});
    expect_error<TypeLoadError>([&] { assembly->get_type("", "Cyclic"); }, "derives from itself");
}

TEST_F(Samples, RefusesAStructThatContainsItself) {
    Type* outer = damaged(field_signature("Outer") + 2, {coded("Outer")})->get_type("", "Outer");
    expect_error<TypeLoadError>([&] { outer->size(); }, "contains itself");
}

TEST_F(Samples, RefusesASignatureThatCallsAClassAStruct) {
    Type* outer = damaged(field_signature("Outer") + 2, {coded("Cyclic")})->get_type("", "Outer");
    expect_error<TypeLoadError>([&] { outer->size(); }, "value type mismatch");
}

TEST_F(Samples, RefusesEndlessExpansion) {
    Assembly* assembly = damaged(field_signature("Wrapper`1") + 1, {static_cast<uint8_t>(ElementType::var), 0});
    Type* endless = loader.instantiate(assembly->get_type("", "Endless`1"), i32());
    expect_error<TypeLoadError>([&] { endless->size(); }, "nest more than 200 deep");

    Type* pair = loader.corelib_type("System", "Tuple`2");
    Type* type = i32();
    for (unsigned i = 0; i < Type::max_nesting; ++i) type = loader.instantiate(pair, std::vector{type, type});
    EXPECT_LT(full_name(type).size(), 10'000U);
    expect_error<TypeLoadError>([&] { loader.vector_of(type); }, "more than 1000 deep");
}

TEST_F(Samples, RefusesABaseThatMentionsAnExpansionOfItsHeir) {
    Type* type = loader.instantiate(sample("Recursive`1"), i32());
    EXPECT_EQ(full_name(type->parent()), "Base`1[Recursive`1[Recursive`1[System.Int32]]]");
    expect_error<TypeLoadError>([&] { type->complete(); }, "expand without end");
}

TEST_F(Samples, RefusesAReferenceUnderAnInteger) {
    expect_error<TypeLoadError>([&] { sample("Punned")->size(); }, "overlapped by a non-object field");
}

TEST_F(Samples, NamesWhatIsMissing) {
    const metadata::Image& image = samples->image();
    auto resolve_all = [&](Assembly* assembly) {
        for (Token token : image.rows(metadata::Table::member_ref))
            assembly->resolve_method(token, {std::vector{i32()}});
    };
    auto misspell = [&](metadata::Table table, std::string_view name) {
        for (Token token : image.rows(table)) {
            std::string_view found = table == metadata::Table::member_ref ? image.member_ref(token).name()
                                     : table == metadata::Table::type_ref ? image.type_ref(token).name()
                                                                          : image.assembly_ref(token).name();
            if (found == name) return damaged(found.data(), {'X'});
        }
        return samples;
    };
    expect_error<MissingMethodError>([&] { resolve_all(misspell(metadata::Table::member_ref, "WriteLine")); },
                                     "System.Console.XriteLine");
    expect_error<TypeLoadError>([&] { resolve_all(misspell(metadata::Table::type_ref, "Object")); }, "System.Xbject");
    expect_error<FileNotFoundError>([&] { resolve_all(misspell(metadata::Table::assembly_ref, "System.Runtime")); },
                                    "Xystem.Runtime");
    expect_error<FileNotFoundError>([&] { loader.load_file("no/such.dll"); }, "no/such.dll");
    expect_error<MissingFieldError>([&] { sample("Statics")->get_field("z"); }, "Statics.z");
}

TEST_F(TypesTest, RefusesReferenceAssemblies) {
    std::string packs = find_framework() + "/../../../packs/Microsoft.NETCore.App.Ref/";
    if (!files::is_directory(packs)) GTEST_SKIP() << "a cross build's framework has no reference assemblies";
    std::string path = packs + files::list(packs).back() + "/ref/";
    path += files::list(path).back() + "/System.Linq.dll";
    expect_error<metadata::BadImage>([&] { loader.load_file(path); }, "reference assembly");
}

TEST_F(Samples, GivesStaticsBlocksOfTheirOwn) {
    Type* type = sample("Statics");
    const StaticLayout& layout = type->static_layout();
    EXPECT_EQ(layout.shared.size, 32U);
    EXPECT_EQ(offsets(layout.shared.references),
              (Offsets{type->get_field("b")->offset(), type->get_field("c")->offset()}));
    EXPECT_EQ(layout.per_thread.size, 8U);
    EXPECT_EQ(offsets(layout.per_thread.references), Offsets{0});
    EXPECT_TRUE(type->get_field("e")->is_thread_static());
}

TEST_F(Samples, FollowsCovariantAndGenericOverrides) {
    Type* kitten = sample("Kitten");
    EXPECT_EQ(resolve_virtual(kitten, sample("Animal")->get_method("Clone")), kitten->get_method("Clone"));
    Method* visit = loader.instantiate(sample("Animal")->get_method("Visit"), std::vector{i32()});
    EXPECT_EQ(dispatch_of(visit).key, visit);
    EXPECT_EQ(full_name(resolve_virtual(kitten, visit)), "System.Void Cat::Visit[System.Int32](System.Int32)");
    EXPECT_EQ(kitten->lookup(visit)->value, reinterpret_cast<uintptr_t>(resolve_virtual(kitten, visit)));
}

TEST_F(Samples, DispatchesOnBoxesArraysAndVariants) {
    Method* to_string = loader.known(Known::object)->get_method("ToString");
    uint32_t slot = dispatch_of(to_string).slot;
    EXPECT_EQ(i32()->complete()->vtable()[slot].load()->callable_kind, CallableKind::resolver);
    EXPECT_EQ(resolve_slot(i32(), slot), loader.unboxing_entry(i32()->get_method("ToString", 0)));

    Type* objects = loader.instantiate(loader.corelib_type("System.Collections.Generic", "IEnumerable`1"),
                                       loader.known(Known::object));
    Method* enumerate = objects->get_method("GetEnumerator");
    EXPECT_EQ(qualified_name(resolve_virtual(loader.vector_of(string()), enumerate)),
              "System.SZArrayHelper::GetEnumerator[System.Object]");
    Type* list = loader.instantiate(loader.corelib_type("System.Collections.Generic", "List`1"), string());
    EXPECT_EQ(resolve_virtual(list, enumerate)->owner(), list);
    EXPECT_EQ(resolve_virtual(i32(), enumerate), nullptr);
}

TEST_F(Samples, ChecksConstraints) {
    auto violation = [&](Type* first, Type* second) {
        std::vector arguments{first, second};
        return find_constraint_violation(sample("Constrained`2")->arguments(), arguments, {arguments});
    };
    EXPECT_EQ(violation(sample("Cat"), i32()), -1);
    EXPECT_EQ(violation(string(), i32()), 0);
    EXPECT_EQ(violation(i32(), i32()), 0);
    EXPECT_EQ(violation(sample("Cat"), sample("Inner")), 1);
    EXPECT_EQ(violation(sample("Cat"), loader.instantiate(loader.known(Known::nullable), i32())), 1);
}

TEST_F(TypesTest, MirroredLayoutsMatchCoreLib) {
    auto offset = [&](Known type, std::string_view field) { return loader.known(type)->get_field(field)->offset(); };
    EXPECT_EQ(offset(Known::string, "_stringLength"), String::length_offset);
    EXPECT_EQ(offset(Known::string, "_firstChar"), String::chars_offset);
    EXPECT_EQ(offset(Known::runtime_type, "m_handle"), RuntimeType::handle_offset);
    EXPECT_EQ(offset(Known::delegate, "_target"), Delegate::target_offset);
    EXPECT_EQ(offset(Known::delegate, "_methodPtr"), Delegate::method_offset);
    EXPECT_EQ(offset(Known::delegate, "_methodPtrAux"), Delegate::auxiliary_method_offset);
    EXPECT_EQ(offset(Known::multicast_delegate, "_invocationList"), Delegate::invocation_list_offset);
    EXPECT_EQ(offset(Known::multicast_delegate, "_invocationCount"), Delegate::invocation_count_offset);
    auto mirrored = [&](std::string_view type, std::string_view field) {
        return loader.corelib_type("System.Runtime.CompilerServices", type)->get_field(field)->offset();
    };
    EXPECT_EQ(mirrored("MethodTable", "ParentMethodTable"), offsetof(MethodTable, parent));
    EXPECT_EQ(mirrored("MethodTable", "ElementType"), offsetof(MethodTable, element_handle));
    EXPECT_EQ(mirrored("MethodTable", "NullableValueAddrOffset"), offsetof(MethodTable, nullable));
    EXPECT_EQ(mirrored("MethodTableAuxiliaryData", "ExposedClassObjectRaw"), offsetof(AuxiliaryData, runtime_type));
    EXPECT_EQ(mirrored("TypeDesc", "_exposedClassObject"), offsetof(MethodTable, type_desc_runtime_type));
}

TEST_F(TypesTest, ThreadsThatRaceGetTheSameTypes) {
    auto load_all = [&](std::vector<const void*>& seen) {
        Assembly* assembly = loader.probe("System.Collections");
        for (Token token : assembly->image().rows(metadata::Table::type_def)) {
            Type* type = assembly->resolve_type(token)->complete();
            seen.insert(seen.end(), {type, &type->field_layout(), loader.vector_of(type), type->interfaces().data()});
            for (Token method : type->method_tokens()) seen.push_back(&type->method(method)->signature());
        }
    };
    std::vector<const void*> first, second;
    std::thread other([&] { load_all(first); });
    load_all(second);
    other.join();
    EXPECT_EQ(first, second);
}

}  // namespace
}  // namespace kiln::types
