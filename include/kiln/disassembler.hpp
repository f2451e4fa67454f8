#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <kiln/detail/linkage.hpp>
#include <kiln/error.hpp>

namespace kiln {

/// An instruction set. x86 code can be listed on any processor, and AArch64 code on Arm.
enum class Processor { x86, arm64 };

#if defined(__aarch64__)
inline constexpr Processor host_processor = Processor::arm64;
#else
inline constexpr Processor host_processor = Processor::x86;
#endif

}  // namespace kiln

namespace kiln::x86 {

/// Machine code to read. The bytes are borrowed.
struct Code {
    std::span<const uint8_t> bytes{};
    uint64_t address = 0;  ///< Where the first byte runs.
    int bits = 64;         ///< 32 or 64.
    Processor processor = Processor::x86;
};

/// `size` bytes of this process.
Code live_code(const void* start, size_t size);

/// The function of this process that starts at `function`, whether kiln made it or it came from a loaded file.
/// Throws `Error` if nothing records where it ends.
Code live_code(const void* function);

/// A number in an instruction that may have a symbolic name.
struct Reference {
    enum class Kind {
        branch,     ///< The destination of a direct call or jump.
        memory,     ///< An absolute or PC-relative address.
        field,      ///< A displacement from the register `base`.
        immediate,  ///< A constant encoded in 32 bits or more.
    };

    Kind kind = Kind::branch;
    uint64_t value = 0;
    uint64_t site = 0;  ///< The address of the bytes that encode the value.
    std::string_view base{};
};

class SymbolResolver {
public:
    virtual ~SymbolResolver() = default;

    /// Empty if the value has no name.
    virtual std::string name(const Reference& reference) const = 0;

    /// True if the bytes at `site` are a placeholder that a linker has yet to fill in.
    virtual bool is_unlinked(uint64_t /*site*/) const { return false; }
};

enum class Syntax { intel, att };

struct ListingOptions {
    Syntax syntax = Syntax::intel;  ///< AArch64 has only one.
    const SymbolResolver* symbols = nullptr;
    /// `call puts`, which reads better, instead of `call 0x1030  # puts`, which can be assembled again.
    bool inline_names = false;
    /// Labels show absolute addresses instead of offsets from the first byte.
    bool address_labels = false;
    /// Puts each instruction's bytes between its label and its text.
    bool show_bytes = false;
};

/// One decoded instruction. Its views are valid until the next call of `Disassembler::next`.
struct Instruction {
    uint64_t address = 0;
    std::span<const uint8_t> bytes{};
    std::string_view text{};     ///< `rol eax, cl`; `db 0xff` for a byte that starts no instruction.
    std::string_view comment{};  ///< The names and addresses that the operands stand for.
    std::string_view line{};     ///< All of it as a listing shows it, without the line end.
};

/// Reads instructions one after another.
class Disassembler {
public:
    explicit Disassembler(const Code& code, const ListingOptions& options = {});
    Disassembler(Disassembler&&) noexcept;
    Disassembler& operator=(Disassembler&&) noexcept;
    ~Disassembler();

    /// False at the end of the code.
    bool next(Instruction& instruction);

private:
    template <class>
    friend struct kiln::detail::Bridge;
    struct State;
    std::unique_ptr<State> state_;
};

/// One `L0004: rol eax, cl` a line.
std::string disassemble(const Code& code, const ListingOptions& options = {});

/// The destination of a call or jump.
struct Target {
    enum class Kind { call, jump, indirect_call, indirect_jump };

    Kind kind = Kind::call;
    uint64_t address = 0;  ///< For the indirect kinds, the address of the pointer.
    uint64_t from = 0;     ///< The address of the instruction.
    std::string symbol{};
};

/// Finds the calls, and the jumps out of `code`, that are reachable from its first byte or from `entries`, sorted by
/// `from`. Reads nothing outside `code`, and does not report targets held in registers.
std::vector<Target> find_targets(const Code& code, const SymbolResolver* symbols = nullptr,
                                 std::span<const uint64_t> entries = {});

/// An x86, x86-64 or AArch64 executable, shared library or object file. Names its symbols, imports and relocations.
class ElfFile : public SymbolResolver {
public:
    struct Function {
        std::string name;
        uint64_t address = 0;
    };

    struct NamedCode {
        std::string name;
        Code code;
    };

    /// Throws `Error` if the file is unreadable, damaged or for another processor.
    explicit ElfFile(const std::string& path);
    /// Borrows a file's contents.
    explicit ElfFile(std::span<const uint8_t> contents);
    ElfFile(ElfFile&&) noexcept;
    ElfFile& operator=(ElfFile&&) noexcept;
    ~ElfFile() override;

    /// These throw `Error` if the name is not found. A C++ symbol may be given mangled, demangled, or without its
    /// parameters.
    Code section(std::string_view name = ".text") const;
    Code symbol(std::string_view name) const;

    /// Every executable section that is not empty, in the file's order.
    std::vector<NamedCode> code_sections() const;

    /// The functions that start inside `code`, in order, one for each address.
    std::vector<Function> functions(const Code& code) const;

    std::string name(const Reference& reference) const override;
    bool is_unlinked(uint64_t site) const override;

private:
    template <class>
    friend struct kiln::detail::Bridge;
    struct State;
    std::unique_ptr<State> state_;
};

/// Names addresses in this process: kiln's own code, the program and its loaded libraries. Not synchronised.
class ProcessSymbols : public SymbolResolver {
public:
    ProcessSymbols();
    ~ProcessSymbols() override;

    std::string name(const Reference& reference) const override;

private:
    template <class>
    friend struct kiln::detail::Bridge;
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace kiln::x86

#ifdef KILN_SHARED
#include <kiln/detail/bridge/disassembler.hpp>
#endif
