#include "cil/method_text.hpp"

#include <fmt/core.h>

#include <unordered_set>

#include "cil/keywords.hpp"
#include "cil/literals.hpp"
#include "metadata/signature.hpp"

namespace kiln::cil {

using namespace metadata;

namespace {

/// The Param row of the result, then of each parameter; nil where there is none.
std::vector<Token> params_by_sequence(const Image& image, Token method, uint32_t parameter_count) {
    std::vector<Token> params(parameter_count + 1);
    for (Token param : image.params_of(method)) {
        if (uint32_t sequence = image.param(param).sequence(); sequence <= parameter_count) params[sequence] = param;
    }
    return params;
}

/// The common one-byte marshalling descriptors (ECMA-335 II.23.4); empty for any other.
std::string_view native_type_name(Bytes descriptor) {
    static constexpr struct {
        uint8_t code;
        char name[10];
    } types[] = {{0x02, "bool"},     {0x03, "int8"},      {0x04, "uint8"},   {0x05, "int16"},     {0x06, "uint16"},
                 {0x07, "int32"},    {0x08, "uint32"},    {0x09, "int64"},   {0x0A, "uint64"},    {0x0B, "float32"},
                 {0x0C, "float64"},  {0x13, "bstr"},      {0x14, "lpstr"},   {0x15, "lpwstr"},    {0x16, "lptstr"},
                 {0x19, "iunknown"}, {0x1A, "idispatch"}, {0x1B, "struct"},  {0x1C, "interface"}, {0x1F, "int"},
                 {0x20, "uint"},     {0x26, "method"},    {0x2B, "lpstruct"}};
    for (const auto& type : types) {
        if (descriptor.size() == 1 && descriptor[0] == type.code) return type.name;
    }
    return {};
}

bool suits(OperandKind kind, Token token) {
    Table table = token.table();
    bool is_type = table == Table::type_def || table == Table::type_ref || table == Table::type_spec;
    bool is_field = table == Table::field || table == Table::member_ref;
    bool is_method = table == Table::method_def || table == Table::method_spec || table == Table::member_ref;
    switch (kind) {
    case OperandKind::type: return is_type;
    case OperandKind::field: return is_field;
    case OperandKind::method: return is_method;
    case OperandKind::signature: return table == Table::stand_alone_sig;
    case OperandKind::string: return table == Table::user_string;
    default: return is_type || is_field || is_method;
    }
}

void append_variable(std::string& out, std::string_view name, uint32_t index) {
    name.empty() ? append_decimal(out, index) : append_identifier(out, name);
}

}  // namespace

void append_marshalling(std::string& out, const Image& image, Token owner) {
    Token row = image.field_marshal_of(owner);
    if (!row) return;
    Bytes descriptor = image.field_marshal(row).native_type();
    std::string_view name = native_type_name(descriptor);
    out += " marshal(";
    out += name;
    if (name.empty()) {
        out += '{';
        append_bytes(out, descriptor);
        out += '}';
    }
    out += ')';
}

void append_signature(std::string& out, const Image& image, Token method) {
    MethodDefRow row = image.method_def(method);
    NameWriter names(image, out, {image.owner_of(method), method});
    BlobReader in = image.reader(row.signature());
    uint32_t count = names.convention_and_result(in).parameter_count;
    std::vector<Token> params = params_by_sequence(image, method, count);
    append_marshalling(out, image, params[0]);
    out += ' ';
    append_identifier(out, row.name());
    names.generic_parameters(method);
    out += '(';
    for (uint32_t i = 1; i <= count; ++i) {
        if (i > 1) out += ", ";
        if (params[i]) append_keywords(out, FlagSet::param, image.param(params[i]).flags());
        names.type(in);
        if (!params[i]) continue;
        append_marshalling(out, image, params[i]);
        out += ' ';
        append_identifier(out, image.param(params[i]).name());
    }
    out += ')';
}

std::string_view cause_of(const Error& error, const Image& image) {
    std::string_view message = error.what();
    std::string prefix = image.file_name() + ": ";
    return message.starts_with(prefix) ? message.substr(prefix.size()) : message;
}

MethodText::MethodText(Bytes code) : body_{code}, scan_(cil::scan(code)) {}

MethodText::MethodText(const Image& image, const Pdb* pdb, Token method) : image_(&image), scope_{{}, method} {
    auto attempt = [&](auto step) {
        try {
            step();
        } catch (const BadImage& error) {
            faults_.emplace_back(cause_of(error, image));
        }
    };
    attempt([&] { scope_.type = image.owner_of(method); });
    attempt([&] { body_ = image.method_body(method); });
    attempt([&] { read_locals(); });
    attempt([&] { name_arguments(); });
    if (pdb) attempt([&] { name_locals(*pdb); });
    scan_ = cil::scan(body_.code, body_.clauses);
}

void MethodText::read_locals() {
    constexpr size_t max_text_size = 16 << 20;
    if (!body_.locals) return;
    BlobReader in = image_->reader(image_->stand_alone_sig(body_.locals).signature());
    if (!is_locals_signature(in)) in.fail("damaged signature: it is not one of locals");
    uint32_t count = read_locals_header(in);
    size_t text_size = 0;
    for (uint32_t slot = 0; slot < count; ++slot) {
        std::string type;
        NameWriter(*image_, type, scope_).type(in);
        text_size += type.size();
        if (text_size > max_text_size) in.fail("the types of the locals are too long to list");
        locals_.push_back({std::move(type), "V_" + std::to_string(slot)});
    }
}

void MethodText::name_locals(const Pdb& pdb) {
    std::vector<bool> is_named(locals_.size());
    std::unordered_set<std::string_view> taken;
    for (const LocalName& local : pdb.local_names(scope_.method)) {
        if (local.slot >= locals_.size() || is_named[local.slot] || local.name.empty()) continue;
        is_named[local.slot] = true;
        bool is_unique = taken.insert(local.name).second;
        locals_[local.slot].name = is_unique ? std::string(local.name) : fmt::format("{}_{}", local.name, local.slot);
    }
}

void MethodText::name_arguments() {
    MethodSignatureHeader header = image_->reader(image_->method_def(scope_.method).signature()).method_header();
    std::vector<Token> params = params_by_sequence(*image_, scope_.method, header.parameter_count);
    if (header.has_this && !header.explicit_this) arguments_.emplace_back();
    for (size_t i = 1; i < params.size(); ++i) arguments_.push_back(params[i] ? image_->param(params[i]).name() : "");
}

Bytes MethodText::bytes(const Scan::Line& line) const {
    return body_.code.subspan(line.instruction.offset, line.instruction.next - line.instruction.offset);
}

std::string MethodText::append_token(std::string& out, OperandKind kind, Token token) const {
    std::string fault;
    size_t start = out.size();
    if (image_) {
        try {
            if (!suits(kind, token)) image_->fail("invalid token: it is of the wrong kind");
            NameWriter names(*image_, out, scope_);
            kind == OperandKind::token ? names.tagged_token(token) : names.token(token);
            return {};
        } catch (const BadImage& error) {
            fault = cause_of(error, *image_);
        }
    }
    out.resize(start);
    append_hex(out, token.value);
    return fault;
}

void MethodText::append_operand(std::string& out, const Instruction& instruction) const {
    using enum OperandKind;
    uint32_t index = instruction.index();
    switch (instruction.info().operand) {
    case f32: return append_float(out, instruction.f32());
    case f64: return append_float(out, instruction.f64());
    case arg8:
    case arg16: return append_variable(out, index < arguments_.size() ? arguments_[index] : "", index);
    case local8:
    case local16: return append_variable(out, index < locals_.size() ? locals_[index].name : std::string_view(), index);
    case target8:
    case target32: return append_label(out, instruction.target());
    case targets:
        out += '(';
        for (uint32_t i = 0; i < instruction.switch_count(); ++i) {
            if (i > 0) out += ", ";
            append_label(out, instruction.switch_target(i));
        }
        out += ')';
        return;
    default: return append_decimal(out, instruction.operand);
    }
}

std::string MethodText::append_instruction(std::string& out, const Scan::Line& line) const {
    if (!line.decoded) {
        for (uint8_t byte : bytes(line)) out += fmt::format(".emitbyte 0x{:02X} ", byte);
        out.pop_back();
        return line.fault;
    }
    const Instruction& instruction = line.instruction;
    OperandKind kind = instruction.info().operand;
    out += name(instruction.op);
    if (kind == OperandKind::none) return {};
    out += ' ';
    if (is_token(kind)) return append_token(out, kind, instruction.token());
    append_operand(out, instruction);
    return line.fault;
}

}  // namespace kiln::cil
