#include "api/method_pattern.hpp"
#include "api/overloads.hpp"
#include "cil/module_listing.hpp"
#include "inspect/il_module.hpp"

namespace kiln::inspect {
namespace {

using detail::Module;
using metadata::BadImage;

Listing listing_from(const cil::MethodText& method) {
    Listing listing{.max_stack = method.body().max_stack, .errors = method.faults()};
    for (const auto& [type, name] : method.locals()) listing.locals.push_back({type, name});
    for (const cil::Scan::Line& scanned : method.scan().lines) {
        metadata::Bytes bytes = method.bytes(scanned);
        Listing::Line& line = listing.lines.emplace_back();
        line.offset = scanned.instruction.offset;
        line.bytes.assign(bytes.begin(), bytes.end());
        line.error = method.append_instruction(line.text, scanned);
        scanned.instruction.for_each_target([&](uint32_t target) { line.targets.push_back(target); });
    }
    for (const metadata::ExceptionClause& c : method.body().clauses) {
        Listing::Handler clause{handler_kind(c.kind), c.try_offset, c.try_end(), c.handler_offset, c.handler_end()};
        if (clause.kind == HandlerKind::filter) clause.filter_begin = c.filter_offset();
        if (clause.kind == HandlerKind::catch_) {
            clause.error = method.append_token(clause.catch_type, cil::OperandKind::type, c.catch_type());
        }
        if (clause.error.empty()) clause.error = method.scan().clause_faults[listing.handlers.size()];
        listing.handlers.push_back(std::move(clause));
    }
    return listing;
}

/// Calls `write(page)` and gives the sink all that it wrote.
template <class Write>
void write_page(const TextSink& sink, Write write) {
    cil::Page page(sink);
    write(page);
    page.flush();
}

template <class Write>
std::string page_text(Write write) {
    std::string text;
    write_page([&](std::string_view piece) { text += piece; }, write);
    return text;
}

cil::ModuleLister start_listing(cil::Page& page, const Module& module, TextOptions options) {
    if (!module.pdb_fault().empty()) page.line("", module.pdb_fault());
    return {page, module.image(), module.pdb(), options.show_bytes, options.show_source};
}

}  // namespace

detail::Module::Module(std::unique_ptr<metadata::Image> image) : image_(std::move(image)) {
    try {
        pdb_ = metadata::Pdb::open_for(*image_);
    } catch (const BadImage& error) {
        pdb_fault_ = error.what();
    }
}

std::string Method::name() const {
    std::string name;
    cil::append_plain(name, api::qualified_name(module_->image(), metadata::Token(token_.value)));
    return name;
}

bool Method::has_body() const { return module_->image().has_body(metadata::Token(token_.value)); }

std::span<const uint8_t> Method::stored_body() const {
    return module_->image().method_body(metadata::Token(token_.value)).encoded;
}

Listing listing_of(const metadata::Image& image, const metadata::Pdb* pdb, metadata::Token method) {
    Listing listing = image.has_body(method) ? listing_from(cil::MethodText(image, pdb, method)) : Listing();
    try {
        cil::append_signature(listing.signature, image, method);
        if (!pdb) return listing;
        for (const metadata::SequencePoint& point : pdb->sequence_points(method)) {
            listing.source.push_back({point.offset, pdb->document_path(point.document), point.line, point.column,
                                      point.end_line, point.end_column});
        }
    } catch (const BadImage& error) {
        listing.errors.emplace_back(cil::cause_of(error, image));
    }
    return listing;
}

Listing Method::listing() const {
    Listing listing = listing_of(module_->image(), module_->pdb(), metadata::Token(token_.value));
    if (!module_->pdb_fault().empty()) listing.errors.push_back(module_->pdb_fault());
    return listing;
}

std::string Method::text(TextOptions options) const {
    return page_text(
        [&](cil::Page& page) { start_listing(page, *module_, options).method(metadata::Token(token_.value)); });
}

Assembly Assembly::open(const std::string& path) {
    return Assembly(std::make_shared<Module>(metadata::Image::open(path)));
}

Assembly Assembly::from_bytes(std::vector<uint8_t> bytes) {
    return Assembly(std::make_shared<Module>(metadata::Image::from_bytes(std::move(bytes), "")));
}

std::vector<Method> Assembly::methods() const {
    std::vector<Method> methods;
    for (metadata::Token token : module_->image().rows(metadata::Table::method_def)) {
        methods.push_back({module_, {token.value}});
    }
    return methods;
}

std::vector<Method> Assembly::methods(std::string_view pattern) const {
    const metadata::Image& image = module_->image();
    const std::vector<metadata::Token> named = api::match_methods(image, pattern);
    if (named.empty()) throw Error(api::describe_no_match(image, pattern));
    const api::Pattern parsed(pattern);
    std::vector<Method> methods;
    for (metadata::Token token : api::choose_overloads(image, named, parsed))
        methods.push_back({module_, {token.value}});
    if (methods.empty()) throw Error(api::describe_no_overload(image, named, parsed));
    return methods;
}

std::string Assembly::name_of(Token token) const {
    std::string name;
    cil::NameWriter(module_->image(), name).token(metadata::Token(token.value));
    return name;
}

void Assembly::write_text(const TextSink& sink, TextOptions options) const {
    write_page(sink, [&](cil::Page& page) { start_listing(page, *module_, options).module(); });
}

Listing listing_of(std::span<const uint8_t> code) { return listing_from(cil::MethodText(code)); }

std::string text_of(std::span<const uint8_t> code, TextOptions options) {
    return page_text([&](cil::Page& page) { cil::list_code(page, cil::MethodText(code), {options.show_bytes}); });
}

}  // namespace kiln::inspect
