#include "types/loader.hpp"

#include "os/files.hpp"
#include "os/private_writes.hpp"
#include "support/ascii.hpp"
#include "types/loader_state.hpp"

namespace kiln::types {
namespace {

constexpr metadata::TypeName known_names[] = {
#define KILN_NAME(id, name_space, name) {name_space, name},
    KILN_KNOWN_TYPES(KILN_NAME)
#undef KILN_NAME
};

Assembly* find_in(const LoaderState& state, std::string_view name, LoadContext context, std::string_view culture = {}) {
    for (const auto& assembly : state.assemblies) {
        if (assembly->load_context() == context && equal_ignoring_ascii_case(assembly->name(), name) &&
            equal_ignoring_ascii_case(assembly->culture(), culture)) {
            return assembly.get();
        }
    }
    return nullptr;
}

std::unique_ptr<Image> open_image(const LoaderOptions& options, const std::string& path) {
    if (options.is_in_framework(path)) return Image::open(path);
    if (options.copies_programs) {
        const std::string bytes = files::read(path);
        return Image::from_bytes({bytes.begin(), bytes.end()}, path);
    }
    std::unique_ptr<Image> image = Image::open(path);
    // A static field with initial data lives in the image.
    if (image->row_count(metadata::Table::field_rva) != 0) allow_private_writes(image->pe().file());
    return image;
}

}  // namespace

LoaderState::LoaderState(MemoryAccount* memory) : arena(memory, MemoryKind::types) {
    for (auto& bucket : empty_lookup_table.buckets) bucket.store(&sentinel, std::memory_order_relaxed);
}

Loader::Loader(LoaderOptions options)
    : options_(std::move(options)), state_(std::make_unique<LoaderState>(options_.memory)) {
    KILN_CHECK(options_.vector_size == 16 || options_.vector_size == 32);
    state_->probing_directories.push_back(options_.framework_directory);
    corelib_ = load_file(options_.framework_directory + "/System.Private.CoreLib.dll");
}

Loader::~Loader() = default;

Assembly* Loader::load_file(const std::string& path, LoadContext context) {
    if (!files::is_file(path)) fail<FileNotFoundError>("{}: no such file", path);
    return add(open_image(options_, path), path, context);
}

Assembly* Loader::load_bytes(std::vector<uint8_t> bytes, LoadContext context, const std::string& path) {
    return add(Image::from_bytes(std::move(bytes), path.empty() ? "assembly in memory" : path), path, context);
}

Assembly* Loader::add(std::unique_ptr<Image> image, std::string path, LoadContext context) {
    if (image->is_reference_assembly()) image->fail("this is a reference assembly, which has no code to run");
    auto assembly = std::make_unique<Assembly>(*this, std::move(image), std::move(path), context);
    std::lock_guard lock(state_->mutex);
    if (Assembly* existing = find_in(*state_, assembly->name(), context, assembly->culture())) return existing;
    return state_->assemblies.emplace_back(std::move(assembly)).get();
}

Assembly* Loader::find_loaded(std::string_view name, LoadContext context, std::string_view culture) {
    std::lock_guard lock(state_->mutex);
    return find_in(*state_, name, context, culture);
}

Assembly* Loader::probe(std::string_view name) {
    std::vector<std::string> candidates;
    {
        std::lock_guard lock(state_->mutex);
        if (Assembly* loaded = find_in(*state_, name, nullptr)) return loaded;
        if (name.find('/') != std::string_view::npos) return nullptr;
        for (const auto& [known_name, path] : state_->assembly_paths) {
            if (equal_ignoring_ascii_case(known_name, name)) candidates.push_back(path);
        }
        for (const std::string& directory : state_->probing_directories) {
            candidates.push_back(directory + "/" + std::string(name) + ".dll");
        }
    }
    for (const std::string& path : candidates) {
        if (files::is_file(path)) return add(open_image(options_, path), path, nullptr);
    }
    // Assembly names are case-insensitive but file names are not, so search the folders.
    for (const std::string& path : candidates) {
        std::string directory = files::parent(path);
        for (const std::string& file : files::list(directory)) {
            if (equal_ignoring_ascii_case(file, files::name(path))) return load_file(directory + "/" + file);
        }
    }
    return nullptr;
}

void Loader::add_assembly_path(std::string name, std::string path) {
    std::lock_guard lock(state_->mutex);
    state_->assembly_paths.emplace_back(std::move(name), std::move(path));
}

void Loader::add_probing_directory(std::string directory) {
    std::lock_guard lock(state_->mutex);
    auto& known = state_->probing_directories;
    if (std::find(known.begin(), known.end(), directory) == known.end()) known.push_back(std::move(directory));
}

std::vector<Assembly*> Loader::assemblies() {
    std::lock_guard lock(state_->mutex);
    std::vector<Assembly*> all;
    for (const auto& assembly : state_->assemblies) all.push_back(assembly.get());
    return all;
}

Type* Loader::load_known(Known which) {
    auto index = static_cast<size_t>(which);
    return publish(known_[index], corelib_type(known_names[index].name_space, known_names[index].name));
}

void* Loader::allocate(size_t size, size_t alignment) {
    std::lock_guard lock(state_->mutex);
    return state_->arena.allocate_zeroed(size, alignment);
}

Known known_type_named(const metadata::TypeName& name) {
    return static_cast<Known>(std::find(std::begin(known_names), std::end(known_names), name) - known_names);
}

}  // namespace kiln::types
