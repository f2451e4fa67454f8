#include "support/arena.hpp"

#include <algorithm>

namespace kiln {

namespace {
constexpr size_t smallest_chunk = 16 << 10;
constexpr size_t smallest_chunk_of_many = 1 << 10;
/// After glibc frees a large block it retains up to twice that much, so the next arena finds its pages still mapped.
constexpr size_t largest_chunk = 4 << 20;

/// An owner's arena counts against a memory limit, so once it is large it grows by only a sixteenth at a time.
size_t lasting_chunk_size(size_t reserved) {
    constexpr size_t last_doubled = 256 << 10;
    return std::clamp(std::max(std::min(reserved, last_doubled), reserved / 16), smallest_chunk_of_many, largest_chunk);
}
}  // namespace

Arena::~Arena() {
    while (last_ != nullptr) ::operator delete(std::exchange(last_, last_->previous));
}

void* Arena::allocate_in_new_chunk(size_t size, size_t alignment) {
    size_t needed = sizeof(Chunk) + size + alignment;
    size_t usual =
        listener_ != nullptr ? lasting_chunk_size(reserved()) : std::clamp(reserved(), smallest_chunk, largest_chunk);
    size_t chunk_size = std::max(needed, usual);
    last_ = new (::operator new(chunk_size)) Chunk{last_};
    reserved_.add(chunk_size);
    if (listener_ != nullptr) listener_->chunk_added(last_, chunk_size);
    uintptr_t start = align_up(reinterpret_cast<uintptr_t>(last_ + 1), alignment);
    if (needed <= usual) {  // an oversized request leaves the current chunk in use
        next_ = start + size;
        end_ = reinterpret_cast<uintptr_t>(last_) + chunk_size;
    }
    return reinterpret_cast<void*>(start);
}

std::string_view Arena::copy(std::string_view text) {
    char* characters = static_cast<char*>(allocate(text.size() + 1, 1));
    characters[text.copy(characters, text.size())] = '\0';
    return {characters, text.size()};
}

}  // namespace kiln
