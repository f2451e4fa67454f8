#include <algorithm>
#include <map>

#include "api/built_in_imports.hpp"
#include "api/runtime_state.hpp"
#include "inspect/il_module.hpp"
#include "inspect/jit_lines.hpp"
#include "inspect/jit_selection.hpp"
#include "metadata/source_files.hpp"
#include "opt/optimizer.hpp"
#include "support/error.hpp"
#include "types/source_names.hpp"

namespace kiln::inspect {
namespace {

using types::source_name;

void check_stage(std::string_view stage) {
    const std::vector<std::string_view> names = opt::stage_names();
    if (stage.empty() || stage == "all" || std::find(names.begin(), names.end(), stage) != names.end()) return;
    std::string list;
    for (const std::string_view name : names) list += fmt::format("{}, ", name);
    fail("there is no pass called `{}`; choose from {}or all", types::plain(stage), list);
}

/// Tabs become spaces, and the rest is escaped.
std::string displayed(std::string_view line) {
    std::string text;
    for (const char c : line) text.append(c == '\t' ? 4 : 1, c == '\t' ? ' ' : c);
    return types::plain(text);
}

/// An assembly's PDB and the files that it names.
class Sources {
public:
    explicit Sources(const metadata::Image& image) {
        try {
            pdb_ = metadata::Pdb::open_for(image);
            if (pdb_) files_.emplace(*pdb_);
        } catch (const metadata::BadImage& error) {
            fault_ = error.what();
        }
    }

    void describe(types::Method* method, Origin& origin) {
        origin.cil = listing_of(method->assembly()->image(), pdb_.get(), method->token());
        if (!fault_.empty()) origin.cil.errors.push_back(fault_);
        try {
            if (pdb_) add_lines(method->token(), origin);
        } catch (const metadata::BadImage& error) {
            origin.cil.errors.emplace_back(error.what());
        }
    }

private:
    void add_lines(metadata::Token method, Origin& origin) {
        std::map<uint32_t, std::pair<uint32_t, uint32_t>> spans;  // by document
        for (const metadata::SequencePoint& point : pdb_->sequence_points(method)) {
            if (point.is_hidden()) continue;
            auto& [first, last] = spans.try_emplace(point.document.value, point.line, point.end_line).first->second;
            first = std::min(first, point.line);
            last = std::max(last, point.end_line);
        }
        for (const auto& [document, span] : spans) {
            const metadata::SourceFiles::File& file = files_->file(metadata::Token(document));
            for (uint32_t number = span.first; number <= span.second && number <= file.lines.size(); ++number) {
                origin.source.push_back({file.path, number, displayed(file.line(number))});
            }
        }
    }

    std::unique_ptr<metadata::Pdb> pdb_;
    std::optional<metadata::SourceFiles> files_;
    std::string fault_;
};

class Compiler {
public:
    Compiler(vm::Thread& thread, const CompileOptions& options) : thread_(thread), options_(options) {}

    void add(const Selected& selected) {
        Compilation heading{.name = source_name(selected.method), .error = selected.obstacle};
        heading.signature = heading.name;
        std::vector<types::Method*> filters;
        report_failure(heading, [&] {
            heading.signature = types::source_signature(selected.method);
            if (heading.error.empty()) filters = fill(heading, selected.method);
        });
        const std::string name = heading.name;
        results.push_back(std::move(heading));
        for (size_t i = 0; i < filters.size(); ++i) {
            Compilation& filter = results.emplace_back();
            filter.name = filter.signature = fmt::format("{}, filter {}", name, i + 1);
            report_failure(filter, [&] { fill(filter, filters[i]); });
        }
    }

    std::vector<Compilation> results;

private:
    /// Records a failure in its `Compilation`, so that the other methods are still listed.
    static void report_failure(Compilation& compilation, auto action) {
        try {
            action();
        } catch (const Error& error) {
            compilation.error = types::plain(error.what());
        }
    }

    std::shared_ptr<const Origin> origin_of(const vm::MachineCode::Frame& frame) {
        std::shared_ptr<Origin>& origin = origins_[frame.method];
        if (origin) return origin;
        origin = std::make_shared<Origin>(Origin{source_name(frame.method)});
        if (frame.cil != nullptr) {
            types::Assembly* assembly = frame.cil->assembly();
            sources_.try_emplace(assembly, assembly->image()).first->second.describe(frame.cil, *origin);
        }
        return origin;
    }

    /// Returns the method's filters.
    std::vector<types::Method*> fill(Compilation& compilation, types::Method* method) {
        vm::MachineCode code = vm::compile_for_listing(thread_, method, options_.ir_after);
        for (const vm::MachineCode::Frame& frame : code.frames) {
            compilation.frames.push_back({origin_of(frame), frame.caller, frame.call_offset});
        }
        compilation.lines = lines_of(code, process_);
        for (const importer::InlineDecision& call : code.inlining) {
            compilation.calls.push_back(
                {source_name(call.callee), call.depth, call.il_offset, call.refusal != nullptr ? call.refusal : ""});
        }
        compilation.ir = std::move(code.ir);
        if (compilation.ir.empty() && !options_.ir_after.empty()) {
            compilation.ir = fmt::format("; this method did not need the pass {}\n", options_.ir_after);
        }
        return code.filters;
    }

    vm::Thread& thread_;
    const CompileOptions& options_;
    x86::ProcessSymbols process_;
    std::map<const types::Method*, std::shared_ptr<Origin>> origins_;
    std::map<const types::Assembly*, Sources> sources_;
};

std::string list_method(vm::Thread& thread, types::Method* method, uint32_t details) {
    const CompileOptions options;
    Compiler compiler(thread, options);
    if (!method->has_body() && method->kind() != types::MethodKind::stub)
        fail("{} is abstract or external, and has no code", source_name(method));
    compiler.add({method, ""});
    if (!compiler.results[0].error.empty()) throw Error(compiler.results[0].error);
    const auto has = [&](int bit) { return (details >> bit & 1) != 0; };
    std::string text;
    for (const Compilation& part : compiler.results)
        text += (text.empty() ? "" : "\n") + text_of(part, {has(0), has(1), has(2), has(3)});
    return text;
}

}  // namespace

void offer_listings(const kiln::Assembly& assembly) {
    api::set_method_lister(kiln::detail::Access::state_of(assembly).runtime(), list_method);
}

std::vector<Compilation> compile(const kiln::Assembly& assembly, std::string_view pattern,
                                 const CompileOptions& options) {
    check_stage(options.ir_after);
    return api::inside(kiln::detail::Access::state_of(assembly), [&](vm::Thread& thread) {
        Compiler compiler(thread, options);
        for (const Selected& selected : select_methods(*kiln::detail::Access::unwrap(assembly), pattern)) {
            compiler.add(selected);
            vm::safepoint(thread);
        }
        return std::move(compiler.results);
    });
}

}  // namespace kiln::inspect
