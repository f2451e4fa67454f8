#pragma once

// What <kiln/disassembler.hpp> leaves to the library; see <kiln/detail/bridge.hpp>.

#include <kiln/detail/bridge.hpp>
#include <kiln/disassembler.hpp>

#ifdef KILN_SHARED
struct kiln::x86::Disassembler::State {
    std::shared_ptr<Disassembler> remote;
};
struct kiln::x86::ElfFile::State {
    std::shared_ptr<ElfFile> remote;
};
struct kiln::x86::ProcessSymbols::State {
    std::shared_ptr<ProcessSymbols> remote;
};
#endif

namespace kiln::detail {

/// Stands for a resolver of the host.
struct RemoteSymbols final : x86::SymbolResolver {
    std::string name(const x86::Reference& reference) const override {
        return call_entry<std::string>(name_entry, throw_error, resolver, reference);
    }
    bool is_unlinked(uint64_t site) const override {
        return call_entry<bool>(unlinked_entry, throw_error, resolver, site);
    }

    const void* resolver = nullptr;
    Entry name_entry = nullptr, unlinked_entry = nullptr;
};

template <>
struct Bridge<const x86::SymbolResolver*> {
    template <class R, class Argument, auto member>
    static kiln_error* enter(const Word* request, Receiver* receiver) noexcept {
        return serve<R, const void*, Argument>(request, receiver, [](const void* resolver, const Argument& argument) {
            return (static_cast<const x86::SymbolResolver*>(resolver)->*member)(argument);
        });
    }
    static void write(Writer& writer, const void* resolver) {
        const Entry name = enter<std::string, x86::Reference, &x86::SymbolResolver::name>;
        const Entry is_unlinked = enter<bool, uint64_t, &x86::SymbolResolver::is_unlinked>;
        writer.write(resolver, name, is_unlinked);
    }
    static const x86::SymbolResolver* read(Reader& reader) {
        RemoteSymbols symbols;
        reader.read_into(symbols.resolver, symbols.name_entry, symbols.unlinked_entry);
        return symbols.resolver != nullptr ? static_cast<const RemoteSymbols*>(reader.keep(symbols).get()) : nullptr;
    }
};

template <>
struct Bridge<x86::Disassembler> : ByRemote<x86::Disassembler> {
    static constexpr const char* name = "disassembler";
    static const void* remote(const auto& of) { return of.state_ ? of.state_->remote.get() : nullptr; }

    /// The result keeps its own copy of the stand-in for the resolver.
    static std::shared_ptr<x86::Disassembler> make(const x86::Code& code, x86::ListingOptions options) {
        const auto both = std::make_shared<std::pair<RemoteSymbols, std::optional<x86::Disassembler>>>();
        if (options.symbols != nullptr)
            options.symbols = &(both->first = static_cast<const RemoteSymbols&>(*options.symbols));
        return {both, &both->second.emplace(code, options)};
    }
    static std::optional<x86::Instruction> next(x86::Disassembler& disassembler) {
        x86::Instruction instruction;
        return disassembler.next(instruction) ? std::optional(instruction) : std::nullopt;
    }
};

template <>
struct Bridge<x86::ElfFile> : ByRemote<x86::ElfFile> {
    static constexpr const char* name = "file";
    static const void* remote(const auto& of) { return of.state_ ? of.state_->remote.get() : nullptr; }
};

template <>
struct Bridge<x86::ProcessSymbols> : ByRemote<x86::ProcessSymbols> {
    static constexpr const char* name = "resolver";
    static const void* remote(const auto& of) { return of.state_->remote.get(); }
};

}  // namespace kiln::detail

#undef KILN_THROWER
#define KILN_THROWER throw_error

// clang-format off
namespace kiln {

KILN_FUNCTION(live_bytes, x86::Code, x86::live_code, (const void* start, size_t size), (start, size))
KILN_FUNCTION(live_function, x86::Code, x86::live_code, (const void* function), (function))
KILN_FUNCTION(disassemble, std::string, x86::disassemble, (const x86::Code& code, const x86::ListingOptions& options),
              (code, options))
KILN_FUNCTION(find_targets, std::vector<x86::Target>, x86::find_targets,
              (const x86::Code& code, const x86::SymbolResolver* symbols, std::span<const uint64_t> entries),
              (code, symbols, entries))
KILN_ENTRY(new_disassembler, std::shared_ptr<x86::Disassembler>, (const x86::Code& code, const x86::ListingOptions& options),
           Bridge<x86::Disassembler>::make(code, options))
KILN_ENTRY(next_instruction, std::optional<x86::Instruction>, (x86::Disassembler& from), Bridge<x86::Disassembler>::next(from))

KILN_ENTRY(open_elf, std::shared_ptr<x86::ElfFile>, (const std::string& path), std::make_shared<x86::ElfFile>(path))
KILN_ENTRY(borrow_elf, std::shared_ptr<x86::ElfFile>, (std::span<const uint8_t> bytes), std::make_shared<x86::ElfFile>(bytes))
KILN_MEMBER(ElfFile_section, x86::Code, x86::ElfFile, section, (std::string_view wanted), const, (wanted))
KILN_MEMBER(ElfFile_symbol, x86::Code, x86::ElfFile, symbol, (std::string_view wanted), const, (wanted))
KILN_MEMBER(ElfFile_code_sections, std::vector<x86::ElfFile::NamedCode>, x86::ElfFile, code_sections, (), const, ())
KILN_MEMBER(ElfFile_functions, std::vector<x86::ElfFile::Function>, x86::ElfFile, functions, (const x86::Code& code), const,
            (code))
KILN_MEMBER(ElfFile_name, std::string, x86::ElfFile, name, (const x86::Reference& reference), const, (reference))
KILN_MEMBER(ElfFile_is_unlinked, bool, x86::ElfFile, is_unlinked, (uint64_t site), const, (site))

KILN_ENTRY(new_process_symbols, std::shared_ptr<x86::ProcessSymbols>, (), std::make_shared<x86::ProcessSymbols>())
KILN_MEMBER(ProcessSymbols_name, std::string, x86::ProcessSymbols, name, (const x86::Reference& reference), const, (reference))

}  // namespace kiln
// clang-format on

#ifdef KILN_SHARED

namespace kiln::x86 {

inline Disassembler::Disassembler(const Code& code, const ListingOptions& options)
    : state_(new State{kiln::detail::remote::new_disassembler(code, options)}) {}
inline Disassembler::Disassembler(Disassembler&&) noexcept = default;
inline Disassembler& Disassembler::operator=(Disassembler&&) noexcept = default;
inline Disassembler::~Disassembler() = default;

inline bool Disassembler::next(Instruction& instruction) {
    const std::optional<Instruction> found = kiln::detail::remote::next_instruction(*this);
    if (found) instruction = *found;
    return found.has_value();
}

inline ElfFile::ElfFile(const std::string& path) : state_(new State{kiln::detail::remote::open_elf(path)}) {}
inline ElfFile::ElfFile(std::span<const uint8_t> contents)
    : state_(new State{kiln::detail::remote::borrow_elf(contents)}) {}
inline ElfFile::ElfFile(ElfFile&&) noexcept = default;
inline ElfFile& ElfFile::operator=(ElfFile&&) noexcept = default;
inline ElfFile::~ElfFile() = default;

inline ProcessSymbols::ProcessSymbols() : state_(new State{kiln::detail::remote::new_process_symbols()}) {}
inline ProcessSymbols::~ProcessSymbols() = default;

}  // namespace kiln::x86

#endif
