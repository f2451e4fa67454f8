#include "abi/signature.hpp"

#include <algorithm>

#include "support/bits.hpp"
#include "support/error.hpp"

namespace kiln::abi {

namespace {

struct ScalarInfo {
    std::string_view spelling;
    Kind kind;
    uint32_t size;
};

constexpr ScalarInfo scalars[] = {
#define X(name, spelling, size) {spelling, Kind::name, size},
    KILN_ABI_SCALARS(X)
#undef X
};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word_character(char c) { return is_digit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z'); }

class Parser {
public:
    Parser(std::string_view text, Abi abi) : text_(text), abi_(abi) { advance(0); }

    Signature parse_signature() {
        Signature signature{.abi = abi_, .result = parse_type(0)};
        refuse_array();
        expect("(");
        if (!accept_no_parameters()) {
            do parse_parameter(signature);
            while (accept(","));
            if (!accept(")")) fail_expecting("',' or ')'");
        }
        if (position_ != text_.size()) fail_expecting("the end");
        return signature;
    }

private:
    template <class... Args>
    [[noreturn]] void fail_at(size_t position, fmt::format_string<Args...> format, Args&&... args) const {
        fail("bad signature at column {}: {}", position + 1, fmt::vformat(format, fmt::make_format_args(args...)));
    }

    [[noreturn]] void fail_expecting(std::string_view wanted) const {
        if (position_ == text_.size()) fail_at(position_, "expected {}, found the end", wanted);
        auto byte = static_cast<unsigned char>(text_[position_]);
        if (byte < ' ' || byte > '~') fail_at(position_, "expected {}, found byte {:#04x}", wanted, byte);
        fail_at(position_, "expected {}, found '{}'", wanted, token().substr(0, 40));
    }

    /// A word, an ellipsis or one character.
    std::string_view token() const {
        std::string_view rest = text_.substr(position_);
        if (rest.starts_with("...")) return rest.substr(0, 3);
        size_t length = std::find_if_not(rest.begin(), rest.end(), is_word_character) - rest.begin();
        return rest.substr(0, std::max<size_t>(length, 1));
    }

    void advance(size_t length) {
        position_ = std::min(text_.find_first_not_of(" \t\r\n", position_ + length), text_.size());
    }

    bool accept(std::string_view wanted) {
        if (token() != wanted) return false;
        advance(wanted.size());
        return true;
    }

    void expect(std::string_view wanted) {
        if (!accept(wanted)) fail_expecting(fmt::format("'{}'", wanted));
    }

    /// `)` or C's `void)`.
    bool accept_no_parameters() {
        size_t start = position_;
        accept("void");
        if (accept(")")) return true;
        position_ = start;
        return false;
    }

    void refuse_array() const {
        if (token() == "[") fail_at(position_, "an array can only be a member of a struct or union");
    }

    void parse_parameter(Signature& signature) {
        size_t start = position_;
        if (accept("...")) {
            if (signature.fixed_count) fail_at(start, "'...' appears twice");
            signature.fixed_count = signature.parameters.size();
            return;
        }
        if (signature.parameters.size() == max_parameters) fail_at(start, "more than {} parameters", max_parameters);
        if (accept("this")) {
            if (!signature.parameters.empty() || signature.fixed_count) fail_at(start, "'this' must come first");
            signature.has_this = true;
            signature.parameters.push_back(Type::scalar(Kind::pointer, abi_));
            return;
        }
        Type type = parse_value_type(0);
        refuse_array();
        if (signature.fixed_count) refuse_promoted(type, start);
        argument_bytes_ += type.size;
        if (argument_bytes_ > max_argument_bytes) {
            fail_at(start, "the parameters take more than {} bytes", max_argument_bytes);
        }
        signature.parameters.push_back(std::move(type));
    }

    void refuse_promoted(const Type& type, size_t start) const {
        if (type.is_aggregate() || (type.size >= 4 && type.kind != Kind::f32)) return;
        fail_at(start, "after '...' C promotes {}; write {}", scalars[static_cast<size_t>(type.kind)].spelling,
                type.is_floating() ? "f64" : "i32");
    }

    Type parse_value_type(size_t depth) {
        if (token() == "void") fail_at(position_, "only a result can be void");
        return parse_type(depth);
    }

    Type parse_type(size_t depth) {
        if (token() == "{" || token() == "union") return parse_aggregate(depth + 1);
        std::string_view word = token();
        for (const ScalarInfo& scalar : scalars) {
            if (word != scalar.spelling) continue;
            advance(word.size());
            return Type::scalar(scalar.kind, abi_);
        }
        fail_expecting("a type");
    }

    Type parse_aggregate(size_t depth) {
        size_t start = position_;
        if (depth > max_nesting) fail_at(start, "types nest more than {} deep", max_nesting);
        bool is_union = accept("union");
        expect("{");
        if (token() == "}") fail_at(start, "a struct or union needs a member");
        Type aggregate{Kind::aggregate};
        do {
            size_t member_start = position_;
            Member member{parse_value_type(depth)};
            member.count = parse_dimensions(member.type.size);
            member.offset = is_union ? 0 : align_up(aggregate.size, member.type.alignment);
            aggregate.size = std::max(aggregate.size, member.offset + member.count * member.type.size);
            if (aggregate.size > max_type_size) fail_too_large(member_start);
            aggregate.alignment = std::max(aggregate.alignment, member.type.alignment);
            aggregate.members.push_back(std::move(member));
        } while (accept(","));
        if (!accept("}")) fail_expecting("',' or '}'");
        aggregate.size = align_up(aggregate.size, aggregate.alignment);
        return aggregate;
    }

    uint32_t parse_dimensions(uint32_t element_size) {
        uint64_t count = 1;
        while (accept("[")) {
            size_t start = position_;
            count *= parse_length();
            if (count * element_size > max_type_size) fail_too_large(start);
            expect("]");
        }
        return static_cast<uint32_t>(count);
    }

    uint64_t parse_length() {
        std::string_view digits = token();
        if (digits.empty() || !std::all_of(digits.begin(), digits.end(), is_digit)) fail_expecting("an array length");
        uint64_t length = 0;
        for (char digit : digits) length = std::min<uint64_t>(length * 10 + (digit - '0'), max_type_size + 1);
        if (length == 0) fail_at(position_, "an array needs an element");
        advance(digits.size());
        return length;
    }

    [[noreturn]] void fail_too_large(size_t position) const {
        fail_at(position, "the type is larger than {} bytes", max_type_size);
    }

    std::string_view text_;
    Abi abi_;
    size_t position_ = 0;
    size_t argument_bytes_ = 0;
};

}  // namespace

std::string_view name_of(Abi abi) {
    constexpr std::string_view names[] = {"sysv", "win64", "aarch64", "arm32_hard_float", "arm32_soft_float"};
    return names[static_cast<size_t>(abi)];
}

Type Type::scalar(Kind kind, Abi abi) {
    uint32_t size = kind == Kind::pointer ? pointer_size(abi) : scalars[static_cast<size_t>(kind)].size;
    return {kind, size, std::max<uint32_t>(size, 1)};
}

Signature Signature::parse(std::string_view text, Abi abi) {
    if (text.size() > max_signature_length) {
        fail("bad signature at column {}: longer than {} characters", max_signature_length + 1, max_signature_length);
    }
    return Parser(text, abi).parse_signature();
}

}  // namespace kiln::abi
