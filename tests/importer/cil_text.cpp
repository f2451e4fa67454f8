#include "importer/cil_text.hpp"

#include <map>
#include <regex>
#include <sstream>

#include "support/error.hpp"

namespace kiln::importer {
namespace {

using types::Type;

/// The words of one line, and the types and members that they name.
class Line {
public:
    Line(types::Loader& loader, std::string text) : loader_(loader) {
        static const std::regex word(R"("[^"]*"|::|\[\]|[\w.`+-]+|[^\s,])");
        text = text.substr(0, text.find(';'));
        words_.assign(std::sregex_token_iterator(text.begin(), text.end(), word), {});
    }

    bool at_end() const { return next_ == words_.size(); }
    bool starts_with_label() const { return words_.size() > 1 && words_[1] == ":"; }

    std::string next() {
        if (at_end()) fail("the line that starts with '{}' ends too soon", words_.at(0));
        return words_[next_++];
    }

    bool accept(std::string_view word) {
        bool found = !at_end() && words_[next_] == word;
        if (found) ++next_;
        return found;
    }

    void expect(std::string_view word) {
        if (!accept(word)) fail("expected '{}' in the line that starts with '{}'", word, words_.at(0));
    }

    Type* type() {
        Type* type = named_type(next());
        if (accept("<")) type = loader_.instantiate(type, types_until(">"));
        for (;;) {
            if (accept("[]")) {
                type = loader_.vector_of(type);
            } else if (accept("&")) {
                type = loader_.byref_to(type);
            } else if (accept("*")) {
                type = loader_.pointer_to(type);
            } else {
                return type;
            }
        }
    }

    const types::Signature& signature() {
        Type* result = type();
        expect("(");
        std::vector<Type*> parameters = types_until(")");
        return *loader_.intern({result, parameters});
    }

    types::Field* field() {
        Type* owner = type();
        expect("::");
        return owner->get_field(next());
    }

    /// A generic method is found by its number of parameters.
    types::Method* method() {
        Type* owner = type();
        expect("::");
        std::string name = next();
        std::vector<Type*> arguments = accept("<") ? types_until(">") : std::vector<Type*>();
        expect("(");
        std::vector<Type*> parameters = types_until(")");
        if (!arguments.empty()) {
            return loader_.instantiate(owner->get_method(name, static_cast<int>(parameters.size())), arguments);
        }
        types::Method* found = owner->find_method(name, parameters);
        if (found == nullptr) fail("there is no method '{}' with these parameters", name);
        return found;
    }

private:
    std::vector<Type*> types_until(std::string_view end) {
        std::vector<Type*> types;
        while (!accept(end)) types.push_back(type());
        return types;
    }

    Type* named_type(const std::string& name) {
        static const std::map<std::string, std::string> keywords = {
            {"void", "Void"},     {"bool", "Boolean"},  {"char", "Char"},      {"int8", "SByte"},
            {"uint8", "Byte"},    {"int16", "Int16"},   {"uint16", "UInt16"},  {"int32", "Int32"},
            {"uint32", "UInt32"}, {"int64", "Int64"},   {"float32", "Single"}, {"float64", "Double"},
            {"nint", "IntPtr"},   {"string", "String"}, {"object", "Object"}};
        if (keywords.contains(name)) return loader_.corelib_type("System", keywords.at(name));
        size_t dot = name.rfind('.');
        return loader_.corelib_type(name.substr(0, dot), name.substr(dot + 1));
    }

    types::Loader& loader_;
    std::vector<std::string> words_;
    size_t next_ = 0;
};

class Assembler {
public:
    explicit Assembler(vm::StubBuilder& out) : out_(out) {}

    void add(Line line) {
        if (line.starts_with_label()) {
            out_.bind(label(line));
            line.next();
        }
        if (line.at_end() || line.accept("method")) return;
        if (line.accept("locals")) {
            while (!line.at_end()) out_.add_local(line.type());
        } else if (line.accept("try")) {
            add_clause(line);
        } else {
            add_instruction(line);
        }
        if (!line.at_end()) fail("unexpected '{}'", line.next());
    }

private:
    cil::Label label(Line& line) {
        auto [entry, is_new] = labels_.try_emplace(line.next());
        if (is_new) entry->second = out_.new_label();
        return entry->second;
    }

    void add_clause(Line& line) {
        cil::ClauseLabels clause{.try_begin = label(line), .try_end = label(line)};
        if (line.accept("catch")) {
            clause.kind = cil::ClauseKind::catch_;
            clause.catch_type = out_.token_of(line.type());
        } else if (line.accept("filter")) {
            clause.kind = cil::ClauseKind::filter;
            clause.filter_begin = label(line);
        } else if (line.accept("fault")) {
            clause.kind = cil::ClauseKind::fault;
        } else {
            line.expect("finally");
            clause.kind = cil::ClauseKind::finally;
        }
        clause.handler_begin = label(line);
        clause.handler_end = label(line);
        out_.add_clause(clause);
    }

    void add_instruction(Line& line) {
        using enum cil::OperandKind;
        std::string name = line.next();
        std::optional<cil::Op> op = cil::find_op(name);
        if (!op) fail("there is no opcode '{}'", name);
        switch (cil::info(*op).operand) {
        case none: out_.emit(*op); break;
        case f32: out_.emit_f32(std::stof(line.next())); break;
        case f64: out_.emit_f64(std::stod(line.next())); break;
        case target8:
        case target32: out_.emit(*op, label(line)); break;
        case targets: {
            std::vector<cil::Label> cases;
            while (!line.at_end()) cases.push_back(label(line));
            out_.emit_switch(cases);
            break;
        }
        case type:
        case token: out_.emit(*op, line.type()); break;
        case field: out_.emit(*op, line.field()); break;
        case method: out_.emit(*op, line.method()); break;
        case signature: out_.emit(*op, line.signature()); break;
        case string: {
            std::string quoted = line.next();
            out_.load_string(std::u16string(quoted.begin() + 1, quoted.end() - 1));
            break;
        }
        default: out_.emit(*op, int64_t{std::stoll(line.next(), nullptr, 0)});
        }
    }

    vm::StubBuilder& out_;
    std::map<std::string, cil::Label> labels_;
};

void assemble(vm::StubBuilder& out) {
    std::istringstream lines(*static_cast<const std::string*>(vm::stub_target(out.method)));
    Assembler assembler(out);
    for (std::string line; std::getline(lines, line);) assembler.add(Line(out.loader(), line));
}

}  // namespace

types::Method* method_from_text(vm::Runtime& runtime, const std::string& text) {
    Line heading(runtime.loader(), text.substr(0, text.find('\n')));
    heading.expect("method");
    return vm::make_stub(runtime, runtime.loader().corelib_type("System", "Object"), "Case", heading.signature(),
                         assemble, const_cast<std::string*>(&text));
}

}  // namespace kiln::importer
