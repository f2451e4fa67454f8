#pragma once

#include <cstdint>
#include <functional>
#include <kiln/detail/linkage.hpp>
#include <kiln/error.hpp>
#include <list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>

namespace kiln {
class Assembly;
}

/// Shows the code of managed assemblies. CIL is read without running them or needing their dependencies; machine code
/// comes from a runtime that has loaded them. Failures throw `kiln::Error`.
namespace kiln::inspect {

namespace detail {
class BodyCodec;
class Module;
}  // namespace detail

/// A metadata token. `Assembly::name_of` says what it stands for.
struct Token {
    uint32_t value = 0;
    friend bool operator==(Token, Token) = default;
};

struct Instruction {
    /// Nothing; an integer, or the index of an argument or local; a float; a token; a branch's target; a switch's.
    using Operand = std::variant<std::monostate, int64_t, float, double, Token, const Instruction*,
                                 std::vector<const Instruction*>>;

    std::string opcode;  ///< As ildasm spells it: "ldarg.0", "brtrue.s", "volatile.".
    Operand operand = {};
    uint32_t offset = unplaced;  ///< As last decoded or encoded.

    static constexpr uint32_t unplaced = UINT32_MAX;
};

enum class HandlerKind : uint8_t { catch_, filter, finally, fault };

/// An exception clause. Each range excludes its `end`; a null `end` means the end of the body.
struct Handler {
    HandlerKind kind = HandlerKind::catch_;
    const Instruction* try_begin = nullptr;
    const Instruction* try_end = nullptr;
    const Instruction* handler_begin = nullptr;
    const Instruction* handler_end = nullptr;
    const Instruction* filter_begin = nullptr;  ///< For a filter.
    Token catch_type = {};                      ///< For a catch.
};

enum class Branches : uint8_t {
    keep,      ///< As they are, except that a short branch that no longer reaches becomes long.
    shortest,  ///< Short wherever that reaches.
};

#ifdef KILN_SHARED
class Body_is_not_available_over_the_shared_library;
using Body = Body_is_not_available_over_the_shared_library;
#else
/// An editable method body. An instruction keeps its address until it is removed. Branches and handlers refer to it by
/// that address, so inserting an instruction before it does not redirect them.
class Body {
public:
    uint16_t max_stack = 8;  ///< Not recomputed: raise it if an edit needs a deeper stack.
    Token locals = {};
    bool init_locals = false;
    std::vector<Handler> handlers;  ///< Inner before outer.

    Body() = default;
    Body(Body&&) = default;
    Body& operator=(Body&&) = default;

    /// `decode_code` reads bare instructions. `decode` reads a stored body: header, instructions and exception clauses.
    static Body decode_code(std::span<const uint8_t> code);
    static Body decode(std::span<const uint8_t> stored);

    auto begin() { return instructions_.begin(); }
    auto end() { return instructions_.end(); }
    auto begin() const { return instructions_.begin(); }
    auto end() const { return instructions_.end(); }
    size_t size() const { return instructions_.size(); }
    Instruction& at_offset(uint32_t offset);

    Instruction& append(Instruction added);
    Instruction& insert_before(const Instruction& position, Instruction added);
    Instruction& insert_after(const Instruction& position, Instruction added);
    /// Branches and handlers that referred to `old` now refer to the replacement.
    Instruction& replace(const Instruction& old, Instruction replacement);
    /// Branches and handlers that referred to `old` now refer to the instruction after it.
    void remove(const Instruction& old);

    /// The inverses of `decode_code` and `decode`. They also update each instruction's offset, and each branch's form.
    std::vector<uint8_t> encode_code(Branches branches = Branches::keep);
    std::vector<uint8_t> encode(Branches branches = Branches::keep);

private:
    friend class detail::BodyCodec;
    using Position = std::list<Instruction>::iterator;

    Position position_of(const Instruction& instruction) const;
    Instruction& insert(Position before, Instruction added);

    std::list<Instruction> instructions_;
    std::unordered_map<const Instruction*, Position> positions_;
    bool fat_header_ = false;
    bool fat_clauses_ = false;
};
#endif

/// A body as text, in parts, for programs that lay it out themselves. Damage is reported in the `error` members.
struct Listing {
    struct Line {
        uint32_t offset = 0;
        std::vector<uint8_t> bytes;
        std::string text;  ///< "brtrue.s IL_0010".
        std::vector<uint32_t> targets;
        std::string error;
    };
    struct Local {
        std::string type;
        std::string name;
    };
    struct Handler {
        HandlerKind kind = HandlerKind::catch_;
        uint32_t try_begin = 0, try_end = 0, handler_begin = 0, handler_end = 0, filter_begin = 0;
        std::string catch_type;
        std::string error;
    };
    /// The source that the code from `offset` on was compiled from.
    struct SourcePoint {
        uint32_t offset = 0;
        std::string path;
        uint32_t line = 0, column = 0;  ///< From 1; 0 for code that has no source.
        uint32_t end_line = 0, end_column = 0;
    };

