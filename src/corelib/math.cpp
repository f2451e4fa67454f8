// Math and MathF, as far as they are not single instructions. Like .NET, kiln leaves them to the C library.

#include <cmath>

#include "corelib/natives.hpp"

namespace kiln::corelib {

namespace {

template <class Real>
void sine_and_cosine(Real x, Real* sine, Real* cosine) {
    if constexpr (sizeof x == sizeof(float)) {  // C's names, which `-fno-builtin` covers
        *sine = sinf(x);
        *cosine = cosf(x);
    } else {
        *sine = std::sin(x);
        *cosine = std::cos(x);
    }
}

}  // namespace

void add_math_natives(Natives& natives) {
    using Unary = double (*)(double);
    using Binary = double (*)(double, double);
#define KILN_MATH(Shape, name, function) \
    pure("System.Math", name, Shape{::function}), pure("System.MathF", name, ::function##f)
    natives.add({
        KILN_MATH(Unary, "Acos", acos),
        KILN_MATH(Unary, "Acosh", acosh),
        KILN_MATH(Unary, "Asin", asin),
        KILN_MATH(Unary, "Asinh", asinh),
        KILN_MATH(Unary, "Atan", atan),
        KILN_MATH(Unary, "Atanh", atanh),
        KILN_MATH(Binary, "Atan2", atan2),
        KILN_MATH(Unary, "Cbrt", cbrt),
        KILN_MATH(Unary, "Cos", cos),
        KILN_MATH(Unary, "Cosh", cosh),
        KILN_MATH(Unary, "Exp", exp),
        KILN_MATH(Unary, "Log", log),
        KILN_MATH(Unary, "Log2", log2),
        KILN_MATH(Unary, "Log10", log10),
        KILN_MATH(Binary, "Pow", pow),
        KILN_MATH(Unary, "Sin", sin),
        KILN_MATH(Unary, "Sinh", sinh),
        KILN_MATH(Unary, "Tan", tan),
        KILN_MATH(Unary, "Tanh", tanh),
        leaf("System.Math", "ModF", static_cast<double (*)(double, double*)>(::modf)),
        leaf("System.MathF", "ModF", ::modff),
        leaf("System.Math", "SinCos", sine_and_cosine<double>),
        leaf("System.MathF", "SinCos", sine_and_cosine<float>),
    });
#undef KILN_MATH
}

}  // namespace kiln::corelib
