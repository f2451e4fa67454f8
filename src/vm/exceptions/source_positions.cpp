#include "vm/exceptions/source_positions.hpp"

#include <algorithm>

#include "metadata/pdb.hpp"
#include "support/error.hpp"
#include "types/source_names.hpp"
#include "vm/tiering/method_state.hpp"

namespace kiln::vm {
namespace {

class Symbols : public Part {
public:
    explicit Symbols(Runtime& /*runtime*/) {}

    const metadata::Pdb* pdb_of(types::Assembly& assembly) {
        std::lock_guard lock(mutex_);
        for (const auto& [owner, pdb] : opened_) {
            if (owner == &assembly) return pdb.get();
        }
        forget_when_freed(assembly);
        std::unique_ptr<metadata::Pdb>& pdb = opened_.emplace_back(&assembly, nullptr).second;
        pdb = metadata::Pdb::open_for(assembly.image());
        return pdb.get();
    }

    void attach(types::Assembly& assembly, std::unique_ptr<metadata::Pdb> pdb) {
        std::lock_guard lock(mutex_);
        forget_when_freed(assembly);
        std::erase_if(opened_, [&](const auto& entry) { return entry.first == &assembly && entry.second == nullptr; });
        if (std::ranges::none_of(opened_, [&](const auto& entry) { return entry.first == &assembly; }))
            opened_.emplace_back(&assembly, std::move(pdb));
    }

private:
    void forget_when_freed(types::Assembly& assembly) {
        owner_of(&assembly).on_free([this, &assembly] {
            std::lock_guard lock(mutex_);
            std::erase_if(opened_, [&](const auto& entry) { return entry.first == &assembly; });
        });
    }

    std::mutex mutex_;
    std::vector<std::pair<types::Assembly*, std::unique_ptr<metadata::Pdb>>> opened_;
};

/// Falls back to the bare name if the signature names a type that cannot be loaded.
std::string describe(Method* method) try {
    return (is_dynamic(method) ? types::plain(method->name()) : types::source_name(method)) +
           types::source_parameters(method);
} catch (const Error&) {
    return types::plain(method->name());
}

}  // namespace

void attach_pdb(Runtime& runtime, types::Assembly& assembly, std::unique_ptr<metadata::Pdb> pdb) {
    runtime.part<Symbols>().attach(assembly, std::move(pdb));
}

void offer_pdb(Runtime& runtime, types::Assembly& assembly, std::span<const uint8_t> bytes) try {
    auto pdb = metadata::Pdb::from_bytes({bytes.begin(), bytes.end()}, "the PDB");
    if (pdb->belongs_to(assembly.image())) attach_pdb(runtime, assembly, std::move(pdb));
} catch (const Error&) {
}

MethodSymbols symbols_of(Runtime& runtime, types::Assembly& assembly, metadata::Token method, uint32_t edition) try {
    if (assembly.is_editable()) {
        const std::optional<Revisions::Revision> revision = runtime.part<Revisions>().find(assembly, method, edition);
        if (!revision) return {};
        if (revision->has_own_symbols) return {revision->pdb, revision->in_pdb};
    }
    // The original PDB lives as long as the assembly.
    return {{std::shared_ptr<void>(), runtime.part<Symbols>().pdb_of(assembly)}, method};
} catch (const Error&) {
    return {};
}

SourcePosition locate_source(Runtime& runtime, const TraceEntry& entry) try {
    if (!entry.method->token()) return {};
    const auto [pdb, token] = symbols_of(runtime, *entry.method->assembly(), entry.method->token(), entry.edition);
    const auto point = pdb != nullptr ? pdb->locate(token, entry.il_offset) : std::nullopt;
    return point ? SourcePosition{pdb->document_path(point->document), point->line, point->column} : SourcePosition{};
} catch (const Error&) {
    return {};
}

std::string format_trace(Runtime& runtime, std::span<const TraceEntry> trace) {
    std::string text;
    for (auto entry = trace.begin(); entry != trace.end();) {
        const auto next = std::find_if(entry, trace.end(), [&](const TraceEntry& other) {
            return other.method != entry->method || other.il_offset != entry->il_offset;
        });
        text += (text.empty() ? "   at " : "\n   at ") + describe(entry->method);
        if (const SourcePosition position = locate_source(runtime, *entry); position.line != 0)
            text += fmt::format(" in {}:line {}", position.file, position.line);
        if (next - entry > 1) text += fmt::format(" ({} times)", next - entry);
        entry = next;
    }
    return text;
}

}  // namespace kiln::vm
