#include "cil/name_writer.hpp"

#include <fmt/core.h>

#include <utility>

#include "cil/keywords.hpp"
#include "cil/literals.hpp"
#include "metadata/signature.hpp"

namespace kiln::cil {

using namespace metadata;

namespace {

constexpr Token global_type(Table::type_def, 1);

/// Null unless the element type is a whole type by itself.
const char* built_in_name(ElementType type) {
    using enum ElementType;
    switch (type) {
    case void_: return "void";
    case boolean: return "bool";
    case char_: return "char";
    case i1: return "int8";
    case u1: return "uint8";
    case i2: return "int16";
    case u2: return "uint16";
    case i4: return "int32";
    case u4: return "uint32";
    case i8: return "int64";
    case u8: return "uint64";
    case r4: return "float32";
    case r8: return "float64";
    case string: return "string";
    case typed_byref: return "typedref";
    case i: return "native int";
    case u: return "native uint";
    case object: return "object";
    default: return nullptr;
    }
}

const char* convention_name(SignatureKind kind) {
    switch (kind) {
    case SignatureKind::c: return "unmanaged cdecl ";
    case SignatureKind::std_call: return "unmanaged stdcall ";
    case SignatureKind::this_call: return "unmanaged thiscall ";
    case SignatureKind::fast_call: return "unmanaged fastcall ";
    case SignatureKind::unmanaged: return "unmanaged ";
    case SignatureKind::vararg: return "vararg ";
    default: return "";
    }
}

bool is_field(Bytes signature) { return !signature.empty() && is_field_signature(BlobReader(signature)); }

}  // namespace

/// A recursion guard. Every recursive path creates one, which bounds both the stack and the text.
class NameWriter::Nesting {
public:
    explicit Nesting(NameWriter& writer) : writer_(writer) {
        if (writer.depth_ == BlobReader::max_depth) writer.image_.fail("a type is nested too deeply, or in itself");
        if (writer.out_.size() - writer.start_ > max_size) writer.image_.fail("a name is too long");
        ++writer.depth_;
    }
    ~Nesting() { --writer_.depth_; }

private:
    NameWriter& writer_;
};

void NameWriter::token(Token token) {
    switch (token.table()) {
    case Table::type_def:
    case Table::type_ref:
    case Table::type_spec: return type(token);
    case Table::field:
    case Table::method_def:
    case Table::member_ref: return member(token, {});
    case Table::method_spec:
        return member(image_.method_spec(token).method(), image_.method_spec(token).instantiation());
    case Table::user_string: return append_string(out_, image_.user_string(token));
    case Table::stand_alone_sig: {
        BlobReader in = image_.reader(image_.stand_alone_sig(token).signature());
        return call_site(in, "");
    }
    default: image_.fail(fmt::format("token 0x{:08X} is not a type, member, signature or string", token.value));
    }
}

void NameWriter::tagged_token(Token token) {
    Table table = token.table();
    if (table == Table::field) out_ += "field ";
    if (table == Table::method_def || table == Table::method_spec) out_ += "method ";
    if (table == Table::member_ref) out_ += is_field(image_.member_ref(token).signature()) ? "field " : "method ";
    this->token(token);
}

void NameWriter::simple_name(Token type) {
    TypeName name = image_.type_name(type);
    if (!name.name_space.empty()) {
        append_identifier(out_, name.name_space);
        out_ += '.';
    }
    append_identifier(out_, name.name);
}

void NameWriter::type(Token token) {
    Nesting nesting(*this);
    if (token.table() == Table::type_spec) {
        BlobReader in = image_.reader(image_.type_spec(token).signature());
        return type(in);
    }
    scope_of(token.table() == Table::type_ref        ? image_.type_ref(token).scope()
             : token.table() == Table::exported_type ? image_.exported_type(token).implementation()
                                                     : image_.enclosing_type_of(token));
    simple_name(token);
}

void NameWriter::scope_of(Token scope) {
    auto bracket = [this](const char* opening, std::string_view name) {
        out_ += opening;
        append_identifier(out_, name);
        out_ += ']';
    };
    if (!scope) return;
    switch (scope.table()) {
    case Table::module: return;
    case Table::assembly_ref: return bracket("[", image_.assembly_ref(scope).name());
    case Table::module_ref: return bracket("[.module ", image_.module_ref(scope).name());
    case Table::file: return bracket("[.file ", image_.file(scope).name());
    default: type(scope); out_ += '/';
    }
}

void NameWriter::type(BlobReader& in) {
    using enum ElementType;
    Nesting nesting(*this);
    auto followed_by = [&](const char* suffix) {
        type(in);
        out_ += suffix;
    };
    switch (const auto [element, token, index] = read_type_head(in); element) {
    case class_: out_ += "class "; return type(token);
    case value_type: out_ += "valuetype "; return type(token);
    case generic_inst: type(in); return type_arguments(in, in.count());
    case var: out_ += '!'; return generic_variable(index, scope_.type);
    case mvar: out_ += "!!"; return generic_variable(index, scope_.method);
    case ptr: return followed_by("*");
    case byref: return followed_by("&");
    case sz_array: return followed_by("[]");
    case pinned: return followed_by(" pinned");
    case array: type(in); return array_shape(in);
    case cmod_reqd: return modified_type(in, " modreq(", token);
    case cmod_opt: return modified_type(in, " modopt(", token);
    case fn_ptr: out_ += "method "; return call_site(in, " *");
    case sentinel: out_ += "..., "; return type(in);
    default:
        const char* name = built_in_name(element);
        if (!name)
            in.fail(fmt::format("damaged signature: 0x{:02X} is not an element type", static_cast<int>(element)));
        out_ += name;
    }
}

void NameWriter::modified_type(BlobReader& in, const char* keyword, Token modifier) {
    type(in);
    out_ += keyword;
    type(modifier);
    out_ += ')';
}

void NameWriter::generic_variable(uint32_t number, Token owner) {
    TokenRange parameters = owner ? image_.generic_params_of(owner) : TokenRange();
    if (number >= parameters.size()) return append_decimal(out_, number);
    append_identifier(out_, image_.generic_param(parameters[number]).name());
}

void NameWriter::array_shape(BlobReader& in) {
    constexpr uint32_t max_rank = 32;
    auto [rank, size_count, bound_count, sizes, bounds] = read_array_shape(in);
    if (rank == 0 || rank > max_rank || size_count > rank || bound_count > rank) {
        in.fail("damaged signature: invalid array shape");
    }
    for (uint32_t i = 0; i < rank; ++i) {
        out_ += i == 0 ? '[' : ',';
        int64_t low = i < bound_count ? bounds.compressed_signed() : 0;
        if (i < size_count) {
            int64_t size = sizes.compressed();
            out_ += low ? fmt::format("{}...{}", low, low + size - 1) : std::to_string(size);
        } else if (i < bound_count) {
            out_ += fmt::format("{}...", low);
        } else if (rank == 1) {
            out_ += "...";
        }
    }
    out_ += ']';
}

void NameWriter::type_list(BlobReader& in, uint32_t count) {
    for (uint32_t i = 0; i < count; ++i) {
        if (i > 0) out_ += ", ";
        type(in);
    }
}

void NameWriter::type_arguments(BlobReader& in, uint32_t count) {
    out_ += '<';
    type_list(in, count);
    out_ += '>';
}

void NameWriter::parameters(BlobReader& in, uint32_t count) {
    out_ += '(';
    type_list(in, count);
    out_ += ')';
}

MethodSignatureHeader NameWriter::convention_and_result(BlobReader& in) {
    MethodSignatureHeader header = in.method_header();
    if (header.has_this) out_ += "instance ";
    if (header.explicit_this) out_ += "explicit ";
    out_ += convention_name(header.kind);
    type(in);
    return header;
}

void NameWriter::call_site(BlobReader& in, const char* between) {
    uint32_t count = convention_and_result(in).parameter_count;
    out_ += between;
    parameters(in, count);
}

void NameWriter::field_type(Bytes signature) {
    if (!is_field(signature)) image_.fail("damaged signature: it is not that of a field");
    BlobReader in = at_field_type(image_.reader(signature));
    type(in);
}

void NameWriter::member_parent(Token parent) {
    if (parent.table() == Table::method_def) parent = image_.owner_of(parent);  // a vararg call site
    if (parent == global_type) return;
    parent.table() == Table::module_ref ? scope_of(parent) : type(parent);
    out_ += "::";
}

void NameWriter::member(Token token, Bytes instantiation) {
    auto from_row = [&](Token parent, const auto& row) { member(parent, row.name(), row.signature(), instantiation); };
    switch (token.table()) {
    case Table::field: return from_row(image_.owner_of(token), image_.field(token));
    case Table::method_def: return from_row(image_.owner_of(token), image_.method_def(token));
    default: return from_row(image_.member_ref(token).parent(), image_.member_ref(token));
    }
}

void NameWriter::member(Token parent, std::string_view name, Bytes signature, Bytes instantiation) {
    // Generic variables in the signature belong to the member; those in the parent and the instantiation belong to the
    // referring code.
    GenericScope user = std::exchange(scope_, {});
    auto qualified_name = [&] {
        scope_ = user;
        out_ += ' ';
        member_parent(parent);
        append_identifier(out_, name);
    };
    if (is_field(signature)) {
        field_type(signature);
        return qualified_name();
    }
    BlobReader in = image_.reader(signature);
    MethodSignatureHeader header = convention_and_result(in);
    qualified_name();
    if (!instantiation.empty()) {
        BlobReader arguments = image_.reader(instantiation);
        type_arguments(arguments, read_list_header(arguments));
    } else if (header.generic_count > 0) {
        out_ += fmt::format("<[{}]>", header.generic_count);
    }
    scope_ = {};
    parameters(in, header.parameter_count);
    scope_ = user;
}

void NameWriter::generic_parameter(Token token) {
    Nesting nesting(*this);
    GenericParamRow row = image_.generic_param(token);
    append_keywords(out_, FlagSet::generic_param, row.flags());
    TokenRange constraints = image_.constraints_of(token);
    for (Token constraint : constraints) {
        out_ += constraint == constraints.first() ? "(" : ", ";
        type(image_.generic_param_constraint(constraint).constraint());
    }
    if (!constraints.empty()) out_ += ") ";
    append_identifier(out_, row.name());
}

void NameWriter::generic_parameters(Token owner) {
    TokenRange parameters = image_.generic_params_of(owner);
    for (Token parameter : parameters) {
        out_ += parameter == parameters.first() ? "<" : ", ";
        generic_parameter(parameter);
    }
    if (!parameters.empty()) out_ += '>';
}

}  // namespace kiln::cil
