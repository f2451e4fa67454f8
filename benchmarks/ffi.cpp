// Calls and callbacks through kiln's stubs, beside libffi and a plain C call.

#include <benchmark/benchmark.h>
#include <ffi.h>

#include <kiln/ffi.hpp>
#include <tuple>
#include <utility>

namespace {

struct Pair {
    float single;
    double real;
};

struct Triple {
    int64_t a, b, c;
};

ffi_type* pair_members[] = {&ffi_type_float, &ffi_type_double, nullptr};
ffi_type* triple_members[] = {&ffi_type_sint64, &ffi_type_sint64, &ffi_type_sint64, nullptr};
ffi_type pair_type{0, 0, FFI_TYPE_STRUCT, pair_members};
ffi_type triple_type{0, 0, FFI_TYPE_STRUCT, triple_members};

struct TwoInts {
    static constexpr const char* signature = "i32(i32, i32)";
    static inline ffi_type* types[] = {&ffi_type_sint32, &ffi_type_sint32, &ffi_type_sint32};
    using Arguments = std::tuple<int, int>;

    static int function(int a, int b) { return a + b; }
};

struct TenMixed {
    static constexpr const char* signature = "f64(i32, f64, {f32, f64}, ptr, i8, f32, {i64, i64, i64}, i64, f64, i16)";
    static inline ffi_type* types[] = {&ffi_type_double,  &ffi_type_sint32, &ffi_type_double, &pair_type,
                                       &ffi_type_pointer, &ffi_type_sint8,  &ffi_type_float,  &triple_type,
                                       &ffi_type_sint64,  &ffi_type_double, &ffi_type_sint16};
    using Arguments = std::tuple<int, double, Pair, void*, int8_t, float, Triple, int64_t, double, int16_t>;

    static double function(int a, double b, Pair c, void* d, int8_t e, float f, Triple g, int64_t h, double i,
                           int16_t j) {
        return static_cast<double>(a + (d != nullptr) + e + g.c + h + j) + b + c.real + f + i;
    }
};

template <class Case, class = std::make_index_sequence<std::tuple_size_v<typename Case::Arguments>>>
struct Suite;

template <class Case, size_t... n>
struct Suite<Case, std::index_sequence<n...>> {
    using Arguments = typename Case::Arguments;

    static auto apply(void* const* arguments) {
        return Case::function(*static_cast<std::tuple_element_t<n, Arguments>*>(arguments[n])...);
    }

    static ffi_cif prepare() {
        ffi_cif cif;
        ffi_prep_cif(&cif, FFI_DEFAULT_ABI, sizeof...(n), Case::types[0], Case::types + 1);
        return cif;
    }

    static void call_as_c(benchmark::State& state, void* address) {
        Arguments values{};
        benchmark::DoNotOptimize(address);
        auto* function = reinterpret_cast<decltype(&Case::function)>(address);
        for (auto _ : state) benchmark::DoNotOptimize(function(std::get<n>(values)...));
    }

    /// libffi may change the argument array, so both sides fill it for every call.
    template <class Call>
    static void call_dynamically(benchmark::State& state, Call call) {
        Arguments values{};
        uint64_t result;
        for (auto _ : state) {
            void* arguments[] = {&std::get<n>(values)...};
            call(&result, arguments);
        }
    }

    static void direct(benchmark::State& state) { call_as_c(state, reinterpret_cast<void*>(&Case::function)); }

    static void call_kiln(benchmark::State& state) {
        kiln::Caller caller(kiln::Signature::parse(Case::signature));
        call_dynamically(state, [&](void* result, void** arguments) {
            caller(reinterpret_cast<void*>(&Case::function), result, arguments);
        });
    }

    static void call_libffi(benchmark::State& state) {
        ffi_cif cif = prepare();
        call_dynamically(
            state, [&](void* result, void** arguments) { ffi_call(&cif, FFI_FN(Case::function), result, arguments); });
    }

    static void callback_kiln(benchmark::State& state) {
        kiln::Callback callback(kiln::Signature::parse(Case::signature),
                                [](void* result, void* const* arguments, void*) {
                                    *static_cast<decltype(apply(arguments))*>(result) = apply(arguments);
                                });
        call_as_c(state, callback.address());
    }

    static void callback_libffi(benchmark::State& state) {
        ffi_cif cif = prepare();
        void* address = nullptr;
        auto* closure = static_cast<ffi_closure*>(ffi_closure_alloc(sizeof(ffi_closure), &address));
        auto handler = [](ffi_cif*, void* result, void** arguments, void*) {
            *static_cast<decltype(apply(arguments))*>(result) = apply(arguments);
        };
        ffi_prep_closure_loc(closure, &cif, handler, nullptr, address);
        call_as_c(state, address);
        ffi_closure_free(closure);
    }

    static void generate_kiln(benchmark::State& state) {
        kiln::Signature signature = kiln::Signature::parse(Case::signature);
        for (auto _ : state) benchmark::DoNotOptimize(kiln::Caller(signature));
    }

    static void add(const std::string& name) {
        const std::pair<const char*, void (*)(benchmark::State&)> all[] = {
            {"/direct", direct},
            {"/call/kiln", call_kiln},
            {"/call/libffi", call_libffi},
            {"/callback/kiln", callback_kiln},
            {"/callback/libffi", callback_libffi},
            {"/generate/kiln", generate_kiln},
        };
        for (auto [suffix, run] : all) benchmark::RegisterBenchmark((name + suffix).c_str(), run);
    }
};

}  // namespace

int main(int argc, char** argv) {
    Suite<TwoInts>::add("two_ints");
    Suite<TenMixed>::add("ten_mixed");
    benchmark::Initialize(&argc, argv);
    benchmark::RunSpecifiedBenchmarks();
}
