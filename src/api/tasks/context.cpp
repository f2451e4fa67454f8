// A `SynchronizationContext` that the host pumps. Its class lies in a tiny assembly that kiln writes, with methods in
// C++. Its queue is a linked list on the managed heap, so the collector frees a context that nothing refers to.

#include "api/tasks/context.hpp"

#include "api/dynamic/handles.hpp"
#include "metadata/image_writer.hpp"
#include "support/error.hpp"
#include "types/names.hpp"
#include "vm/calls/invoke.hpp"
#include "vm/objects/objects.hpp"
#include "vm/tiering/method_state.hpp"

namespace kiln::api {
namespace {

using metadata::BlobWriter;
using metadata::Table;
using metadata::Token;
using types::ElementType;

/// Assemblies whose names start so are the host's, and are not offered to the compiler as references.
constexpr std::string_view assembly_name = "HostApi.Synchronization";
constexpr std::string_view base_name = "System.Threading.SynchronizationContext";
constexpr std::string_view signal_name = "System.Threading.Tasks.TaskCompletionSource";

/// An `object[]`.
struct Item : vm::Array {
    Item* next;
    vm::Object* callback;
    vm::Object* state;
    /// Null for `Post`. For `Send`: the item itself until it has run, then null or what it threw, or else the callback
    /// if it was aborted.
    vm::Object* outcome;
};

/// An `object[]`.
struct Queue : vm::Array {
    Item* first;
    Item* last;
    vm::Object* signal;  ///< The `TaskCompletionSource` of `when_queued`.
};

template <class Slots>
Slots* new_slots(vm::Thread& thread) {
    constexpr auto count = static_cast<int64_t>((sizeof(Slots) - sizeof(vm::Array)) / sizeof(void*));
    return static_cast<Slots*>(vm::new_vector(thread, thread.runtime.loader().known(vm::Known::object), count));
}

std::vector<uint8_t> write_assembly() {
    namespace method_flags = metadata::method_flags;
    constexpr uint8_t has_this = 0x20;
    metadata::ImageWriter image;
    image.add_row(Table::module, {0U, assembly_name, 0U, 0U, 0U});
    image.add_row(Table::assembly, {0U, 0U, 0U, 0U, 0U, 0U, 0U, assembly_name, 0U});
    const Token corelib =
        image.add_row(Table::assembly_ref, {0U, 0U, 0U, 0U, 0U, 0U, "System.Private.CoreLib", 0U, 0U});
    const Token base = image.add_row(Table::type_ref, {corelib, "SynchronizationContext", "System.Threading"});
    const Token callback = image.add_row(Table::type_ref, {corelib, "SendOrPostCallback", "System.Threading"});
    const auto coded = [](Token type_ref) { return type_ref.row() << 2 | 1; };

    const Token fields = image.next_row(Table::field), methods = image.next_row(Table::method_def);
    image.add_row(Table::type_def, {0U, "<Module>", 0U, Token(), fields, methods});
    image.add_row(Table::type_def,
                  {metadata::type_flags::sealed, "HostSynchronizationContext", "Kiln", base, fields, methods});
    image.add_row(Table::field, {metadata::access::private_, "queue",
                                 BlobWriter().put(metadata::SignatureKind::field, ElementType::object).bytes()});
    const auto add_override = [&](std::string_view name, const BlobWriter& signature) {
        image.add_row(Table::method_def,
                      {0U, metadata::method_impl_flags::internal_call,
                       metadata::access::public_ | method_flags::virtual_ | method_flags::hide_by_sig, name,
                       signature.bytes(), image.next_row(Table::param)});
    };
    BlobWriter takes_callback;
    takes_callback.put(has_this).compressed(2).put(ElementType::void_, ElementType::class_).compressed(coded(callback));
    takes_callback.put(ElementType::object);
    add_override("Post", takes_callback);
    add_override("Send", takes_callback);
    add_override("CreateCopy",
                 BlobWriter().put(has_this).compressed(0).put(ElementType::class_).compressed(coded(base)));
    return image.to_bytes();
}

/// What the contexts of one runtime share.
class Contexts final : public vm::Part {
public:
    explicit Contexts(vm::Runtime& runtime) : runtime_(runtime) {}

