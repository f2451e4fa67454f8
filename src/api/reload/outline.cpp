#include "api/reload/outline.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cil/decoder.hpp"
#include "metadata/signature.hpp"
#include "support/bits.hpp"

namespace kiln::api {
namespace {

using metadata::BlobReader;
using metadata::BlobWriter;
using metadata::Bytes;
using metadata::Table;

class SignatureRewriter {
public:
    SignatureRewriter(BlobReader in, const TokenWriter& write) : in_(in), write_(write), copied_(in.rest().data()) {}

    void read_signature(unsigned depth) {
        using metadata::SignatureKind;
        const auto kind = static_cast<SignatureKind>(in_.peek());
        const bool is_list = kind == SignatureKind::locals || kind == SignatureKind::method_spec;
        read_types(is_list ? read_list_header(in_) : read_member_header(in_).parameter_count + 1, depth);
    }

    void read_type(unsigned depth) {
        using enum metadata::ElementType;
        if (++depth > BlobReader::max_depth) in_.fail("a signature nests too deep");
        const uint8_t* operand = in_.rest().data() + 1;
        const metadata::TypeHead head = read_type_head(in_);
        if (head.token) {
            write_(out_.append({copied_, operand}), head.token);
            copied_ = in_.rest().data();
        }
        if (head.kind == fn_ptr) return read_signature(depth);
        const bool has_element = is_modifier(head.kind) || head.kind == ptr || head.kind == byref ||
                                 head.kind == sz_array || head.kind == pinned || head.kind == sentinel;
        if (has_element || head.kind == array || head.kind == generic_inst) read_type(depth);
        if (head.kind == array) read_array_shape(in_);
        if (head.kind == generic_inst) read_types(in_.count(), depth);
    }

    BlobWriter finish() { return std::move(out_.append({copied_, in_.rest().data()})); }

private:
    void read_types(uint32_t count, unsigned depth) {
        for (; count > 0; --count) read_type(depth);
    }

