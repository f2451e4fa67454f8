#pragma once

// What <kiln/inspect.hpp> leaves to the library; see <kiln/detail/bridge.hpp>.

#include <kiln/detail/bridge/runtime.hpp>
#include <kiln/inspect.hpp>

namespace kiln::detail {

template <>
struct Bridge<inspect::Method> : ByParts<inspect::Method> {
    static inspect::Method blank() { return {nullptr, {}}; }
    static auto parts(auto& method) { return std::tie(method.module_, method.token_); }
};

template <>
struct Bridge<inspect::Assembly> : ByParts<inspect::Assembly> {
    static inspect::Assembly blank() { return inspect::Assembly(nullptr); }
    static auto parts(auto& assembly) { return std::tie(assembly.module_); }
};

/// Frames that share an origin on one side share its copy on the other.
template <>
struct Bridge<std::shared_ptr<const inspect::Origin>> {
    static void write(Writer& writer, const std::shared_ptr<const inspect::Origin>& origin) {
        writer.write(origin.get());
        if (origin) writer.write(*origin);
    }
    static std::shared_ptr<const inspect::Origin> read(Reader& reader) {
        const void* source = reader.read<const void*>();
        if (source == nullptr) return nullptr;
        return std::static_pointer_cast<const inspect::Origin>(reader.keep(reader.read<inspect::Origin>(), source));
    }
};

}  // namespace kiln::detail

#undef KILN_THROWER
#define KILN_THROWER throw_runtime_error

// clang-format off
namespace kiln {

KILN_MEMBER(inspect_name, std::string, inspect::Method, name, (), const, ())
KILN_MEMBER(inspect_has_body, bool, inspect::Method, has_body, (), const, ())
KILN_MEMBER(inspect_stored_body, std::span<const uint8_t>, inspect::Method, stored_body, (), const, ())
KILN_MEMBER(inspect_listing, inspect::Listing, inspect::Method, listing, (), const, ())
KILN_MEMBER(inspect_text, std::string, inspect::Method, text, (inspect::TextOptions options), const, (options))

KILN_FUNCTION(inspect_open, inspect::Assembly, inspect::Assembly::open, (const std::string& path), (path))
KILN_FUNCTION(inspect_from_bytes, inspect::Assembly, inspect::Assembly::from_bytes, (std::vector<uint8_t> bytes),
              (std::move(bytes)))
KILN_MEMBER(inspect_methods, std::vector<inspect::Method>, inspect::Assembly, methods, (), const, ())
KILN_MEMBER(inspect_matches, std::vector<inspect::Method>, inspect::Assembly, methods, (std::string_view pattern), const,
            (pattern))
KILN_MEMBER(inspect_name_of, std::string, inspect::Assembly, name_of, (inspect::Token token), const, (token))
KILN_MEMBER(inspect_write_text, void, inspect::Assembly, write_text,
            (const inspect::TextSink& sink, inspect::TextOptions options), const, (sink, options))

KILN_FUNCTION(listing_of, inspect::Listing, inspect::listing_of, (std::span<const uint8_t> code), (code))
KILN_FUNCTION(text_of_code, std::string, inspect::text_of, (std::span<const uint8_t> code, inspect::TextOptions options),
              (code, options))
KILN_FUNCTION(inspect_compile, std::vector<inspect::Compilation>, inspect::compile,
              (const kiln::Assembly& assembly, std::string_view pattern, const inspect::CompileOptions& options),
              (assembly, pattern, options))
KILN_FUNCTION(offer_listings, void, inspect::offer_listings, (const kiln::Assembly& assembly), (assembly))
KILN_FUNCTION(text_of_compilation, std::string, inspect::text_of,
              (const inspect::Compilation& compilation, inspect::CompilationTextOptions options), (compilation, options))
KILN_FUNCTION(json_of, std::string, inspect::json_of, (std::span<const inspect::Compilation> all), (all))
KILN_FUNCTION(html_of, std::string, inspect::html_of, (std::span<const inspect::Compilation> all, std::string_view title),
              (all, title))

}  // namespace kiln
// clang-format on