    bool has(const vm::Object* object) const { return object != nullptr && object->type == type_.load(); }
    bool are_in_use() const { return type_.load() != nullptr; }
    vm::Type* type();

    std::mutex mutex;  ///< Guards every queue, and every item's outcome.
    vm::WaitQueue senders;

private:
    vm::Runtime& runtime_;
    std::atomic<vm::Type*> type_{nullptr};
};

Contexts& contexts_of(vm::Thread& thread) { return thread.runtime.part<Contexts>(); }

Queue*& queue_of(vm::Object* context) { return context->at<Queue*>(context->type->instance_fields()[0]->offset()); }

size_t length_of(vm::Thread& thread, Queue* queue) {
    const std::lock_guard lock(contexts_of(thread).mutex);
    size_t length = 0;
    for (const Item* item = queue->first; item != nullptr; item = item->next) ++length;
    return length;
}

Item* enqueue(vm::Thread& thread, Queue* queue, vm::Object* callback, vm::Object* state, bool is_sent) {
    if (callback == nullptr) vm::raise(thread, "System.ArgumentNullException");
    Item* item = new_slots<Item>(thread);
    vm::store_reference(thread, &item->callback, callback);
    vm::store_reference(thread, &item->state, state);
    if (is_sent) vm::store_reference(thread, &item->outcome, item);

    std::unique_lock lock(contexts_of(thread).mutex);
    vm::store_reference(thread, queue->first != nullptr ? &queue->last->next : &queue->first, item);
    vm::store_reference(thread, &queue->last, item);
    vm::Object* signal = std::exchange(queue->signal, nullptr);
    lock.unlock();
    if (signal != nullptr) vm::call(thread, vm::corelib_method(thread.runtime, signal_name, "TrySetResult"), signal);
    return item;
}

Item* dequeue(vm::Thread& thread, Queue* queue) {
    const std::lock_guard lock(contexts_of(thread).mutex);
    Item* item = queue->first;
    if (item == nullptr) return nullptr;
    vm::store_reference(thread, &queue->first, std::exchange(item->next, nullptr));
    if (queue->first == nullptr) queue->last = nullptr;
    return item;
}

void invoke_callback(vm::Thread& thread, vm::Object* callback, vm::Object* state) {
    vm::call(thread, callback->type->get_method("Invoke"), callback, state);
}

void run_sent(vm::Thread& thread, Item* item) {
    const auto finish = [&](vm::Object* outcome) {
        Contexts& contexts = contexts_of(thread);
        const std::lock_guard lock(contexts.mutex);
        vm::store_reference(thread, &item->outcome, outcome);
        contexts.senders.notify_all();
    };
    try {
        invoke_callback(thread, item->callback, item->state);
        finish(nullptr);
    } catch (const vm::PendingException&) {
        if (vm::pending_abort(thread) == vm::Abort::none) return finish(vm::take_pending(thread));
        finish(item->callback);
        throw;
    }
}

void post(vm::Thread& thread, vm::Object* context, vm::Object* callback, vm::Object* state) {
    enqueue(thread, queue_of(context), callback, state, false);
}

void send(vm::Thread& thread, vm::Object* context, vm::Object* callback, vm::Object* state) {
    if (callback != nullptr && current_context(thread) == context) return invoke_callback(thread, callback, state);
    Item* item = enqueue(thread, queue_of(context), callback, state, true);
    Contexts& contexts = contexts_of(thread);
    std::unique_lock lock(contexts.mutex);
    while (item->outcome == item) contexts.senders.wait(thread, lock);
    lock.unlock();
    if (item->outcome == nullptr) return;
    if (item->outcome == callback) {
        vm::raise(thread, "System.OperationCanceledException", "The host stopped the callback.");
    }
    vm::call(thread,
             vm::corelib_method(thread.runtime, "System.Runtime.ExceptionServices.ExceptionDispatchInfo", "Throw", 1),
             item->outcome);
}

vm::Object* create_copy(vm::Thread&, vm::Object* context) { return context; }

vm::Type* Contexts::type() {
    if (vm::Type* known = type_.load()) return known;
    types::Loader& loader = runtime_.loader();
    vm::Type* made = loader.load_bytes(write_assembly())->get_type("Kiln", "HostSynchronizationContext");
    for (const vm::Native& native :
         {vm::native<post>("", "Post"), vm::native<send>("", "Send"), vm::native<create_copy>("", "CreateCopy")}) {
        const importer::Implementation body{importer::Implementation::Kind::runtime, native.function};
        vm::state_of(made->get_method(native.name)).implementation = loader.keep(body);
    }
    type_ = made;
    return made;
}

void set_current(vm::Thread& thread, vm::Object* context) {
    vm::call(thread, vm::corelib_method(thread.runtime, base_name, "SetSynchronizationContext"), context);
}

}  // namespace

vm::Object* current_context(vm::Thread& thread) {
    const Contexts& contexts = contexts_of(thread);
    if (!contexts.are_in_use()) return nullptr;
    auto* current = vm::call<vm::Object*>(thread, vm::corelib_method(thread.runtime, base_name, "get_Current"));
    return contexts.has(current) ? current : nullptr;
}

size_t pump(vm::Thread& thread, vm::Object* context, Deadline deadline) {
    Queue* queue = queue_of(context);
    const size_t queued = length_of(thread, queue);
    size_t count = 0;
    while (count < queued && (count == 0 || deadline == no_deadline || monotonic_now() < deadline)) {
        Item* item = dequeue(thread, queue);
        if (item == nullptr) break;  // another pump has taken the rest
        ++count;
        item->outcome != nullptr ? run_sent(thread, item) : invoke_callback(thread, item->callback, item->state);
        if (thread.aborted) throw_if_aborted(thread);
    }
    return count;
}

vm::Object* when_queued(vm::Thread& thread, vm::Object* context) {
    vm::Type* type = vm::corelib_type(thread.runtime, signal_name);
    vm::Object* signal = vm::new_object(thread, type);
    vm::call(thread, type->default_constructor(), signal);
    Queue* queue = queue_of(context);
    std::unique_lock lock(contexts_of(thread).mutex);
    if (queue->first != nullptr) return nullptr;
    if (queue->signal != nullptr) signal = queue->signal;
    vm::store_reference(thread, &queue->signal, signal);
    lock.unlock();
    return vm::call<vm::Object*>(thread, type->get_method("get_Task"), signal);
}

Deadline deadline_in(std::chrono::duration<double> time) {
    constexpr double longest = 1e9;
    if (!(time.count() >= 0)) fail("a time cannot be {} seconds", time.count());
    return time.count() < longest ? monotonic_now() + static_cast<uint64_t>(time.count() * 1e9) : no_deadline;
}

}  // namespace kiln::api

