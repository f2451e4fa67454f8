#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace kiln::vm {

/// What the addresses in one piece of code stand for.
class AddressNames {
public:
    /// The first name of an address stands, and null has none. A size of 0 names the start alone.
    void add(const void* start, size_t size, std::string name);
    /// Makes the name of `start` cover `size` bytes.
    void extend(const void* start, size_t size);
    /// "Name" or "Name+0x10"; empty for an address that has none.
    std::string find(uint64_t address) const;

private:
    struct Entry {
        size_t size;
        std::string name;
    };

    std::map<uint64_t, Entry> by_start_;
};

}  // namespace kiln::vm
