/* What scripts/fuzz.py compiles, to seed the fuzzing of ELF files. */

struct Quad {
    double a, b, c, d;
};

struct Wide {
    long a, b, c;
};

long sum_of(int (*function)(int), int count) {
    long sum = 0;
    for (int n = 0; n < count; ++n) sum += function(n);
    return sum;
}

struct Wide blend_twice(struct Quad (*blend)(signed char, struct Quad, struct Quad, struct Wide, const char*),
                        struct Quad start, const char* text) {
    struct Wide wide = {0, 0, 1000};
    struct Quad end = blend(-2, blend(-2, start, start, wide, text), start, wide, text);
    return (struct Wide){(long)end.a, (long)end.b, (long)(end.c + end.d)};
}
