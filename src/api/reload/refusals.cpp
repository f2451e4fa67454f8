#include "api/reload/refusals.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <string>

namespace kiln::api {
namespace {

using metadata::Image;
using metadata::Table;

/// Compares one type of a build with its match in the running image.
class TypeCheck {
public:
    TypeCheck(Outline& build, Outline& running, const Matching& matching, Token type)
        : build_(build), running_(running), matching_(matching), type_(type), live_(matching.live(type)) {}

    struct Refusal {
        Token definition;  ///< of the build
        std::string change;
    };

    std::vector<Refusal> run() {
        const std::string name = build_.display_name(type_);
        if (differs(kind_of)) return {{type_, "change the kind or the modifiers of " + name}};
        if (differs(base_of)) return {{type_, "change the base type of " + name}};
        if (differs(interfaces_of)) return {{type_, "change the interfaces of " + name}};
        if (differs(parameters_of)) return {{type_, "change the type parameters of " + name}};
        if (differs(layout_of)) return {{type_, fmt::format("change the fields of {}, whose layout is fixed", name)}};
        check_virtual_methods();
        if (refusals_.empty() && differs(overrides_of))
            return {{type_, "change an explicit implementation in " + name}};
        check_fields();
        return std::move(refusals_);
    }

private:
    bool differs(std::string (*aspect)(Outline&, Token)) { return aspect(build_, type_) != aspect(running_, live_); }

    static std::string kind_of(Outline& outline, Token type) {
        namespace flags = metadata::type_flags;
        constexpr uint32_t fixed =
            flags::interface | flags::abstract | flags::sealed | flags::layout_mask | flags::string_format_mask;
        return fmt::format("{} {}", outline.image.type_def(type).flags() & fixed,
                           bool(compiler_attribute(outline.image, type, "IsByRefLikeAttribute")));
    }

    static std::string base_of(Outline& outline, Token type) {
        return outline.text(outline.image.type_def(type).extends());
    }

    static std::string interfaces_of(Outline& outline, Token type) {
        std::set<std::string> all;
        for (const Token row : outline.image.interface_impls_of(type))
            all.insert(outline.text(outline.image.interface_impl(row).interface()));
        return joined(all);
    }

    static std::string overrides_of(Outline& outline, Token type) {
        std::set<std::string> all;
        for (const Token token : outline.image.method_impls_of(type)) {
            const auto row = outline.image.method_impl(token);
            all.insert(outline.text(row.declaration()) + outline.text(row.body()));
        }
        return joined(all);
    }

    static std::string parameters_of(Outline& outline, Token type) {
        std::string text;
        for (const Token parameter : outline.image.generic_params_of(type)) {
            text += fmt::format(" {}", outline.image.generic_param(parameter).flags());
            for (const Token row : outline.image.constraints_of(parameter))
                text += outline.text(outline.image.generic_param_constraint(row).constraint());
        }
        return text;
    }

    /// Empty for a class whose fields the runtime places.
    static std::string layout_of(Outline& outline, Token type) {
        const Image& image = outline.image;
        const Token base = image.type_def(type).extends();
        const metadata::TypeName base_name = base ? image.type_name(base) : metadata::TypeName();
        const bool is_value =
            base_name.name_space == "System" && (base_name.name == "ValueType" || base_name.name == "Enum");
        if (!is_value && (image.type_def(type).flags() & metadata::type_flags::layout_mask) == 0) return {};
        std::string text;
        for (const Token field : image.fields_of(type)) {
            if ((image.field(field).flags() & metadata::field_flags::static_) != 0) continue;
            const Token placed = image.field_layout_of(field);
            text += fmt::format("{} {};", outline.text(field), placed ? image.field_layout(placed).offset() : 0);
        }
        if (const Token row = image.class_layout_of(type))
            text += fmt::format("{} {}", image.class_layout(row).packing_size(), image.class_layout(row).class_size());
        if (const Token repeated = compiler_attribute(image, type, "InlineArrayAttribute")) {
            const metadata::Bytes length = image.custom_attribute(repeated).value();
            text.append(length.begin(), length.end());
        }
        return text;
    }

