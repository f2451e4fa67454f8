#include "assembler/text/sections.hpp"

#include <utility>

#include "assembler/text/data.hpp"
#include "assembler/text/expression.hpp"
#include "assembler/text/lines.hpp"
#include "support/error.hpp"

namespace kiln::assembler {
namespace {

using enum Section::Kind;

/// Nothing for a section that is not loaded. `flags` are those of GNU as.
std::optional<Section::Kind> kind_of(std::string_view name, std::string_view flags) {
    auto starts = [&](std::initializer_list<std::string_view> stems) {
        return std::any_of(stems.begin(), stems.end(), [&](std::string_view stem) { return name.starts_with(stem); });
    };
    if (starts({".tdata", ".tbss"})) fail("thread-local variables are not supported");
    if (starts({".init_array", ".fini_array", ".preinit_array", ".ctors", ".dtors"})) {
        fail("constructors and destructors (`{}`) are not supported, since nothing would run them", name);
    }
    if (starts({".debug", ".note", ".comment", ".eh_frame", ".gcc_except_table", ".llvm", ".linker-options"}))
        return std::nullopt;
    if (starts({".text", ".code", "_text"})) return code;
    if (starts({".rodata", ".rdata", ".data.rel.ro", ".const", "const"})) return constants;
    if (starts({".data", ".bss", "_data", "_bss"})) return variables;
    auto has = [&](char flag) { return flags.find(flag) != std::string_view::npos; };
    if (has('w') && has('x')) fail("a section cannot be both writable and executable");
    if (!has('a')) fail("the section `{}` is of no known kind: use `.text`, `.rodata`, `.data` or `.bss`", name);
    return has('x') ? code : has('w') ? variables : constants;
}

}  // namespace

bool Sections::accept_directive() {
    const std::string& key = lexer_.peek().key;
    bool is_masm = scope_.dialect().is(Dialect::Family::masm);
    if (!key.starts_with('.') && key != "section" && key != "segment" && !is_masm) return false;
    if (lexer_.peek(1).key == ":") return false;
    if (is_one_of(key, {".text", ".code", ".data", ".data?", ".bss", ".const", ".rodata"})) {
        if (lexer_.peek(1).type != Token::Type::end) fail("subsections are not supported");
        enter(key == ".code" ? ".text" : key);
    } else if (is_one_of(key, {"section", "segment", ".section", ".pushsection"})) {
        if (key == ".pushsection") pushed_.push_back(current_);
        enter_named();
    } else if (is_masm && lexer_.peek(1).key == "segment") {
        enter(key);
    } else if (key == ".popsection") {
        if (pushed_.empty()) fail("`.popsection` has no `.pushsection`");
        enter(pushed_.back());
        pushed_.pop_back();
    } else if (key == ".previous") {
        enter(previous_);
    } else if (key == ".comm" || key == ".lcomm") {
        add_common();
    } else {
        return false;
    }
    lexer_.skip_rest();
    return true;
}

void Sections::enter_named() {
    lexer_.take();
    if (lexer_.at_end()) lexer_.fail_expecting("the name of a section");
    std::string name = lexer_.take().key;
    while (lexer_.peek().key == "-") {
        name += lexer_.take().key;
        name += lexer_.take().key;
    }
    std::erase(name, '"');
    enter(name, lexer_.accept(",") ? lexer_.peek().text : "");
    for (; !lexer_.at_end(); lexer_.take()) {  // NASM's attributes
        if (lexer_.peek().key != "align" || lexer_.peek(1).key != "=" || !current_) continue;
        lexer_.take();
        lexer_.take();
        return scope_.program().add_padding(parse_integer(lexer_, scope_));
    }
}

void Sections::enter(std::string_view name, std::string_view flags) {
    auto [known, is_new] = by_name_.try_emplace(std::string(name));
    if (is_new) {
        auto number = static_cast<uint32_t>(name == ".text" ? 0 : by_name_.size());
        if (std::optional<Section::Kind> kind = kind_of(name, flags)) known->second = Section{*kind, number};
    }
    enter(known->second);
    // As NASM and MASM align a data section, whatever it holds.
    if (is_new && current_ && current_->kind != code && scope_.dialect().has_plain_strings())
        scope_.program().add_padding(16);
}

void Sections::enter(Choice section) {
    previous_ = std::exchange(current_, section);
    if (section) scope_.program().enter(*section);
}

/// `.comm name, size, alignment`.
void Sections::add_common() {
    Program& program = scope_.program();
    Section section = program.section();
    lexer_.take();
    if (lexer_.peek().type != Token::Type::word) lexer_.fail_expecting("a name");
    const Token& name = lexer_.take();
    lexer_.expect(",");
    int64_t size = parse_integer(lexer_, scope_);
    program.enter({variables, UINT32_MAX});
    program.add_padding(lexer_.accept(",") ? parse_integer(lexer_, scope_) : 16);
    scope_.define_label(name.text);
    add_zeros(program, size);
    program.enter(section);
}

}  // namespace kiln::assembler
