#include "api/classes/host_api.hpp"
#include "api/host_functions.hpp"
#include "api/projects/projects.hpp"
#include "api/runtime_state.hpp"
#include "api/unhandled.hpp"
#include "hosting/application.hpp"
#include "hosting/source_cache.hpp"
#include "metadata/pdb.hpp"
#include "os/files.hpp"
#include "support/error.hpp"
#include "vm/editing/editing.hpp"
#include "vm/exceptions/source_positions.hpp"
#include "vm/stopping/aborts.hpp"
#include "vm/tiering/statistics.hpp"

namespace kiln {
namespace {

using detail::Access;

/// Loads a copy of the image, and throws if a different one of that name is loaded. The loader would silently return
/// the old assembly, hiding a failed reload.
types::Assembly* load_copy(types::Loader& loader, std::span<const uint8_t> image, const std::string& path) {
    types::Assembly* assembly = loader.load_bytes({image.begin(), image.end()}, nullptr, path);
    const metadata::Bytes loaded = assembly->image().pe().file();
    if (!std::equal(image.begin(), image.end(), loaded.begin(), loaded.end())) {
        fail("this runtime already has a different assembly named {}; use `Assembly::reload` or a new runtime",
             assembly->name());
    }
    return assembly;
}

}  // namespace

Runtime::Runtime(const Options& options) : state_(std::make_shared<detail::RuntimeState>(options)) {
    vm::allow_requested_edits(state_->runtime().loader(), state_->runtime().options());
    if (!options.compiler.empty()) api::set_compiler_folder(state_->runtime(), options.compiler);
    if (options.unhandled_exception) api::send_unhandled_to(state_->runtime(), options.unhandled_exception);
}

Runtime::~Runtime() {
    if (state_) state_->close();
}

detail::RuntimeState& Runtime::state() const {
    if (!state_) fail("this runtime has been moved from");
    return *state_;
}

Assembly Runtime::load(const std::string& path) {
    vm::Runtime& runtime = state().runtime();
    types::Loader& loader = runtime.loader();
    const hosting::Debugging debugging =
        hosting::debugging_for(runtime.options().debuggable, runtime.options().properties);
    const bool is_compiled = files::has_extension(path, ".dll");
    const std::string file =
        files::real_path(is_compiled ? path : hosting::assembly_for(path, api_assembly(), debugging));
    types::Assembly* assembly = nullptr;
    if (runtime.options().owns_process || loader.options().is_in_framework(file)) {
        assembly = loader.load_file(file);
    } else {
        const std::string bytes = files::read(file);
        assembly = load_copy(loader, {reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()}, file);
    }
    api::note_loaded(runtime, *assembly, path);
    hosting::Application(file, loader.options().framework_directory).add_to(loader);
    if (files::has_extension(path, ".cs")) loader.add_probing_directory(files::parent(files::real_path(path)));
    if (files::is_directory(path)) loader.add_probing_directory(files::real_path(path));
    return Access::wrap(*state_, assembly);
}

Assembly Runtime::load(std::span<const uint8_t> image, std::span<const uint8_t> pdb) {
    vm::Runtime& runtime = state().runtime();
    std::unique_ptr<metadata::Pdb> symbols;
    if (!pdb.empty()) {
        symbols = metadata::Pdb::from_bytes({pdb.begin(), pdb.end()}, "the PDB");
        if (!symbols->belongs_to(*metadata::Image::from_bytes({image.begin(), image.end()}, "the assembly")))
            fail("the PDB is from another build of the assembly");
    }
    types::Assembly* assembly = load_copy(runtime.loader(), image, "");
    if (symbols) vm::attach_pdb(runtime, *assembly, std::move(symbols));
    return Access::wrap(*state_, assembly);
}

Assembly Runtime::load(std::span<const std::byte> image, std::span<const std::byte> pdb) {
    return load(std::span(reinterpret_cast<const uint8_t*>(image.data()), image.size()),
                std::span(reinterpret_cast<const uint8_t*>(pdb.data()), pdb.size()));
}

void Runtime::bind_function(std::string_view name, detail::HostFunction** function) {
    if (*function == nullptr) fail("cannot bind {} to an empty function", name);
    api::bind_host_function(state().runtime(), name, api::take_function(*function));
}

std::vector<uint8_t> Runtime::api_assembly() const { return api::host_api_image(state().runtime()); }

void Runtime::interrupt() {
    if (!state().is_inherited()) vm::abort_host_calls(state().runtime(), vm::Abort::interrupted);
}

bool Runtime::is_cleaning_up() const {
    return !state().is_inherited() && vm::any_thread_is_cleaning_up(state().runtime());
}

bool Runtime::damaged() const { return state().is_inherited() || state().runtime().damaged(); }

Statistics Runtime::statistics() const {
    using std::chrono::nanoseconds;
    const vm::Statistics code = vm::statistics(state().runtime());
    const gc::Statistics heap = state().runtime().heap().statistics();
    return {
        .interpreted_methods = code.interpreted_methods,
        .compiled_methods = code.compiled_methods,
        .replaced_loops = code.replaced_loops,
        .failed_compilations = code.failed_compilations,
        .compiled_il_bytes = code.compiled_il_bytes,
        .code_bytes = code.code_bytes,
        .prepare_time = nanoseconds(code.prepare_nanoseconds),
        .compile_time = nanoseconds(code.compile_nanoseconds),
        .young_collections = heap.young.count,
        .full_collections = heap.full.count,
        .collection_time = nanoseconds(heap.young.total_nanoseconds + heap.full.total_nanoseconds),
        .longest_pause = nanoseconds(std::max(heap.young.longest_nanoseconds, heap.full.longest_nanoseconds)),
        .allocated_bytes = heap.allocated_bytes,
        .heap_bytes = heap.committed_bytes,
        .cached_interpreted_methods = code.cached_interpreted_methods,
        .cached_compiled_methods = code.cached_compiled_methods,
    };
}

void Runtime::declare_stack(void* lowest, size_t size) {
    const auto low = reinterpret_cast<uintptr_t>(lowest);
    vm::Threads::declare_stack({low, low + size});
}

}  // namespace kiln
