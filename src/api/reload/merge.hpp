#pragma once

#include <kiln/sdk.hpp>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "api/reload/matching.hpp"
#include "metadata/edit.hpp"

namespace kiln::api {

/// What the merges into one image must remember. Tokens are that image's.
struct MergeHistory {
    /// Starts from an image that has not been edited.
    explicit MergeHistory(const metadata::Image& original);

    Identities identities;
    /// Its references, signatures and strings, so that no merge adds one twice.
    std::unordered_map<std::string, Token> references;
    /// For each definition, a hash of its flags, attributes, parameters and the like.
    std::unordered_map<uint32_t, size_t> details;
    /// For each method in source, the methods of its parts in the latest build.
    std::unordered_map<uint32_t, std::vector<Token>> parts;
};

/// Turns a new build of an assembly into an edit of the running image.
class Merge {
public:
    /// Changes nothing yet. `pdb` may be null. `is_whole` is false if some of the build's types are stand-ins.
    Merge(MergeHistory& history, const metadata::Image& running, const metadata::Image& build,
          std::shared_ptr<const metadata::Pdb> pdb, bool is_whole);

    std::vector<Diagnostic> refusals();
    /// Writes to the running image, which must by now be a copy for edits.
    metadata::Edit apply_to(const metadata::Image& running);

private:
    friend struct MergeHistory;
    class Details;

    /// Fills the history, for a merge of an image into itself.
    void study();

    // merge_references.cpp
    Token translate(Token token);
    Token add_reference(Token token);
    metadata::BlobWriter translate_signature(metadata::Bytes signature, bool is_type = false);
    std::vector<uint8_t> translate_body(metadata::Bytes encoded);

    // merge.cpp
    void add_definitions();
    std::string name_for(Token definition, std::string_view name);
    void complete_type(Token type);
    void complete_field(Token field);
    void complete_method(Token method);
    void add_generic_parameters(Token owner);
    void merge_type(Token type);
    void merge_members(Token type, metadata::TokenRange members, metadata::TokenRange before);
    void merge_body(Token method);
    void add_initializer(Token type);
    void delete_missing_types();
    void retire_former_parts();

    // merge_details.cpp
    /// Returns whether they had changed.
    bool merge_details(Token definition);

    MergeHistory& history_;
    const metadata::Image* running_;
    const metadata::Image& image_;
    const bool is_whole_;
    Outline build_;
    Matching matching_;
    metadata::TableBuilder* tables_ = nullptr;  ///< null while studying
    std::unordered_map<uint32_t, Token> translated_;
    metadata::Edit edit_;
};

}  // namespace kiln::api
