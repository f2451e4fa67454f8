#include "api/projects/compiler.hpp"

#include <algorithm>

#include "api/runtime_state.hpp"
#include "corelib/host_properties.hpp"
#include "os/files.hpp"
#include "os/thread.hpp"
#include "support/error.hpp"
#include "vm/tiering/engine.hpp"

namespace kiln::api {
namespace {

using Bytes = std::span<const uint8_t>;
using Null = std::nullptr_t;
using Text = std::string_view;

constexpr char driver_source[] =
#include "Build.inc"
    ;
constexpr char stubs_source[] =
#include "Stubs.inc"
    ;

/// Roslyn's time is spread over thousands of methods that each project calls only dozens of times. At the usual
/// threshold they would stay interpreted for the first ten saves.
constexpr uint32_t hot_call_count = 40;

struct Shared {
    std::mutex mutex;
    std::shared_ptr<Compiler> compiler;
};

Shared& shared_state() {
    static Shared state;
    return state;
}

Bytes bytes_of(std::string_view text) { return {reinterpret_cast<const uint8_t*>(text.data()), text.size()}; }

/// Roslyn recurses deeply, and the caller's stack may be small, or a fiber's.
void on_large_stack(const std::function<void()>& action) {
    struct Job {
        const std::function<void()>& action;
        std::exception_ptr failure;
    } job{action};
    const auto body = [](void* argument) -> void* {
        Job& own = *static_cast<Job*>(argument);
        name_current_thread("kiln C#");
        try {
            own.action();
        } catch (...) {
            own.failure = std::current_exception();
        }
        return nullptr;
    };
    OsThread thread;
    if (!thread.start(body, &job, size_t{16} << 20)) fail("cannot start a thread for the C# compiler");
    thread.join();
    if (job.failure) std::rethrow_exception(job.failure);
}

/// The few calls into Roslyn that are made from C++, because they come before there is a driver.
class Bootstrap {
public:
    explicit Bootstrap(Assembly roslyn) : roslyn_(std::move(roslyn)) {}

    Object reference_to(Bytes image, const std::string& path) const {
        const Object module = module_of_(image.data(), int(image.size()));
        return assembly_of_({module}).method<Object(Null, Object, bool, Text, Null)>("GetReference")(
            nullptr, no_aliases_, false, path, nullptr);
    }

