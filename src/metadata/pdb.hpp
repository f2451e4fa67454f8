#pragma once

#include <optional>

#include "metadata/image.hpp"

namespace kiln::metadata {

/// The source text that the CIL from `offset` to the next point was compiled from. Lines and columns count from 1.
struct SequencePoint {
    uint32_t offset = 0;
    Token document;
    uint32_t line = 0, column = 0;
    uint32_t end_line = 0, end_column = 0;

    /// Code that the compiler added, which has no source.
    bool is_hidden() const { return line == 0; }
};

struct LocalName {
    uint32_t slot;
    std::string_view name;
    uint32_t scope_offset, scope_length;
};

/// A portable PDB. Like `Image` it is lazy and immutable, and damage throws `BadImage`. Methods are MethodDef tokens.
class Pdb : public Tables {
public:
    /// The PDB embedded in the image, else the one beside it. Null if there is none, or if the file beside it is a
    /// Windows PDB or belongs to another build.
    static std::unique_ptr<Pdb> open_for(const Image& image);
    static std::unique_ptr<Pdb> from_bytes(std::vector<uint8_t> bytes, std::string name);

    /// Whether the same build wrote both.
    bool belongs_to(const Image& image) const;

    /// By rising offset.
    std::vector<SequencePoint> sequence_points(Token method) const;
    /// The last visible point at or before an offset: what a stack trace shows.
    std::optional<SequencePoint> locate(Token method, uint32_t offset) const;
    /// Outer scopes first. Variables whose scopes are apart may share a slot.
    std::vector<LocalName> local_names(Token method) const;

    std::string document_path(Token document) const;
    /// The bytes of a source file, if the compiler was asked to embed it.
    std::optional<std::vector<uint8_t>> embedded_source(Token document) const;

private:
    Pdb(std::string name, std::vector<uint8_t> bytes);

    std::vector<uint8_t> bytes_;  ///< A copy, since a build may overwrite the file at any time.
};

}  // namespace kiln::metadata
