#pragma once

#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "metadata/blob_writer.hpp"
#include "metadata/image.hpp"

namespace kiln::api {

using metadata::Token;

/// Copies a type, or else a signature with a header, and has `write` put each of its tokens.
using TokenWriter = std::function<void(metadata::BlobWriter&, Token)>;
metadata::BlobWriter rewrite_signature(metadata::BlobReader signature, bool is_type, const TokenWriter& write);

/// Describes what one build of an assembly defines, in terms that stay the same from one build to the next.
///
/// Tokens do not, and nor do the names of the lambdas, closures and state machines that the compiler makes for a
/// method, since it numbers them. Those are *parts* of that method, and are described by their kind and shape.
class Outline {
public:
    /// Finding what each part belongs to means reading all the code.
    enum Depth : uint8_t { without_parts, with_parts };

    Outline(const metadata::Image& build, Depth depth);

    /// Equal for types, members, signatures and strings that mean the same. Two parts may have the same text.
    const std::string& text(Token token);
    std::string signature_text(metadata::Bytes signature, bool is_type = false);
    /// A type's or a member's name, for a message.
    std::string display_name(Token definition) const;

    bool is_part(Token definition) const;
    bool is_state_machine(Token type) const;
    /// Whether the compiler has made up this type, so that no source declares it.
    bool is_synthesized(Token type) const;
    /// Whether it is a stand-in for a type that has not changed, with stubs for bodies; see Stubs.cs.
    bool is_stand_in(Token type) const;

    /// The method in source that a part belongs to; nil if no code uses the part.
    Token root_of(Token part) const { return find(roots_, part); }
    /// The method that starts a state machine, which may itself be a part.
    Token kickoff_of(Token state_machine) const { return find(kickoffs_, state_machine); }
    Token state_machine_of(Token method) const { return find(state_machines_, method); }
    /// For a field in which the compiler caches a delegate, the operand of its `ldftn`; else nil.
    Token cached_in(Token field) const { return find(cached_, field); }
    /// The definition in this build that a MemberRef, MethodSpec or TypeSpec is made from; nil if it is elsewhere.
    Token definition_of(Token token);
    /// A hash of the code of a method, or of a type's methods.
    size_t fingerprint(Token definition);

    const metadata::Image& image;

private:
    using Links = std::unordered_map<uint32_t, Token>;

    static Token find(const Links& links, Token from);
    std::string describe(Token token);
    std::string describe_type(Token type);
    std::string shape_of(Token type);
    size_t count_suspensions(Token state_machine);
    void claim_parts(Token method, Token root);
    void claim(Token part, Token user, Token root);

    std::unordered_map<uint32_t, std::string> texts_;
    Links definitions_, roots_, kickoffs_, state_machines_, cached_;
    unsigned depth_ = 0;
};

}  // namespace kiln::api