    static Token compiler_attribute(const Image& image, Token type, std::string_view name) {
        return image.find_attribute(type, "System.Runtime.CompilerServices", name);
    }

    static std::string joined(const std::set<std::string>& texts) {
        std::string all;
        for (const std::string& text : texts) all += text + ';';
        return all;
    }

    static uint32_t dispatch_of(const Image& image, Token method) {
        namespace flags = metadata::method_flags;
        return image.method_def(method).flags() & (flags::virtual_ | flags::new_slot | flags::final | flags::abstract);
    }

    /// Every class that derives from the type has its virtual table already.
    void check_virtual_methods() {
        std::set<uint32_t> kept;
        for (const Token method : build_.image.methods_of(type_)) {
            const bool is_added = matching_.is_added(method);
            const uint32_t before = is_added ? 0 : dispatch_of(running_.image, matching_.live(method));
            kept.insert(matching_.live(method).value);
            if (dispatch_of(build_.image, method) == before) continue;
            refusals_.push_back({method, (is_added ? "add the virtual, overriding or interface method "
                                                   : "change whether or how this is virtual: ") +
                                             build_.display_name(method)});
        }
        for (const Token method : running_.image.methods_of(live_)) {
            if (kept.contains(method.value) || dispatch_of(running_.image, method) == 0) continue;
            refusals_.push_back(
                {type_, "remove the virtual, overriding or interface method " + running_.display_name(method)});
        }
    }

    /// Such a field would count as a new one, and silently lose its values.
    void check_fields() {
        const auto has_storage = [](const metadata::FieldRow& row) {
            return (row.flags() & metadata::field_flags::literal) == 0;
        };
        for (const Token field : build_.image.fields_of(type_)) {
            const auto row = build_.image.field(field);
            for (const Token old : running_.image.fields_of(live_)) {
                const auto before = running_.image.field(old);
                if (old == matching_.live(field) || before.name() != row.name()) continue;
                if (!has_storage(row) || !has_storage(before)) continue;
                refusals_.push_back({type_, fmt::format("change the type or the storage of {}; a field with a new name "
                                                        "would start from its default value",
                                                        build_.display_name(field))});
            }
        }
    }

    Outline& build_;
    Outline& running_;
    const Matching& matching_;
    Token type_, live_;
    std::vector<Refusal> refusals_;
};

/// Only code has a position, so a type is given that of its first statement.
void locate(Diagnostic& diagnostic, const Image& image, const metadata::Pdb& pdb, Token definition) {
    const bool is_type = definition.table() == Table::type_def;
    for (const Token method : is_type ? image.methods_of(definition) : metadata::TokenRange(definition, 1)) {
        for (const metadata::SequencePoint& point : pdb.sequence_points(method)) {
            if (point.is_hidden() || (diagnostic.line != 0 && diagnostic.line <= int(point.line))) continue;
            diagnostic.file = pdb.document_path(point.document);
            diagnostic.line = int(point.line);
            diagnostic.column = int(point.column);
            diagnostic.end_line = int(point.end_line);
            diagnostic.end_column = int(point.end_column);
        }
    }
}

}  // namespace

std::vector<Diagnostic> find_refusals(Outline& build, const metadata::Pdb* pdb, const Matching& matching,
                                      const Image& running) {
    Outline running_outline(running, Outline::without_parts);
    std::vector<Diagnostic> found;
    for (const Token type : build.image.rows(Table::type_def)) {
        if (matching.is_added(type) || build.is_synthesized(type) || build.is_stand_in(type)) continue;
        for (const auto& [definition, change] : TypeCheck(build, running_outline, matching, type).run()) {
            found.push_back({Diagnostic::Severity::error, "KILN3", "A reload cannot " + change});
            if (pdb != nullptr) locate(found.back(), build.image, *pdb, definition);
        }
    }
    return found;
}

}  // namespace kiln::api
