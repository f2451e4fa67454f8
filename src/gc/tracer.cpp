#include "gc/tracer.hpp"

#include "gc/embedder.hpp"

namespace kiln::gc {
namespace {

class Survivors final : public Liveness {
public:
    Survivors(const Tracer& tracer, bool is_full) : tracer_(tracer), is_full_(is_full) {}

    bool survives(const void* object) const override {
        return object == nullptr || tracer_.survivor(const_cast<void*>(object)) != nullptr;
    }
    bool is_full() const override { return is_full_; }
    void* new_address(void* object) const override { return tracer_.survivor(object); }

private:
    const Tracer& tracer_;
    const bool is_full_;
};

}  // namespace

std::exception_ptr report_survivors(Embedder& embedder, const Tracer& tracer, bool is_full) {
    try {
        embedder.drop_dead(Survivors(tracer, is_full));
        return nullptr;
    } catch (...) {
        return std::current_exception();
    }
}

}  // namespace kiln::gc
