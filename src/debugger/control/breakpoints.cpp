#include "debugger/control/breakpoints.hpp"

#include <algorithm>
#include <charconv>

#include "metadata/pdb.hpp"
#include "os/files.hpp"
#include "support/ascii.hpp"
#include "support/error.hpp"

namespace kiln::debugger {
namespace {

using metadata::SequencePoint;

constexpr size_t same_file = SIZE_MAX;

void parse_hit_condition(Breakpoint& breakpoint) {
    std::string text = breakpoint.request.hit_condition;
    std::erase(text, ' ');
    if (text.empty()) return;
    const size_t digits = std::min(text.find_first_not_of("=<>%"), text.size());
    const std::string op = breakpoint.hit_operator = digits == 0 ? "==" : text.substr(0, digits);
    const auto [end, error] = std::from_chars(text.data() + digits, text.data() + text.size(), breakpoint.hit_count);
    const bool is_known = op == "==" || op == "=" || op == ">" || op == ">=" || op == "<" || op == "<=" || op == "%";
    if (!is_known || error != std::errc() || end != text.data() + text.size() || breakpoint.hit_count == 0)
        fail("a hit count is a number above 0, perhaps after ==, >, >=, <, <= or %");
}

std::string resolved(const std::string& path) { return files::is_file(path) ? files::real_path(path) : path; }

/// How well a PDB's document suits a client's file; 0 for not at all. One that is not on this machine, because it was
/// compiled elsewhere or from memory, is matched by how many of its last names agree.
size_t likeness(std::string document, std::string path) {
    const bool exists = files::is_file(document);
    document = resolved(document);
    path = resolved(path);
    if (document == path) return same_file;
    if (exists) return 0;
    std::ranges::replace(document, '\\', '/');
    std::ranges::replace(path, '\\', '/');
    size_t count = 0;
    for (; !document.empty() && !path.empty(); ++count) {
        const size_t a = document.rfind('/') + 1, b = path.rfind('/') + 1;
        if (!equal_ignoring_ascii_case(document.substr(a), path.substr(b))) break;
        document.resize(a != 0 ? a - 1 : 0);
        path.resize(b != 0 ? b - 1 : 0);
    }
    return count;
}

/// Lower is better: a statement that starts on the line, then the innermost that spans it, then the next.
std::optional<std::tuple<int, int64_t, int64_t>> rank_of(const SequencePoint& point, const BreakpointRequest& request) {
    const int64_t line = point.line, column = point.column;
    if (point.line == request.line && point.column >= request.column)
        return {{point.column == request.column || request.column == 0 ? 0 : 2, 0, column}};
    if (point.line > request.line) return {{3, line, column}};
    const bool spans = std::pair(point.end_line, point.end_column) > std::pair(request.line, request.column);
    if (spans) return {{1, -line, -column}};
    return std::nullopt;
}

struct Statement {
    metadata::Token method;
    SequencePoint point;
};

/// The visible statements of an assembly, by document.
std::map<std::string, std::vector<Statement>> statements_in(vm::Runtime& runtime, types::Assembly& assembly) {
    std::map<std::string, std::vector<Statement>> found;
    for (const metadata::Token method : assembly.image().rows(metadata::Table::method_def)) {
        const vm::MethodSymbols symbols = vm::symbols_of(runtime, assembly, method);
        if (symbols.pdb == nullptr) continue;
        try {
            metadata::Token document;
            std::vector<Statement>* list = nullptr;
            for (const SequencePoint& point : symbols.pdb->sequence_points(symbols.token)) {
                if (point.is_hidden()) continue;
                if (list == nullptr || point.document != document)
                    list = &found[symbols.pdb->document_path(document = point.document)];
                list->push_back({method, point});
            }
        } catch (const metadata::BadImage&) {  // this method has no lines
        }
    }
    return found;
}

}  // namespace

bool Breakpoint::count_hit() {
    const uint64_t count = ++hits;
    if (hit_operator.empty()) return true;
    if (hit_operator == "%") return count % hit_count == 0;
    return hit_operator.find(count == hit_count ? '=' : count > hit_count ? '>' : '<') != std::string::npos;
}

BreakpointState Breakpoints::Entry::state() const {
    const std::string& problem = breakpoint->problem;
    return {breakpoint->id, place, place || !problem.empty() ? problem : "No code that is loaded has this line."};
}

std::vector<BreakpointState> Breakpoints::set(const std::string& path, const std::vector<BreakpointRequest>& requests) {
    const std::lock_guard lock(mutex_);
    std::erase_if(entries_, [&](const Entry& entry) { return entry.breakpoint->path == path; });
    const size_t first = entries_.size();
    for (const BreakpointRequest& request : requests) {
        Breakpoint& breakpoint = *entries_.emplace_back(Entry{std::make_shared<Breakpoint>()}).breakpoint;
        breakpoint.id = ++last_id_;
        breakpoint.path = path;
        breakpoint.request = request;
        try {
            if (request.line == 0) fail("a breakpoint needs a line");
            if (request.condition.find_first_not_of(' ') != std::string::npos)
                breakpoint.condition = parse_expression(request.condition);
            parse_hit_condition(breakpoint);
        } catch (const Error& error) {
            breakpoint.problem = error.what();
        }
    }
    bind_all();
    std::vector<BreakpointState> states;
    for (size_t i = first; i < entries_.size(); ++i) states.push_back(entries_[i].state());
    return states;
}

void Breakpoints::clear() {
    const std::lock_guard lock(mutex_);
    entries_.clear();
    sites_.clear();
    client_paths_.clear();
}

bool Breakpoints::knows(types::Assembly* assembly) {
    const std::lock_guard lock(mutex_);
    return entries_.empty() || searched_.contains(assembly);
}

std::vector<BreakpointState> Breakpoints::rebind() {
    const std::lock_guard lock(mutex_);
    return bind_all();
}

std::vector<BreakpointState> Breakpoints::bind_all() {
    const auto line_of = [](const Entry& entry) { return entry.place ? entry.place->line : 0; };
    std::vector<uint32_t> old_lines;
    for (Entry& entry : entries_) {
        old_lines.push_back(line_of(entry));
        entry.place.reset();
    }
    sites_.clear();
    for (types::Assembly* assembly : runtime_.loader().assemblies()) {
        if (assembly->is_in_framework()) continue;
        if (searched_.insert(assembly).second) forget_when_freed(*assembly);
        if (!entries_.empty()) bind_in(*assembly);
    }
    std::vector<BreakpointState> moved;
    for (size_t i = 0; i < entries_.size(); ++i) {
        if (line_of(entries_[i]) != old_lines[i]) moved.push_back(entries_[i].state());
    }
    return moved;
}

void Breakpoints::bind_in(types::Assembly& assembly) {
    const auto documents = statements_in(runtime_, assembly);
    std::map<std::string, const std::string*> chosen;  // by the client's path
    for (Entry& entry : entries_) {
        const Breakpoint& breakpoint = *entry.breakpoint;
        const auto [choice, is_new] = chosen.try_emplace(breakpoint.path);
        size_t best = 0;
        for (auto each = documents.begin(); is_new && each != documents.end(); ++each) {
            if (const size_t score = likeness(each->first, breakpoint.path); score > best)
                best = score, choice->second = &each->first;
        }
        if (choice->second == nullptr || !breakpoint.problem.empty()) continue;
        client_paths_[*choice->second] = breakpoint.path;

        const std::vector<Statement>& statements = documents.at(*choice->second);
        decltype(rank_of({}, {})) least;
        for (const Statement& statement : statements) {
            if (const auto rank = rank_of(statement.point, breakpoint.request); rank && (!least || rank < least))
                least = rank;
        }
        for (const Statement& statement : statements) {
            const SequencePoint& point = statement.point;
            if (!least || rank_of(point, breakpoint.request) != least) continue;
            sites_.emplace(Site{&assembly, statement.method.value, point.offset}, entry.breakpoint);
            entry.place = SourceSpan{breakpoint.path, point.line, point.column, point.end_line, point.end_column};
        }
    }
}

void Breakpoints::forget_when_freed(types::Assembly& assembly) {
    owner_of(&assembly).on_free([this, freed = &assembly] {
        const std::lock_guard lock(mutex_);
        searched_.erase(freed);
        std::erase_if(sites_, [&](const auto& site) { return std::get<0>(site.first) == freed; });
    });
}

bool Breakpoints::has_any_in(Method* method) {
    const std::lock_guard lock(mutex_);
    const uint32_t token = method->token().value;
    return sites_.lower_bound({method->assembly(), token, 0}) != sites_.lower_bound({method->assembly(), token + 1, 0});
}

std::vector<std::shared_ptr<Breakpoint>> Breakpoints::at(Method* method, uint32_t il_offset) {
    const std::lock_guard lock(mutex_);
    std::vector<std::shared_ptr<Breakpoint>> found;
    for (auto [each, end] = sites_.equal_range({method->assembly(), method->token().value, il_offset}); each != end;
         ++each)
        found.push_back(each->second);
    return found;
}

std::string Breakpoints::client_path(const std::string& document) {
    const std::lock_guard lock(mutex_);
    const auto found = client_paths_.find(document);
    return found != client_paths_.end() ? found->second : document;
}

}  // namespace kiln::debugger