namespace kiln {

using detail::Access;

SynchronizationContext::SynchronizationContext(Runtime& runtime) {
    api::inside_of(runtime, [&](vm::Thread& thread) {
        vm::Object* context = vm::new_object(thread, api::contexts_of(thread).type());
        vm::store_reference(thread, &api::queue_of(context), api::new_slots<api::Queue>(thread));
        api::set_current(thread, context);
        context_ = Access::wrap(thread, context);
    });
}

SynchronizationContext::SynchronizationContext(Object context) : context_(std::move(context)) {
    api::inside_of(context_, [&](vm::Thread& thread) {
        vm::Object* object = Access::unwrap(thread, context_);
        if (!api::contexts_of(thread).has(object)) fail("a {} is not the host's context", full_name(object->type));
    });
}

void SynchronizationContext::install() const {
    api::inside_of(context_, [&](vm::Thread& thread) { api::set_current(thread, Access::unwrap(thread, context_)); });
}

void SynchronizationContext::uninstall() const {
    api::inside_of(context_, [&](vm::Thread& thread) {
        if (api::current_context(thread) == Access::unwrap(thread, context_)) api::set_current(thread, nullptr);
    });
}

size_t SynchronizationContext::pump(std::chrono::duration<double> budget) const {
    const Deadline deadline = api::deadline_in(budget);
    return api::inside_of(context_, [&](vm::Thread& thread) {
        vm::Object* context = Access::unwrap(thread, context_);
        api::set_current(thread, context);
        return api::pump(thread, context, deadline);
    });
}

size_t SynchronizationContext::pending() const {
    return api::inside_of(context_, [&](vm::Thread& thread) {
        return api::length_of(thread, api::queue_of(Access::unwrap(thread, context_)));
    });
}

}  // namespace kiln