    std::string signature;
    uint16_t max_stack = 0;
    std::vector<Local> locals;
    std::vector<Line> lines;
    std::vector<Handler> handlers;
    std::vector<SourcePoint> source;  ///< Empty without a portable PDB.
    std::vector<std::string> errors;  ///< Damage that belongs to no line or handler.
};

struct TextOptions {
    bool show_bytes = false;   ///< Show each instruction's encoding.
    bool show_source = false;  ///< Interleave source lines, if there is a portable PDB.
};

/// Receives text in pieces, each of whole lines.
using TextSink = std::function<void(std::string_view)>;

class Assembly;

/// Keeps its assembly open.
class Method {
public:
    Token token() const { return token_; }
    /// `Namespace.Type.Method`: the name that patterns are matched against.
    std::string name() const;
    bool has_body() const;
    /// The body as it is stored, which is what `Body::encode` gives back.
    std::span<const uint8_t> stored_body() const;
#ifdef KILN_SHARED
    Body body() const;
#else
    Body body() const { return Body::decode(stored_body()); }
#endif
    Listing listing() const;
    /// In ildasm's notation. Like `listing`, it reports damage in place and does not throw.
    std::string text(TextOptions options = {}) const;

private:
    template <class>
    friend struct kiln::detail::Bridge;
    friend class Assembly;
    Method(std::shared_ptr<const detail::Module> module, Token token) : module_(std::move(module)), token_(token) {}

    std::shared_ptr<const detail::Module> module_;
    Token token_;
};

/// An assembly, with the portable PDB that is in it or beside it. Cheap to copy, and safe to use from many threads.
class Assembly {
public:
    static Assembly open(const std::string& path);
    static Assembly from_bytes(std::vector<uint8_t> bytes);

    std::vector<Method> methods() const;
    /// The methods that match a glob over `Namespace.Type.Method`. If none does, the error suggests similar names.
    std::vector<Method> methods(std::string_view pattern) const;
    /// A type, member, call site or string, in ildasm's notation.
    std::string name_of(Token token) const;
    /// Every declaration, in ildasm's notation.
    void write_text(const TextSink& sink, TextOptions options = {}) const;

private:
    template <class>
    friend struct kiln::detail::Bridge;
    explicit Assembly(std::shared_ptr<const detail::Module> module) : module_(std::move(module)) {}

    std::shared_ptr<const detail::Module> module_;
};

/// List bare instructions, without an assembly: tokens are shown as numbers.
Listing listing_of(std::span<const uint8_t> code);
std::string text_of(std::span<const uint8_t> code, TextOptions options = {});

/// The CIL and source of a compiled or inlined method.
struct Origin {
    struct SourceLine {
        std::string path;
        uint32_t number = 0;
        std::string text;
    };

    std::string name;                ///< "System.Collections.Generic.List<int>.Add".
    Listing cil;                     ///< Has no lines if the runtime made the body.
    std::vector<SourceLine> source;  ///< From its first statement to its last, if the PDB and the files are found.
};

/// The JIT's output for one method, or for one of its exception filters. Text from the assembly is escaped.
struct Compilation {
    /// The compiled method (always the first frame), or a call inlined into it.
    struct Frame {
        std::shared_ptr<const Origin> origin;
        uint32_t caller = 0;       ///< The frame that made the call.
        uint32_t call_offset = 0;  ///< In that frame's CIL.
    };
    struct Line {
        uint32_t offset = 0;
        std::vector<uint8_t> bytes;
        std::string text;     ///< "rol eax, cl", with names in place of addresses.
        std::string comment;  ///< The target of an indirect call, a constant's value or a field of the thread.
        std::vector<uint32_t> targets;
        uint32_t frame = 0;
        std::optional<uint32_t> il_offset;  ///< In that frame's CIL; none in the prologue.
    };
    /// A call that was considered for inlining. One that was inlined is followed by its own calls.
    struct Call {
        std::string callee;
        uint32_t depth = 0;  ///< 0 in the method itself.
        uint32_t il_offset = 0;
        std::string refusal;  ///< Why it was not inlined; empty if it was.
    };

    std::string name;
    std::string signature;  ///< "static uint Program.Rotate(uint value, int count)".
    std::string error;      ///< Why there is no code: the method is invalid, or needs type arguments.
    std::vector<Frame> frames;
    std::vector<Line> lines;
    std::vector<Call> calls;
    std::string ir;
};

struct CompileOptions {
    std::string ir_after;  ///< Fills `Compilation::ir`: the name of a pass, "import" or "all".
};

/// Compiles the methods that match, as their runtime would now: with the profile of whatever it has run so far.
/// The pattern is as for `Assembly::methods`, and may also give type arguments (`List<int>.Add`) and parameter types
/// (`Math.Max(int, int)`), or name methods of the framework. Runs none of the assembly's code.
std::vector<Compilation> compile(const kiln::Assembly& assembly, std::string_view pattern = "*",
                                 const CompileOptions& options = {});

/// Lets the C# in this assembly's runtime list methods, with `Kiln.Jit.Listing`. `kiln run` does this.
void offer_listings(const kiln::Assembly& assembly);

struct CompilationTextOptions {
    bool show_bytes = false;
    bool show_source = false;
    bool show_cil = false;
    bool show_inlining = false;  ///< List `Compilation::calls` before the code.
};

/// The signature, then one `L0004: rol eax, cl` a line. Whatever else is asked for comes as comments, after `;`.
std::string text_of(const Compilation& compilation, CompilationTextOptions options = {});
/// One document; docs/machine-code.md describes it.
std::string json_of(std::span<const Compilation> compilations);
/// One self-contained page, with source, CIL and machine code side by side.
std::string html_of(std::span<const Compilation> compilations, std::string_view title);

}  // namespace kiln::inspect

#ifdef KILN_SHARED
#include <kiln/detail/bridge/inspect.hpp>
#endif
