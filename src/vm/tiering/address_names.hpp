#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace kiln::vm {

/// Names for the addresses that one piece of compiled code refers to, for listings.
class AddressNames {
public:
    /// The first name given to an address wins, and null is ignored. With a size of 0, only `start` itself is named.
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
