#include "gc/mutator.hpp"

#include "gc/allocator.hpp"
#include "gc/heap_state.hpp"

namespace kiln::gc {

Mutator::Mutator(Heap& heap, AllocationBuffer& buffer, Source source)
    : buffer_(buffer), allocator_(std::make_unique<Allocator>(heap, buffer, source == Source::reserve)) {}

Mutator::~Mutator() = default;

void* Mutator::allocate_slowly(const void* type, uint32_t length) {
    const ObjectShape& shape = shape_of_type(type);
    char* object = allocator_->allocate(shape.size_for(length));
    if (object == nullptr) return nullptr;
    initialize(object, type, length);
    if (shape.finalizer != ObjectShape::Finalizer::none) allocator_->heap().finalization.add(object);
    return object;
}

void Mutator::publish() { allocator_->publish(); }

uint64_t Mutator::published_bytes() const { return allocator_->published_bytes(); }

}  // namespace kiln::gc
