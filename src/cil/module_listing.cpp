#include "cil/module_listing.hpp"

#include <fmt/core.h>

#include <cmath>

#include "cil/keywords.hpp"

namespace kiln::cil {

using namespace metadata;

namespace {

void append_blob(std::string& out, Bytes bytes) {
    append_bytes(out += " = (", bytes);
    out += ')';
}

template <class T>
void append_number(std::string& out, std::string_view type, BlobReader& in) {
    out += type;
    if constexpr (std::is_floating_point_v<T>) {
        // Here ILAsm takes the bits of an infinity or a NaN as an integer.
        auto bits = BlobReader(in).read<std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>();
        T value = in.read<T>();
        if (!std::isfinite(value)) return void(out += fmt::format("(0x{:X})", bits));
        append_float(out += '(', value);
    } else {
        (out += '(') += std::to_string(in.read<T>());
    }
    out += ')';
}

/// ` = int32(5)`, if the field, parameter or property has a constant.
void append_constant(std::string& out, const Image& image, Token parent) {
    using enum ElementType;
    Token token = image.constant_of(parent);
    if (!token) return;
    ConstantRow row = image.constant(token);
    BlobReader in = image.reader(row.value());
    out += " = ";
    switch (static_cast<ElementType>(row.type())) {
    case boolean: out += in.byte() ? "bool(true)" : "bool(false)"; return;
    case char_: return append_number<uint16_t>(out, "char", in);
    case i1: return append_number<int8_t>(out, "int8", in);
    case u1: return append_number<uint8_t>(out, "uint8", in);
    case i2: return append_number<int16_t>(out, "int16", in);
    case u2: return append_number<uint16_t>(out, "uint16", in);
    case i4: return append_number<int32_t>(out, "int32", in);
    case u4: return append_number<uint32_t>(out, "uint32", in);
    case i8: return append_number<int64_t>(out, "int64", in);
    case u8: return append_number<uint64_t>(out, "uint64", in);
    case r4: return append_number<float>(out, "float32", in);
    case r8: return append_number<double>(out, "float64", in);
    case string: return append_string(out, in.rest());
    case class_: out += "nullref"; return;
    default: image.fail("damaged metadata: a constant has an invalid type");
    }
}

void append_pinvoke(std::string& out, const Image& image, Token method) {
    Token token = image.impl_map_of(method);
    if (!token) return;
    ImplMapRow row = image.impl_map(token);
    append_quoted(out += "pinvokeimpl(", image.module_ref(row.import_scope()).name(), '"');
    if (row.import_name() != image.method_def(method).name()) append_quoted(out += " as ", row.import_name(), '"');
    append_keywords(out += ' ', FlagSet::pinvoke, row.flags());
    out.back() = ')';
    out += ' ';
}

const char* accessor_directive(uint32_t role) {
    switch (role) {
    case semantics::getter: return ".get ";
    case semantics::setter: return ".set ";
    case semantics::add_on: return ".addon ";
    case semantics::remove_on: return ".removeon ";
    case semantics::fire: return ".fire ";
    default: return ".other ";
    }
}

}  // namespace

ModuleLister::ModuleLister(Page& page, const Image& image, const Pdb* pdb, bool show_bytes, bool show_source)
    : page_(page), image_(image), pdb_(pdb), show_bytes_(show_bytes) {
    if (pdb && show_source) sources_.emplace(*pdb);
}

template <class Step>
void ModuleLister::guarded(Step step) {
    try {
        step();
    } catch (const BadImage& error) {
        page_.line("", cause_of(error, image_));
    }
}

template <class Step>
void ModuleLister::line(std::string_view start, Step step) {
    std::string fault;
    try {
        step(page_.begin_line(start));
    } catch (const BadImage& error) {
        fault = cause_of(error, image_);
    }
    page_.end_line(fault);
}

/// Groups nested types, events and properties by their type, since the tables map only the other way. Row 0 gets those
/// that have no type.
void ModuleLister::gather_members() {
    TokenRange types = image_.rows(Table::type_def);
    auto row_of = [&](Token type) { return types.contains(type) ? type.row() : 0; };
    nested_types_.assign(types.size() + 1, {});
    accessed_.assign(types.size() + 1, {});
    for (Token token : types) guarded([&] { nested_types_[row_of(image_.enclosing_type_of(token))].push_back(token); });
    for (Table table : {Table::event, Table::property}) {
        for (Token token : image_.rows(table)) {
            guarded([&] { accessed_[row_of(image_.owner_of(token))].push_back(token); });
        }
    }
}

void ModuleLister::module() {
    manifest();
    gather_members();
    TokenRange types = image_.rows(Table::type_def);
    is_listed_.assign(types.size() + 1, false);
    if (!types.empty()) {
        is_listed_[1] = true;  // the first type holds the global members
        members(types[0]);
    }
    for (Token token : nested_types_[0]) type(token, 0);
    for (Token token : types) type(token, 0);  // any whose nesting is damaged
}

void ModuleLister::assembly(std::string_view directive, Token token) {
    AssemblyIdentity identity = token.table() == Table::assembly ? image_.identity() : image_.identity_of(token);
    line(directive, [&](std::string& out) { append_identifier(out, identity.name); });
    page_.open();
    attributes(token);
    if (!identity.public_key.empty()) {
        line(identity.flags & assembly_flags::full_public_key ? ".publickey" : ".publickeytoken",
             [&](std::string& out) { append_blob(out, identity.public_key); });
    }
    const uint16_t* version = identity.version;
    page_.line(fmt::format(".ver {}:{}:{}:{}", version[0], version[1], version[2], version[3]));
    if (!identity.culture.empty())
        line(".locale ", [&](std::string& out) { append_quoted(out, identity.culture, '"'); });
    page_.close();
}

void ModuleLister::manifest() {
    line("// Metadata version: ", [&](std::string& out) { append_plain(out, image_.runtime_version()); });
    for (Token token : image_.rows(Table::module_ref)) {
        line(".module extern ", [&](std::string& out) { append_identifier(out, image_.module_ref(token).name()); });
    }
    for (Token token : image_.rows(Table::assembly_ref)) guarded([&] { assembly(".assembly extern ", token); });
    if (Token token = image_.rows(Table::assembly).first()) guarded([&] { assembly(".assembly ", token); });
    for (Token token : image_.rows(Table::exported_type)) {
        line(".class extern ", [&](std::string& out) {
            if (image_.exported_type(token).flags() & type_flags::forwarder) out += "forwarder ";
            NameWriter(image_, out).type(token);
        });
    }
    for (Token token : image_.rows(Table::manifest_resource)) {
        ManifestResourceRow row = image_.manifest_resource(token);
        line(row.flags() & 1 ? ".mresource public " : ".mresource private ", [&](std::string& out) {
            append_identifier(out, row.name());
            if (!row.implementation()) out += fmt::format(" // {} bytes", image_.resource_data(token).size());
        });
    }
    line(".module ", [&](std::string& out) { append_identifier(out, image_.module(1).name()); });
    attributes({Table::module, 1});
}

void ModuleLister::attributes(Token parent) {
    guarded([&] {
        for (Token token : image_.custom_attributes_of(parent)) {
            line(".custom ", [&](std::string& out) {
                CustomAttributeRow row = image_.custom_attribute(token);
                NameWriter(image_, out).token(row.constructor());
                append_blob(out, row.value());
            });
        }
    });
}

void ModuleLister::type_header(Token token) {
    TypeDefRow row = image_.type_def(token);
    line(".class ", [&](std::string& out) {
        append_keywords(out, FlagSet::type, row.flags());
        NameWriter names(image_, out, {token});
        names.simple_name(token);
        names.generic_parameters(token);
        if (!row.extends()) return;
        out += " extends ";
        names.type(row.extends());
    });
    TokenRange interfaces = image_.interface_impls_of(token);
    for (Token implemented : interfaces) {
        line(implemented == interfaces.first() ? "  implements " : "             ", [&](std::string& out) {
            NameWriter(image_, out, {token}).type(image_.interface_impl(implemented).interface());
            if (interfaces.index_of(implemented) + 1 < interfaces.size()) out += ',';
        });
    }
}

void ModuleLister::type(Token token, unsigned depth) {
    if (is_listed_[token.row()] || depth > BlobReader::max_depth) return;
    is_listed_[token.row()] = true;
    page_.end_line();
    guarded([&] { type_header(token); });
    page_.open();
    guarded([&] {
        if (Token layout = image_.class_layout_of(token)) {
            page_.line(fmt::format(".pack {}", image_.class_layout(layout).packing_size()));
            page_.line(fmt::format(".size {}", image_.class_layout(layout).class_size()));
        }
    });
    attributes(token);
    members(token);
    for (Token nested : nested_types_[token.row()]) type(nested, depth + 1);
    page_.close();
}

void ModuleLister::members(Token type) {
    guarded([&] {
        for (Token token : image_.fields_of(type)) field(token, type);
    });
    guarded([&] {
        for (Token token : image_.methods_of(type)) {
            page_.end_line();
            method(token);
        }
    });
    for (Token token : accessed_[type.row()]) guarded([&] { property_or_event(token, type); });
}

void ModuleLister::field(Token token, Token type) {
    line(".field ", [&](std::string& out) {
        FieldRow row = image_.field(token);
        if (Token layout = image_.field_layout_of(token))
            out += fmt::format("[{}] ", image_.field_layout(layout).offset());
        append_keywords(out, FlagSet::field, row.flags());
        out.pop_back();
        append_marshalling(out, image_, token);
        NameWriter(image_, out += ' ', {type}).field_type(row.signature());
        append_identifier(out += ' ', row.name());
        if (Token data = image_.field_rva_of(token)) out += fmt::format(" at I_{:08X}", image_.field_rva(data).rva());
        append_constant(out, image_, token);
    });
    attributes(token);
}

void ModuleLister::property_or_event(Token token, Token type) {
    page_.end_line();
    line(token.table() == Table::event ? ".event " : ".property ", [&](std::string& out) {
        NameWriter names(image_, out, {type});
        if (token.table() == Table::event) {
            names.type(image_.event(token).type());
            return append_identifier(out += ' ', image_.event(token).name());
        }
        BlobReader in = image_.reader(image_.property(token).signature());
        uint32_t count = names.convention_and_result(in).parameter_count;
        append_identifier(out += ' ', image_.property(token).name());
        names.parameters(in, count);
        append_constant(out, image_, token);
    });
    TokenRange accessors = image_.method_semantics_of(token);
    page_.open();
    attributes(token);
    for (Token accessor : accessors) {
        MethodSemanticsRow row = image_.method_semantics(accessor);
        line(accessor_directive(row.semantics()),
             [&](std::string& out) { NameWriter(image_, out).token(row.method()); });
    }
    page_.close();
}

void ModuleLister::method_header(Token token) {
    line(".method ", [&](std::string& out) {
        MethodDefRow row = image_.method_def(token);
        append_keywords(out, FlagSet::method, row.flags());
        append_pinvoke(out, image_, token);
        append_signature(out, image_, token);
        append_keywords(out += ' ', FlagSet::method_impl, row.impl_flags());
        out.pop_back();
    });
}

void ModuleLister::overrides(Token method) {
    Token type = image_.owner_of(method);
    if (std::exchange(overriding_type_, type) != type) {
        overridden_.clear();
        for (Token token : image_.method_impls_of(type)) {
            overridden_.emplace(image_.method_impl(token).body().value, image_.method_impl(token).declaration());
        }
    }
    for (auto [next, end] = overridden_.equal_range(method.value); next != end; ++next) {
        Token declaration = next->second;
        line(".override method ", [&](std::string& out) { NameWriter(image_, out, {type}).token(declaration); });
    }
}

void ModuleLister::parameters(Token method) {
    for (Token token : image_.params_of(method)) {
        if (!image_.constant_of(token) && image_.custom_attributes_of(token).empty()) continue;
        line(".param ", [&](std::string& out) {
            out += fmt::format("[{}]", image_.param(token).sequence());
            append_constant(out, image_, token);
        });
        attributes(token);
    }
}

void ModuleLister::body(Token method) {
    std::vector<SequencePoint> points;
    guarded([&] {
        if (!sources_) return;
        std::vector<SequencePoint> read = pdb_->sequence_points(method);
        for (const SequencePoint& point : read) sources_->file(point.document);  // fail now, not among the code
        points = std::move(read);
    });
    MethodText text(image_, pdb_, method);
    list_frame(page_, text);
    list_code(page_, text, {show_bytes_, points, sources_ ? &*sources_ : nullptr});
}

void ModuleLister::method(Token token) {
    method_header(token);
    page_.open();
    if (token == image_.entry_point()) page_.line(".entrypoint");
    attributes(token);
    guarded([&] { overrides(token); });
    guarded([&] { parameters(token); });
    if (image_.has_body(token)) body(token);
    page_.close();
}

}  // namespace kiln::cil