    BlobReader in_;
    const TokenWriter& write_;
    const uint8_t* copied_;  ///< how far `out_` has the input
    BlobWriter out_;
};

bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

std::string text_of(Bytes bytes) { return {bytes.begin(), bytes.end()}; }

std::string without_numbers(std::string_view name) {
    std::string rest(name);
    std::erase_if(rest, [](char c) { return c >= '0' && c <= '9'; });
    return rest;
}

/// "<Update>g__Step|3_0" gives "g__Step", and "<Update>b__3_0" gives "b__".
std::string part_name(std::string_view name) {
    name.remove_prefix(name.rfind('>') + 1);
    return std::string(name.starts_with("g__") ? name.substr(0, name.find('|')) : "b__");
}

/// One type may be reached through a reference assembly in one build, and through CoreLib in the next.
bool is_framework(std::string_view assembly) {
    return assembly.starts_with("System") || assembly.starts_with("Microsoft.") || assembly == "mscorlib" ||
           assembly == "netstandard";
}

template <class Visit>
void for_each_instruction(const metadata::Image& image, Token method, const Visit& visit) {
    if (!image.has_body(method)) return;
    const Bytes code = image.method_body(method).code;
    for (uint32_t offset = 0; offset < code.size();) {
        const cil::Instruction instruction = cil::decode(code, offset);
        visit(instruction);
        offset = instruction.next;
    }
}

bool is_delegate_cache(const metadata::Image& image, Token field) {
    const std::string_view name = image.field(field).name();
    return name.starts_with("<>9__") || (name.size() > 1 && name[0] == '<' && name[1] >= '0' && name[1] <= '9');
}

}  // namespace

BlobWriter rewrite_signature(BlobReader signature, bool is_type, const TokenWriter& write) {
    SignatureRewriter rewriter(signature, write);
    is_type ? rewriter.read_type(0) : rewriter.read_signature(0);
    return rewriter.finish();
}

Outline::Outline(const metadata::Image& build, Depth depth) : image(build) {
    if (depth == without_parts) return;
    for (const Token method : image.rows(Table::method_def)) {
        if (!is_part(method) && !is_part(image.owner_of(method))) claim_parts(method, method);
    }
}

Token Outline::find(const Links& links, Token from) {
    const auto found = links.find(from.value);
    return found != links.end() ? found->second : Token();
}

bool Outline::is_part(Token definition) const {
    if (definition.table() == Table::method_def) {
        const std::string_view name = image.method_def(definition).name();
        return name.starts_with('<') && (has(name, ">b__") || has(name, ">g__"));
    }
    if (definition.table() != Table::type_def) return false;
    const std::string_view name = image.type_def(definition).name();
    return name.starts_with("<>c__") || name.starts_with("<>o__") || (name.starts_with('<') && has(name, ">O__")) ||
           is_state_machine(definition);
}

bool Outline::is_state_machine(Token type) const {
    const std::string_view name = image.type_def(type).name();
    return name.starts_with('<') && name.substr(name.rfind('>') + 1).starts_with('d');
}

bool Outline::is_synthesized(Token type) const {
    for (; type; type = image.enclosing_type_of(type)) {
        const std::string_view name = image.type_def(type).name();
        if (name.starts_with("<>") || name.starts_with("<PrivateImpl") || name == "<Module>" || is_part(type))
            return true;
    }
    return false;
}

bool Outline::is_stand_in(Token type) const {
    while (const Token outer = image.enclosing_type_of(type)) type = outer;
    for (const Token attribute : image.custom_attributes_of(type)) {
        if (has(text_of(image.custom_attribute(attribute).value()), "kiln:stand-in")) return true;
    }
    return false;
}

Token Outline::definition_of(Token token) {
    switch (token.table()) {
    case Table::type_def:
    case Table::method_def:
    case Table::field: return token;
    case Table::method_spec: return definition_of(image.method_spec(token).method());
    case Table::type_spec: {
        BlobReader reader = image.reader(image.type_spec(token).signature());
        if (read_type_head(reader).kind != metadata::ElementType::generic_inst) return {};
        const Token type = read_generic_type(reader).token;
        return type.table() == Table::type_def ? type : Token();
    }
    case Table::member_ref: break;
    default: return {};
    }
    if (const auto known = definitions_.find(token.value); known != definitions_.end()) return known->second;
    const auto row = image.member_ref(token);
    const Token type = definition_of(row.parent());
    Token found;
    if (type.table() == Table::type_def && type) {
        const auto matches = [&](const auto& member) {
            return member.name() == row.name() && std::ranges::equal(member.signature(), row.signature());
        };
        for (const Token field : image.fields_of(type)) found = matches(image.field(field)) ? field : found;
        for (const Token method : image.methods_of(type)) found = matches(image.method_def(method)) ? method : found;
    }
    return definitions_[token.value] = found;
}

void Outline::claim_parts(Token method, Token root) {
    Token function;
    for_each_instruction(image, method, [&](const cil::Instruction& instruction) {
        if (!is_token(instruction.info().operand)) return;
        if (instruction.general == cil::Op::ldftn) function = instruction.token();
        const Token used = definition_of(instruction.token());
        if (!used) return;
        const bool stores = instruction.general == cil::Op::stsfld || instruction.general == cil::Op::stfld;
        if (stores && used.table() == Table::field && is_delegate_cache(image, used))
            cached_.emplace(used.value, function);
        if (used.table() != Table::type_def) claim(image.owner_of(used), method, root);
        claim(used, method, root);
    });
}

void Outline::claim(Token part, Token user, Token root) {
    if (!is_part(part) || !roots_.emplace(part.value, root).second) return;
    if (part.table() == Table::method_def) return claim_parts(part, root);
    if (is_state_machine(part)) {
        kickoffs_[part.value] = user;
        state_machines_[user.value] = part;
    }
    for (const Token method : image.methods_of(part)) {
        if (roots_.emplace(method.value, root).second) claim_parts(method, root);
    }
}

std::string Outline::signature_text(Bytes signature, bool is_type) {
    const auto write = [&](BlobWriter& out, Token type) { out.text("{").text(text(type)).text("}"); };
    return text_of(rewrite_signature(image.reader(signature), is_type, write).bytes());
}

const std::string& Outline::text(Token token) {
    // The entry is empty while it is being made, which ends the recursion for a shape that refers to itself.
    const auto [entry, is_new] = texts_.try_emplace(token.value);
    std::string& stored = entry->second;
    if (!is_new || !token) return stored;
    if (++depth_ > BlobReader::max_depth) image.fail("types refer to each other too deeply");
    stored = describe(token);
    --depth_;
    return stored;
}

std::string Outline::describe(Token token) {
    switch (token.table()) {
    case Table::type_def: return describe_type(token);
    case Table::type_ref: {
        const auto row = image.type_ref(token);
        return fmt::format("[{}]{}.{}", text(row.scope()), row.name_space(), row.name());
    }
    case Table::assembly_ref: {
        const std::string_view name = image.assembly_ref(token).name();
        return std::string(is_framework(name) ? "" : name);
    }
    case Table::module_ref: return std::string(image.module_ref(token).name());
    case Table::type_spec: return signature_text(image.type_spec(token).signature(), true);
    case Table::stand_alone_sig: return signature_text(image.stand_alone_sig(token).signature());
    case Table::user_string: return text_of(image.user_string(token));
    case Table::field: {
        const auto row = image.field(token);
        return fmt::format("{} {}", is_delegate_cache(image, token) ? "cache" : row.name(),
                           signature_text(row.signature()));
    }
    case Table::method_def: {
        const auto row = image.method_def(token);
        return fmt::format("{} {}", is_part(token) ? part_name(row.name()) : row.name(),
                           signature_text(row.signature()));
    }
    case Table::property:
        return fmt::format("{} {}", image.property(token).name(), signature_text(image.property(token).signature()));
    case Table::event: return fmt::format("{} {}", image.event(token).name(), text(image.event(token).type()));
    case Table::member_ref: {
        const auto row = image.member_ref(token);
        if (const Token own = definition_of(token)) return text(row.parent()) + "::" + text(own);
        return fmt::format("{}::{} {}", text(row.parent()), row.name(), signature_text(row.signature()));
    }
    case Table::method_spec:
        return text(image.method_spec(token).method()) + signature_text(image.method_spec(token).instantiation());
    default: return {};
    }
}

std::string Outline::describe_type(Token type) {
    const auto row = image.type_def(type);
    const std::string& outer = text(image.enclosing_type_of(type));
    const uint32_t arity = image.generic_params_of(type).size();
    if (is_part(type) || row.name().starts_with("<>f__")) {
        const std::string kind = is_state_machine(type) ? "state machine" : without_numbers(row.name());
        return fmt::format("{}/{}`{}({})", outer, kind, arity, shape_of(type));
    }
    return fmt::format("{}/{}.{}", outer, row.name_space(), row.name());
}

/// All that an existing instance must agree with, for new code to run on it.
std::string Outline::shape_of(Token type) {
    std::string shape = text(image.type_def(type).extends());
    for (const Token field : image.fields_of(type)) {
        const bool is_static = (image.field(field).flags() & metadata::field_flags::static_) != 0;
        if (!is_static && !is_delegate_cache(image, field)) shape += ';' + text(field);
    }
    for (const Token row : image.interface_impls_of(type)) shape += ':' + text(image.interface_impl(row).interface());
    if (image.type_def(type).name().starts_with("<>f__")) {
        for (const Token method : image.methods_of(type)) shape += ';' + text(method);
    }
    if (is_state_machine(type)) shape += fmt::format(";{};{}", image.methods_of(type).size(), count_suspensions(type));
    return shape;
}

/// Each `await` and `yield` stores the number of a state.
size_t Outline::count_suspensions(Token state_machine) {
    size_t count = 0;
    for (const Token method : image.methods_of(state_machine)) {
        for_each_instruction(image, method, [&](const cil::Instruction& instruction) {
            const Token field = instruction.general == cil::Op::stfld ? definition_of(instruction.token()) : Token();
            count += field && image.field(field).name() == "<>1__state" ? 1 : 0;
        });
    }
    return count;
}

size_t Outline::fingerprint(Token definition) {
    uint64_t hash = 0;
    if (definition.table() == Table::type_def) {
        for (const Token method : image.methods_of(definition)) hash = hash_mix(hash, fingerprint(method));
        return hash;
    }
    for_each_instruction(image, definition, [&](const cil::Instruction& instruction) {
        const bool has_token = is_token(instruction.info().operand);
        hash = hash_mix(hash, static_cast<uint64_t>(instruction.op));
        hash = hash_mix(hash, has_token ? std::hash<std::string>()(text(instruction.token()))
                                        : static_cast<uint64_t>(instruction.operand));
    });
    const Token state_machine = find(state_machines_, definition);
    return state_machine ? hash_mix(hash, fingerprint(state_machine)) : hash;
}

std::string Outline::display_name(Token definition) const {
    if (definition.table() == Table::type_def) {
        const auto [name_space, name] = image.type_name(definition);
        const Token outer = image.enclosing_type_of(definition);
        const std::string prefix = outer ? display_name(outer) : std::string(name_space);
        return fmt::format("{}{}{}", prefix, prefix.empty() ? "" : ".", name.substr(0, name.find('`')));
    }
    std::string_view name =
        definition.table() == Table::field ? image.field(definition).name() : image.method_def(definition).name();
    if (name.starts_with('<') && name.find('>') > 1) name = name.substr(1, name.find('>') - 1);  // a backing field
    return fmt::format("{}.{}", display_name(image.owner_of(definition)), name);
}

}  // namespace kiln::api
