// Translates the tokens of a build into those of the running image.

#include <fmt/core.h>

#include "api/reload/merge.hpp"
#include "cil/decoder.hpp"
#include "support/bits.hpp"

namespace kiln::api {

using metadata::BlobWriter;
using metadata::Bytes;
using metadata::Table;

namespace {

std::string_view text_of(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

}  // namespace

Token Merge::translate(Token token) {
    const Table table = token.table();
    if (!token || table == Table::module || table == Table::assembly) return token;
    if (table == Table::type_def || table == Table::field || table == Table::method_def || table == Table::property ||
        table == Table::event)
        return matching_.live(token);
    if (const auto known = translated_.find(token.value); known != translated_.end()) return known->second;

    // The text of a part does not tell it from its twins, so keys have tokens in place of the assembly's own names.
    std::string key(1, static_cast<char>(table));
    if (table == Table::type_spec) {
        key += text_of(translate_signature(image_.type_spec(token).signature(), true).bytes());
    } else if (table == Table::stand_alone_sig) {
        key += text_of(translate_signature(image_.stand_alone_sig(token).signature()).bytes());
    } else if (table == Table::method_spec) {
        const auto row = image_.method_spec(token);
        key += fmt::format("{:x} {}", translate(row.method()).value,
                           text_of(translate_signature(row.instantiation()).bytes()));
    } else if (table == Table::member_ref) {
        const auto row = image_.member_ref(token);
        const Token own = build_.definition_of(token);
        key += fmt::format("{:x} {:x} {} {}", translate(row.parent()).value, translate(own).value,
                           own ? "" : row.name(), text_of(translate_signature(row.signature()).bytes()));
    } else {
        key += table == Table::assembly_ref ? std::string(image_.assembly_ref(token).name()) : build_.text(token);
    }
    auto found = history_.references.find(key);
    if (found == history_.references.end()) {
        const Token added = tables_ != nullptr ? add_reference(token) : token;
        found = history_.references.emplace(std::move(key), added).first;
    }
    return translated_[token.value] = found->second;
}

Token Merge::add_reference(Token token) {
    const Table table = token.table();
    switch (table) {
    case Table::user_string: {
        const Bytes bytes = image_.user_string(token);
        std::u16string text(bytes.size() / 2, u'\0');
        for (size_t i = 0; i < text.size(); ++i) text[i] = load_unaligned<char16_t>(&bytes[2 * i]);
        return tables_->add_user_string(text);
    }
    case Table::assembly_ref: {
        const auto row = image_.assembly_ref(token);
        return tables_->add_row(table, {row.major(), row.minor(), row.build(), row.revision(), row.flags(),
                                        row.public_key(), row.name(), row.culture(), row.hash()});
    }
    case Table::module_ref: return tables_->add_row(table, {image_.module_ref(token).name()});
    case Table::type_ref: {
        const auto row = image_.type_ref(token);
        return tables_->add_row(table, {translate(row.scope()), row.name(), row.name_space()});
    }
    case Table::type_spec:
        return tables_->add_row(table, {translate_signature(image_.type_spec(token).signature(), true).bytes()});
    case Table::stand_alone_sig:
        return tables_->add_row(table, {translate_signature(image_.stand_alone_sig(token).signature()).bytes()});
    case Table::method_spec: {
        const auto row = image_.method_spec(token);
        return tables_->add_row(table, {translate(row.method()), translate_signature(row.instantiation()).bytes()});
    }
    case Table::member_ref: {
        const auto row = image_.member_ref(token);
        const Token own = translate(build_.definition_of(token));
        const std::string_view name = !own                          ? row.name()
                                      : own.table() == Table::field ? running_->field(own).name()
                                                                    : running_->method_def(own).name();
        return tables_->add_row(table, {translate(row.parent()), name, translate_signature(row.signature()).bytes()});
    }
    default: image_.fail(fmt::format("token 0x{:08X} is out of place", token.value));
    }
}

BlobWriter Merge::translate_signature(Bytes signature, bool is_type) {
    return rewrite_signature(image_.reader(signature), is_type,
                             [&](BlobWriter& out, Token type) { out.type_token(translate(type)); });
}

std::vector<uint8_t> Merge::translate_body(Bytes encoded) {
    metadata::MethodBody body = metadata::read_method_body(encoded);
    std::vector<uint8_t> code(body.code.begin(), body.code.end());
    for (uint32_t offset = 0; offset < code.size();) {
        const cil::Instruction instruction = cil::decode(body.code, offset);
        offset = instruction.next;
        if (is_token(instruction.info().operand))
            store_unaligned(&code[offset - sizeof(Token)], translate(instruction.token()).value);
    }
    for (metadata::ExceptionClause& clause : body.clauses) {
        if (clause.kind == metadata::ClauseKind::catch_) clause.class_or_filter = translate(clause.catch_type()).value;
    }
    body.locals = translate(body.locals);
    body.code = code;
    return metadata::write_method_body(body);
}

}  // namespace kiln::api