    std::vector<uint8_t> compile_driver(Text name, Text source, const std::vector<Object>& references) const {
        constexpr int library = 2;  // of OutputKind
        constexpr int release = 1;  // of OptimizationLevel
        const Object no_token = roslyn_.type("System.Threading.CancellationToken").get<Object>("None");
        const Object tree = roslyn_.function<Object(Text, Null, Text, Null, Object)>(
            "Microsoft.CodeAnalysis.CSharp.SyntaxFactory.ParseSyntaxTree")(source, nullptr, name, nullptr, no_token);
        Object compilation = roslyn_.function<Object(Text, Null, Null, Null)>(
            "Microsoft.CodeAnalysis.CSharp.CSharpCompilation.Create")(name, nullptr, nullptr, nullptr);
        Object options = compilation.get<Object>("Options");
        options = options.method<Object(int)>("WithOutputKind")(library);
        options = options.method<Object(int)>("WithOptimizationLevel")(release);
        options = options.method<Object(bool)>("WithConcurrentBuild")(false);
        compilation = compilation.method<Object(Object)>("CommonWithOptions")(options);
        compilation = compilation.method<Object(std::vector<Object>)>("AddReferences")(references);
        compilation = compilation.method<Object(std::vector<Object>)>("AddSyntaxTrees")({tree});

        const Object stream = roslyn_.create("System.IO.MemoryStream");
        const Object result =
            compilation.method<Object(Object, Null, Null, Null, Null, Null, Null, Null, Null, Null, Object)>("Emit")(
                stream, {}, {}, {}, {}, {}, {}, {}, {}, {}, no_token);
        if (!result.get<bool>("Success")) {
            const Object diagnostics = result.get<Object>("Diagnostics");
            fail("kiln cannot work with this version of it: {}",
                 diagnostics.method<Object(int)>("get_Item")(0).method<std::string()>("ToString")());
        }
        return stream.method<std::vector<uint8_t>()>("ToArray")();
    }

private:
    const Assembly roslyn_;
    const Function<Object(const void*, int)> module_of_ =
        roslyn_.function<Object(const void*, int)>("Microsoft.CodeAnalysis.ModuleMetadata.CreateFromImage");
    const Function<Object(std::vector<Object>)> assembly_of_ =
        roslyn_.function<Object(std::vector<Object>)>("Microsoft.CodeAnalysis.AssemblyMetadata.Create");
    const Object no_aliases_ = roslyn_.type("System.Collections.Immutable.ImmutableArray<string>").get<Object>("Empty");
};

Diagnostic diagnostic_of(const Object& message) {
    const auto texts = message.get<std::vector<std::string>>("Texts");
    const auto position = message.get<std::vector<int>>("Position");
    const auto severity = message.get<bool>("IsError") ? Diagnostic::Severity::error : Diagnostic::Severity::warning;
    return {severity, texts[0], texts[1], texts[2], position[0], position[1], position[2], position[3]};
}

}  // namespace

std::shared_ptr<Compiler> Compiler::shared(const std::string& framework, const hosting::RoslynFolders& roslyn) {
    Shared& state = shared_state();
    std::shared_ptr<Compiler> old;  // destroyed after the lock is released
    const std::lock_guard lock(state.mutex);
    const Compiler* current = state.compiler.get();
    // A runtime also counts as damaged in a child of `fork`.
    if (current == nullptr || current->framework_ != framework || current->roslyn_ != roslyn || current->has_failed_ ||
        current->runtime_.damaged()) {
        old = std::exchange(state.compiler, std::make_shared<Compiler>(framework, roslyn));
    }
    return state.compiler;
}

Compiler::Compiler(std::string framework, hosting::RoslynFolders roslyn)
    : framework_(std::move(framework)),
      roslyn_(std::move(roslyn)),
      runtime_({.framework = framework_,
                .properties = {{"System.Globalization.Invariant", "true"},
                               {"System.Reflection.Metadata.MetadataUpdater.IsSupported", "false"}},
                .max_pause = {}}) {}

Compiled Compiler::compile(const hosting::Sources& sources, const std::vector<Bytes>& references,
                           const Object& baseline) {
    const std::lock_guard lock(mutex_);
    Compiled compiled;
    try {
        on_large_stack([&] { compiled = run(sources, references, baseline); });
    } catch (const Error& error) {
        has_failed_ = true;
        fail("the C# compiler in {} failed: {}", roslyn_.assemblies, error.what());
    }
    return compiled;
}

/// Compiling the driver anew takes little longer than Roslyn's first use would anyway. In return kiln builds without an
/// SDK, and ships no assembly that must match it.
Type Compiler::start() {
    const Assembly& roslyn =
        roslyn_assembly_.emplace(runtime_.load(roslyn_.assemblies + "/Microsoft.CodeAnalysis.CSharp.dll"));
    uint32_t& threshold = detail::Access::state_of(roslyn).runtime().engine().call_threshold;
    threshold = std::min(threshold, hot_call_count);
    const Bootstrap bootstrap(roslyn);
    const auto reference_to = [&](const std::string& path) {
        return bootstrap.reference_to(mapped_.emplace_back(path).bytes(), path);
    };
    framework_references_.clear();
    for (const std::string& name : files::list(framework_)) {
        if (corelib::may_be_assembly(name)) framework_references_.push_back(reference_to(framework_ + '/' + name));
    }
    driver_references_ = framework_references_;
    for (const char* name : hosting::roslyn_assemblies)
        driver_references_.push_back(reference_to(roslyn_.assemblies + '/' + name));
    return load_driver("Kiln.Compiler", driver_source).type("Build");
}

Assembly Compiler::load_driver(Text name, Text source) {
    return runtime_.load(Bootstrap(*roslyn_assembly_).compile_driver(name, source, driver_references_));
}

Compiled Compiler::run(const hosting::Sources& sources, const std::vector<Bytes>& references, const Object& baseline) {
    if (!build_type_) build_type_ = start();
    Compiled compiled;
    const Object build = compiled.build =
        build_type_->create(sources.name, sources.compiler_options(), framework_references_);
    if (sources.files.size() > 1 && detail::Access::belongs_to(baseline, detail::Access::state_of(*roslyn_assembly_))) {
        if (!reducer_) reducer_ = load_driver("Kiln.Stubs", stubs_source).type("Stubs").get<Object>("Reducer");
        build.method<void(Object, Object)>("SetBaseline")(baseline, reducer_);
    }

    const auto add_source = build.method<void(Text, Bytes)>("AddSource");
    for (const auto& [path, bytes] : sources.files) add_source(path, bytes_of(bytes));
    add_source("<implicit usings>", bytes_of(sources.implicit_usings()));
    const auto add_reference = build.method<void(Bytes)>("AddReference");
    for (const Bytes image : references) add_reference(image);
    for (const std::string& name : sources.generators()) {
        const std::string path = roslyn_.generators + '/' + name;
        if (files::is_file(path)) build.method<void(Text)>("AddGenerator")(path);
    }

    if (build.method<bool(bool)>("Run")(sources.settings.is_library)) {
        compiled.image = build.get<std::vector<uint8_t>>("Image");
        compiled.pdb = build.get<std::vector<uint8_t>>("Pdb");
        compiled.is_whole = build.get<bool>("IsWhole");
    }
    for (const Object& message : build.get<std::vector<Object>>("Messages"))
        compiled.diagnostics.push_back(diagnostic_of(message));
    return compiled;
}

}  // namespace kiln::api

void kiln::release_compiler() {
    api::Shared& state = api::shared_state();
    std::shared_ptr<api::Compiler> old;  // destroyed after the lock is released
    const std::lock_guard lock(state.mutex);
    old = std::move(state.compiler);
}
