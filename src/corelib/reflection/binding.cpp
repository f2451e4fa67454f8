#include "corelib/reflection/binding.hpp"

#include <algorithm>
#include <unordered_set>

#include "os/files.hpp"
#include "support/error.hpp"

namespace kiln::corelib {
namespace {

/// The assemblies that the program has itself added to the default context.
struct AddedAssemblies : vm::Part {
    explicit AddedAssemblies(vm::Runtime& /*runtime*/) {}

    std::mutex mutex;
    std::unordered_set<const types::Assembly*> all;
};

bool is_same_build(const metadata::Image& a, const metadata::Image& b) {
    return std::ranges::equal(a.module(1).mvid(), b.module(1).mvid());
}

template <class Load>
types::Assembly* load_unless_taken(Thread& thread, const metadata::Image& image, types::LoadContext context,
                                   const Load& load) {
    const metadata::AssemblyIdentity wanted = image.identity();
    auto& added = thread.runtime.part<AddedAssemblies>();
    if (context == nullptr && wanted.culture.empty()) {
        types::Assembly* own = thread.runtime.loader().probe(wanted.name);
        const std::lock_guard lock(added.mutex);
        if (own != nullptr && !added.all.contains(own) && satisfies(*own, wanted.version)) return own;
    }
    types::Assembly* assembly = load();
    std::unique_lock lock(added.mutex);
    const bool stands_in = added.all.contains(assembly) && !satisfies(*assembly, wanted.version);
    if (!stands_in && !is_same_build(assembly->image(), image)) {
        lock.unlock();
        vm::raise(thread, "System.IO.FileLoadException",
                  fmt::format("Could not load file or assembly '{}'. Assembly with same name is already loaded",
                              wanted.name));
    }
    if (context == nullptr) added.all.insert(assembly);
    return assembly;
}

}  // namespace

bool satisfies(const types::Assembly& assembly, const uint16_t* version) {
    constexpr uint16_t any = 0xFFFF;
    const metadata::AssemblyIdentity own = assembly.image().identity();
    for (size_t part = 0; part < std::size(own.version) && version[part] != any; ++part) {
        if (own.version[part] != version[part]) return own.version[part] > version[part] || assembly.is_corelib();
    }
    return true;
}

types::Assembly* load_named_file(Thread& thread, const std::string& path, types::LoadContext context) {
    if (!files::is_file(path)) fail<types::FileNotFoundError>("{}: no such file", path);
    return load_unless_taken(thread, *metadata::Image::open(path), context,
                             [&] { return thread.runtime.loader().load_file(path, context); });
}

types::Assembly* load_given_bytes(Thread& thread, metadata::Bytes bytes, types::LoadContext context) {
    const auto copy = [&] { return std::vector<uint8_t>(bytes.begin(), bytes.end()); };
    return load_unless_taken(thread, *metadata::Image::from_bytes(copy(), "assembly in memory"), context,
                             [&] { return thread.runtime.loader().load_bytes(copy(), context); });
}

}  // namespace kiln::corelib
