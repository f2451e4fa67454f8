#include "types/loader.hpp"

#include "os/conventions.hpp"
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
        if (assembly->load_context() == context && assembly->dynamic() == nullptr &&
            equal_ignoring_ascii_case(assembly->name(), name) &&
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

LoaderState::LoaderState(MemoryAccount* memory) : owners(mutex, memory) {
    for (auto& bucket : empty_lookup_table.buckets) bucket.store(&sentinel, std::memory_order_relaxed);
}

bool LoaderOptions::is_in_framework(std::string_view path) const {
    return path.size() > framework_directory.size() && path.starts_with(framework_directory) &&
           conventions::is_separator(path[framework_directory.size()]);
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
    Owner& owner = context_owner(context);
    path = conventions::native_path(std::move(path));
    return enlist(std::make_unique<Assembly>(*this, std::move(image), std::move(path), context, owner), true);
}

Assembly* Loader::enlist(std::unique_ptr<Assembly> assembly, bool is_unique) {
    Assembly* added = assembly.get();
    {
        std::lock_guard lock(state_->mutex);
        Assembly* existing =
            is_unique ? find_in(*state_, added->name(), added->load_context(), added->culture()) : nullptr;
        if (existing != nullptr) return existing;
        state_->assemblies.push_back(std::move(assembly));
    }
    Owner& owner = owner_of(added);
    if (!owner.is_collectible()) return added;
    // The action takes the assembly over, so that it is destroyed with the owner's memory, after every other action.
    owner.on_free([this, added, removed = std::shared_ptr<Assembly>()]() mutable {
        std::lock_guard lock(state_->mutex);
        const auto place = std::ranges::find(state_->assemblies, added, &std::unique_ptr<Assembly>::get);
        removed = std::move(*place);
        state_->assemblies.erase(place);
    });
    const metadata::Bytes file = added->image().pe().file();
    owners().add_range(owner, added, sizeof(Assembly));
    owners().add_range(owner, file.data(), file.size());
    return added;
}

Owners& Loader::owners() const { return state_->owners; }

void Loader::set_context_owner(LoadContext context, Owner& owner) {
    owner.on_free([this, context] {
        std::lock_guard lock(state_->mutex);
        state_->context_owners.erase(context);
    });
    std::lock_guard lock(state_->mutex);
    state_->context_owners[context] = &owner;
}

Owner& Loader::context_owner(LoadContext context) {
    std::lock_guard lock(state_->mutex);
    const auto found = state_->context_owners.find(context);
    return found != state_->context_owners.end() ? *found->second : state_->owners.permanent();
}

Assembly* Loader::load_dynamic(std::unique_ptr<Image> image, LoadContext context, Owner& owner) {
    return enlist(std::make_unique<Assembly>(*this, std::move(image), "", context, owner), false);
}

Assembly* Loader::find_loaded(std::string_view name, LoadContext context, std::string_view culture) {
    std::lock_guard lock(state_->mutex);
    return find_in(*state_, name, context, culture);
}

std::vector<std::string> Loader::candidate_paths(std::string_view name) {
    std::vector<std::string> candidates;
    if (name.find_first_of(conventions::separators) != std::string_view::npos) return candidates;
    std::lock_guard lock(state_->mutex);
    for (const auto& [known_name, path] : state_->assembly_paths) {
        if (equal_ignoring_ascii_case(known_name, name)) candidates.push_back(path);
    }
    for (const std::string& directory : state_->probing_directories)
        candidates.push_back(directory + "/" + std::string(name) + ".dll");
    return candidates;
}

std::string Loader::locate(std::string_view name) {
    const std::vector<std::string> candidates = candidate_paths(name);
    const auto found = std::ranges::find_if(candidates, files::is_file);
    return found != candidates.end() ? *found : "";
}

uint32_t Loader::bound_references() {
    std::lock_guard lock(state_->mutex);
    return state_->bound_references;
}

Assembly* Loader::probe(std::string_view name) {
    if (Assembly* loaded = find_loaded(name)) return loaded;
    const std::vector<std::string> candidates = candidate_paths(name);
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

void* Loader::allocate(size_t size, size_t alignment) { return owners().permanent().allocate(size, alignment); }

Known known_type_named(const metadata::TypeName& name) {
    return static_cast<Known>(std::find(std::begin(known_names), std::end(known_names), name) - known_names);
}

}  // namespace kiln::types
