#pragma once

#include "api/classes/registry.hpp"
#include "metadata/image_writer.hpp"

namespace kiln::api {

/// Chooses the C# type for each C++ type of a bound member, and encodes it for one image.
class TypeEncoder {
public:
    /// `registry` may be null if no bound type will be encoded.
    TypeEncoder(metadata::ImageWriter& image, const Registry* registry) : image_(image), registry_(registry) {}

    /// Says that the image itself defines a type.
    void define(std::string_view full_name, metadata::Token token) { tokens_[std::string(full_name)] = token; }
    metadata::Token token_of(std::string_view assembly, std::string_view full_name);
    metadata::Token system_type(std::string_view full_name) { return token_of("System.Runtime", full_name); }
    metadata::Token token_of(const BoundType& type);

    /// Throws `UnboundType` if C# has no such type. A value that is used in place, such as an element of a span, cannot
    /// be converted to an object.
    void encode(metadata::BlobWriter& out, const detail::ValueType& type, bool is_in_place = false);
    static void encode(metadata::BlobWriter& out, metadata::ElementType kind, metadata::Token token);
    static metadata::ElementType integer(uint32_t size, bool is_signed);

private:
    const BoundType& bound(const detail::ValueType& type) const;
    void encode_bound(metadata::BlobWriter& out, const BoundType& type, bool is_in_place);
    void encode_pointer(metadata::BlobWriter& out, const detail::ValueType& type, bool is_in_place);
    void encode_generic(metadata::BlobWriter& out, std::string_view name, const detail::ValueType& argument);
    void encode_delegate(metadata::BlobWriter& out, const detail::FunctionType& type);

    metadata::ImageWriter& image_;
    const Registry* registry_;
    std::map<std::string, metadata::Token> tokens_;
    std::map<std::string_view, metadata::Token> assemblies_;
};

}  // namespace kiln::api
