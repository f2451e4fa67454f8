// The C++ side of dotnet/Kiln.Harness.

#include <kiln/benchmarks.hpp>

#include "api/runtime_state.hpp"
#include "hosting/built_in_libraries.hpp"
#include "inspect/jit_selection.hpp"
#include "support/error.hpp"

namespace kiln::bench {
namespace {

using detail::Access;
using Handles = std::vector<int64_t>;

constexpr std::string_view harness_name = "Kiln.Harness";

/// The harness's refusals are kiln's own errors, not the script's.
template <class Action>
auto with_plain_refusals(Action action) {
    try {
        return action();
    } catch (const ScriptError& error) {
        const Object& exception = error.exception();
        if (error.type() != "System.ArgumentException" || exception.get<std::string>("Source") != harness_name) throw;
        throw Error(exception.get<std::string>("Message"));
    }
}

/// Each method that matches, followed by its type.
Handles matches_of(const Assembly& assembly, std::string_view pattern) {
    if (pattern.empty()) return {};
    return api::inside(Access::state_of(assembly), [&](vm::Thread&) {
        Handles handles;
        for (const inspect::Selected& match : inspect::select_methods(*Access::unwrap(assembly), pattern)) {
            handles.push_back(reinterpret_cast<intptr_t>(match.method));
            handles.push_back(static_cast<int64_t>(match.method->owner()->handle()));
        }
        return handles;
    });
}

std::vector<Object> select(const Type& selection, const Assembly& assembly, std::string_view pattern,
                           const MethodOptions& options) {
    if (!pattern.empty()) {
        using Among = std::vector<Object>(const Handles&, const std::vector<std::string>&, const Handles&);
        return selection.function<Among>("Among")(matches_of(assembly, pattern), options.arguments,
                                                  matches_of(assembly, options.setup));
    }
    if (!options.arguments.empty() || !options.setup.empty()) fail("arguments and a set-up need the name of a method");
    const auto type = api::inside(Access::state_of(assembly), [&](vm::Thread&) {
        return static_cast<int64_t>(Access::unwrap(assembly)->global_type()->handle());
    });
    return selection.function<std::vector<Object>(int64_t)>("All")(type);
}

}  // namespace

std::string Benchmark::name() const { return object_.get<std::string>("Name"); }
std::string Benchmark::group() const { return object_.get<std::string>("Group"); }
bool Benchmark::is_baseline() const { return object_.get<bool>("IsBaseline"); }

Result Benchmark::measure(const Options& options) const {
    Calls calls{.run = object_.method<void(int64_t)>("Run"),
                .run_empty = object_.method<void(int64_t)>("RunEmpty"),
                .allocated = object_.method<int64_t()>("Allocated"),
                .operations = static_cast<uint64_t>(std::max<int64_t>(object_.get<int64_t>("Operations"), 0))};
    if (object_.get<bool>("IsTimedAlone")) {
        calls.before = object_.method<void()>("Before");
        calls.after = object_.method<void()>("After");
    }
    with_plain_refusals(object_.method<void()>("Start"));
    const auto finish = object_.method<void()>("Finish");
    Result result;
    try {
        result = measure_calls(calls, options);
    } catch (const ScriptError&) {
        finish();
        throw;
    }
    finish();
    return result;
}

std::vector<Benchmark> find_benchmarks(Runtime& runtime, const Assembly& assembly, std::string_view pattern,
                                       const MethodOptions& options) {
    const Type selection = runtime.load(hosting::built_in_library(harness_name)).type("Kiln.Harness.Selection");
    std::vector<Benchmark> found;
    for (Object& object : with_plain_refusals([&] { return select(selection, assembly, pattern, options); }))
        found.push_back(Benchmark(std::move(object)));
    return found;
}

}  // namespace kiln::bench
