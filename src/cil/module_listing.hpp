#pragma once

#include <map>
#include <optional>

#include "cil/body_listing.hpp"

namespace kiln::cil {

/// Lists the declarations of a module as ildasm does. Malformed metadata is reported in a comment, and the listing
/// continues.
class ModuleLister {
public:
    /// `pdb` may be null.
    ModuleLister(Page& page, const Image& image, const metadata::Pdb* pdb, bool show_bytes, bool show_source);

    void module();
    void method(Token token);

private:
    /// Runs `step`, which writes whole lines.
    template <class Step>
    void guarded(Step step);
    /// Writes one line: `start`, then what `step` appends.
    template <class Step>
    void line(std::string_view start, Step step);

    void assembly(std::string_view directive, Token token);
    void gather_members();
    void manifest();
    void type(Token token, unsigned depth);
    void type_header(Token token);
    void members(Token type);
    void field(Token token, Token type);
    void property_or_event(Token token, Token type);
    void method_header(Token token);
    void overrides(Token method);
    void parameters(Token method);
    void body(Token method);
    void attributes(Token parent);

    Page& page_;
    const Image& image_;
    const metadata::Pdb* pdb_;
    bool show_bytes_;
    std::optional<metadata::SourceFiles> sources_;
    std::vector<std::vector<Token>> nested_types_;  ///< By the row of the enclosing type.
    std::vector<std::vector<Token>> accessed_;      ///< Events, then properties, by the row of their type.
    std::vector<bool> is_listed_;                   ///< By the row of the type.
    Token overriding_type_;
    std::multimap<uint32_t, Token> overridden_;  ///< The declarations of that type's MethodImpls, by their body.
};

}  // namespace kiln::cil
