// Compares kiln's readers with System.Reflection.Metadata, through reference.cs.
#include <fmt/core.h>

#include <sstream>

#include "cil/body.hpp"
#include "hosting/installation.hpp"
#include "inspect/fixtures.hpp"
#include "metadata/pdb.hpp"
#include "os/subprocess.hpp"

namespace kiln::metadata {
namespace {

using Lines = std::vector<std::string>;

const std::string& reference_path() {
    static const std::string path = assembly_for("tests/inspect/reference.cs");
    return path;
}

void expect_reference_prints(Lines command, const Lines& ours) {
    command.insert(command.begin(), {hosting::find_sdk().dotnet, reference_path()});
    ProcessResult result = run_process(command);
    ASSERT_EQ(result.status, 0) << result.output.substr(0, 2000);
    std::istringstream theirs(result.output);
    size_t count = 0;
    for (std::string line; std::getline(theirs, line); ++count) ASSERT_EQ(ours.at(count), line) << "line " << count;
    EXPECT_EQ(count, ours.size());
}

unsigned encoding(cil::Op op) {
    auto number = static_cast<unsigned>(op);
    return number < 0x100 ? number : 0xFE00 + number - 0x100;
}

/// One line for each type and each method: its token, and a hash of what was read about it.
class Description {
public:
    Lines lines;

    void add(const Image& image) {
        AssemblyIdentity identity = image.identity();
        const uint16_t* version = identity.version;
        lines.push_back(fmt::format("{} {}.{}.{}.{}", identity.name, version[0], version[1], version[2], version[3]));
        for (Token type : image.rows(Table::type_def)) add_type(image, type);
        for (Token method : image.rows(Table::method_def)) add_method(image, method);
    }

private:
    void mix(uint64_t value) { hash_ = (hash_ ^ value) * 0x100000001B3 + 1; }
    void mix(Token token) { mix(token ? token.value : 0); }
    void mix(std::string_view text) {
        for (uint8_t unit : text) mix(unit);
    }
    void mix(TokenRange tokens) {
        for (Token token : tokens) mix(token);
    }
    template <class... Values>
    void mix_all(Values... values) {
        (mix(values), ...);
    }
    void report(Token token) { lines.push_back(fmt::format("{:08X} {:X}", token.value, std::exchange(hash_, 0))); }

    void add_type(const Image& image, Token type) {
        TypeDefRow row = image.type_def(type);
        Token layout = image.class_layout_of(type);
        mix_all(row.name_space(), row.name(), row.extends(), image.enclosing_type_of(type),
                layout ? image.class_layout(layout).class_size() : 0, image.fields_of(type), image.methods_of(type),
                image.properties_of(type), image.events_of(type), image.interface_impls_of(type),
                image.method_impls_of(type));
        for (Token attribute : image.custom_attributes_of(type)) mix(image.custom_attribute(attribute).constructor());
        report(type);
    }

    void add_method(const Image& image, Token method) {
        MethodDefRow row = image.method_def(method);
        mix_all(row.name(), image.owner_of(method), row.signature().size(), image.params_of(method),
                image.generic_params_of(method));
        if (image.has_body(method)) mix_body(image.method_body(method));
        report(method);
    }

    void mix_body(const MethodBody& body) {
        mix_all(body.max_stack, body.init_locals, body.locals);
        for (const cil::Instruction& instruction : cil::decode_body(body.code, body.clauses).instructions) {
            mix_all(instruction.offset, encoding(instruction.op));
            if (instruction.info().operand != cil::OperandKind::none) mix(instruction.operand);
            if (instruction.op == cil::Op::switch_) instruction.for_each_target([&](uint32_t target) { mix(target); });
        }
        for (const ExceptionClause& c : body.clauses) {
            mix_all(static_cast<unsigned>(c.kind), c.try_offset, c.try_length, c.handler_offset, c.handler_length);
            if (c.kind == ClauseKind::catch_ || c.kind == ClauseKind::filter) mix(c.class_or_filter);
        }
    }

    uint64_t hash_ = 0;
};

TEST(Reference, AgreesOnEveryOpcode) {
    Lines lines;
    for (unsigned number = 0; number < cil::op_limit; ++number) {
        auto op = static_cast<cil::Op>(number);
        const cil::OpInfo& info = cil::info(op);
        if (info.size == 0 || op == cil::Op::no) continue;  // System.Reflection.Emit lacks `no.`
        lines.push_back(fmt::format("{:X} {} {} {}", encoding(op), cil::name(op), info.pops, info.pushes));
    }
    expect_reference_prints({"opcodes"}, lines);
}

TEST(Reference, AgreesOnEveryTypeAndBodyOfTheFramework) {
    Lines command{"assemblies"};
    Description description;
    for (const std::string& path : inspect::framework_assemblies()) {
        command.push_back(path);
        description.add(*Image::open(path));
    }
    EXPECT_GT(description.lines.size(), 100'000U);
    expect_reference_prints(command, description.lines);
}

TEST(Reference, AgreesOnSequencePointsAndLocalNames) {
    for (const std::string& path : {inspect::sample_path(), reference_path()}) {
        auto image = Image::open(path);
        auto pdb = Pdb::open_for(*image);
        ASSERT_TRUE(pdb);
        Lines lines;
        for (Token method : image->rows(Table::method_def)) {
            for (const SequencePoint& p : pdb->sequence_points(method)) {
                lines.push_back(fmt::format("{} {} {} {}:{}-{}:{}", method.row(), p.offset,
                                            pdb->document_path(p.document), p.line, p.column, p.end_line,
                                            p.end_column));
            }
            for (auto [slot, name, offset, length] : pdb->local_names(method)) {
                lines.push_back(fmt::format("{} {} {} {} {}", method.row(), slot, name, offset, length));
            }
        }
        expect_reference_prints({"pdb", inspect::pdb_path(path)}, lines);
    }
}

}  // namespace
}  // namespace kiln::metadata
