#pragma once

#include "metadata/image.hpp"

namespace kiln::cil {

using metadata::BlobReader;
using metadata::Bytes;
using metadata::Image;
using metadata::Token;

/// The TypeDef and MethodDef whose generic parameters are in scope. Where nil, parameters are written by number.
struct GenericScope {
    Token type;
    Token method;
};

/// Appends one name or declaration in ILAsm's notation, without loading any other assembly. Damage throws `BadImage`,
/// as does text longer than `max_size`: TypeSpecs that refer to one another could otherwise expand without end.
class NameWriter {
public:
    NameWriter(const Image& image, std::string& out, GenericScope scope = {})
        : image_(image), out_(out), scope_(scope), start_(out.size()) {}

    /// A type, field, method, call site or string, as the operand of an instruction.
    void token(Token token);
    /// The same, after `field` or `method` for a member, as `ldtoken` has it.
    void tagged_token(Token token);
    /// A TypeDef, TypeRef, TypeSpec or ExportedType.
    void type(Token token);
    /// The next type of a signature.
    void type(BlobReader& in);
    void field_type(Bytes signature);
    /// `System.Collections.Generic.List`1`, without the scope or the enclosing type.
    void simple_name(Token type);
    /// `<+class (System.IDisposable) T, U>`, or nothing.
    void generic_parameters(Token owner);
    /// `instance vararg int32`: the start of a method or property signature. The parameters are left unread.
    metadata::MethodSignatureHeader convention_and_result(BlobReader& in);
    /// `(int32, string)`.
    void parameters(BlobReader& in, uint32_t count);

    static constexpr size_t max_size = 1 << 18;

private:
    class Nesting;

    void scope_of(Token scope);
    void member_parent(Token parent);
    void member(Token parent, std::string_view name, Bytes signature, Bytes instantiation);
    void member(Token token, Bytes instantiation);
    void type_list(BlobReader& in, uint32_t count);
    void type_arguments(BlobReader& in, uint32_t count);
    void generic_variable(uint32_t number, Token owner);
    void modified_type(BlobReader& in, const char* keyword, Token modifier);
    void array_shape(BlobReader& in);
    void call_site(BlobReader& in, const char* between);
    void generic_parameter(Token token);

    const Image& image_;
    std::string& out_;
    GenericScope scope_;
    size_t start_;
    unsigned depth_ = 0;
};

}  // namespace kiln::cil
