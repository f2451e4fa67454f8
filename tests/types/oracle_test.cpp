// Compares layout, dispatch and casts with CoreCLR's, over the whole shared framework. See oracle.cs.

#include <sstream>

#include "os/emulation.hpp"
#include "os/files.hpp"
#include "os/subprocess.hpp"
#include "types/casting.hpp"
#include "types/dispatch.hpp"
#include "types/fixture.hpp"
#include "types/names.hpp"
#include "types/object.hpp"

namespace kiln::types {
namespace {

/// For ReadyToRun's sake, CoreCLR pads a base class that depends on another assembly to a whole word. kiln does not.
bool may_be_padded(Type* type) {
    if (type->assembly()->is_corelib() || !type->assembly()->image().pe().is_ready_to_run()) return false;
    for (Type* base = type->parent(); base != nullptr; base = base->parent()) {
        if (base->field_layout().bytes.size % 8 != 0) return true;
    }
    return false;
}

class Oracle {
public:
    Oracle(Loader& loader, const std::string& line) : loader_(loader), words_(line) {}

    void check() {
        std::string kind = next<std::string>();
        Type* subject = type();
        if (kind == "layout") return check_layout(subject);
        if (kind == "call") return check_call(subject);
        Type* target = type();
        EXPECT_EQ(can_cast(subject, target), next<bool>()) << full_name(subject) << " to " << full_name(target);
    }

private:
    template <class T = uint32_t>
    T next() {
        T value{};
        words_ >> value;
        return value;
    }

    Type* type() {
        char form = next<char>();
        if (form == 'V') return loader_.vector_of(type());
        if (form == 'M') {
            uint32_t rank = next();
            return loader_.array_of(type(), rank);
        }
        Assembly* assembly = loader_.probe(next<std::string>());
        Type* definition = assembly->resolve_type(Token(next()));
        std::vector<Type*> arguments(next());
        for (Type*& argument : arguments) argument = type();
        return arguments.empty() ? definition : loader_.instantiate(definition, arguments);
    }

    Method* method() {
        Type* owner = type();
        return owner->method(Token(next()));
    }

    void check_layout(Type* type) {
        using Table = MethodTable;
        uint32_t compared = Table::has_component_size | Table::contains_references | Table::has_finalizer | 0xF0000;
        compared |= type->is_array() || type->is(Known::string) ? Table::component_size_mask : Table::byref_like;
        // CoreCLR passes a few of CoreLib's handle structs as if they were primitives.
        if (type->is_struct() && type->assembly()->is_corelib() && !type->is_nullable()) compared &= ~0x30000U;
        std::vector<uint32_t> actual{type->size(), type->method_table().flags & compared,
                                     type->method_table().base_size};
        for (Field* field : type->instance_fields()) {
            actual.push_back(field->offset() - (type->is_value_type() ? 0 : Object::data_offset));
        }
        std::vector<uint32_t> expected(actual.size());
        for (uint32_t& value : expected) value = next();
        expected[1] &= compared;
        if (may_be_padded(type)) {
            actual.resize(2);
            expected.resize(2);
        }
        EXPECT_EQ(actual, expected) << full_name(type) << ": size, flags, base size, offsets";
        type->static_layout();
    }

    void check_call(Type* type) {
        Method* declaration = method();
        Method* expected = method();
        Method* actual = resolve_constrained(type, declaration);
        EXPECT_EQ(actual, expected) << full_name(type) << ": " << full_name(declaration) << " should reach "
                                    << full_name(expected) << ", not " << (actual ? full_name(actual) : "nothing");
        if (Dispatch dispatch = dispatch_of(declaration); dispatch.kind == Dispatch::vtable) {
            EXPECT_EQ(resolve_slot(type->complete(), dispatch.slot), resolve_virtual(type, declaration));
        }
    }

    Loader& loader_;
    std::istringstream words_;
};

/// Runs a program on the `dotnet` that owns the framework, with 16-byte vectors.
std::string run_on_dotnet(const std::string& assembly) {
    std::string root = files::parent(files::parent(files::parent(find_framework())));
    ProcessResult result = run_process({"env", "DOTNET_MaxVectorTBitWidth=128", root + "/dotnet", assembly});
    EXPECT_EQ(result.status, 0) << result.output.substr(result.output.size() -
                                                        std::min<size_t>(result.output.size(), 2000));
    return result.output;
}

TEST_F(TypesTest, AgreesWithDotnetOnTheWholeFramework) {
    if (is_emulated()) GTEST_SKIP() << "an emulated program cannot start that dotnet";
    std::string program = assembly_for("tests/types/oracle.cs");
    loader.load_file(program);
    std::istringstream lines(run_on_dotnet(program));
    size_t count = 0;
    for (std::string line; std::getline(lines, line); ++count) EXPECT_NO_THROW(Oracle(loader, line).check()) << line;
    EXPECT_GT(count, 50'000U);
}

/// Gives the number of tokens.
size_t resolve_every_reference(Assembly& assembly, const GenericContext& context) {
    const metadata::Image& image = assembly.image();
    for (Token token : image.rows(metadata::Table::member_ref)) {
        EXPECT_NO_THROW(assembly.is_field_token(token) ? void(assembly.resolve_field(token, context))
                                                       : void(assembly.resolve_method(token, context)))
            << assembly.name() << ' ' << image.member_ref(token).name();
    }
    return image.row_count(metadata::Table::member_ref);
}

TEST_F(TypesTest, ResolvesEveryMemberReferenceOfTheFramework) {
    std::vector<Type*> objects(32, loader.known(Known::object));
    size_t count = 0;
    for (const std::string& file : files::list(find_framework())) {
        if (file.ends_with(".dll"))
            count += resolve_every_reference(*loader.probe(files::stem(file)), {objects, objects});
    }
    EXPECT_GT(count, 30'000U);
}

}  // namespace
}  // namespace kiln::types
