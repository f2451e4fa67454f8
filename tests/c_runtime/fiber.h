#ifndef FIBER_H
#define FIBER_H

/* Fibers that the main thread resumes. Each declares its stack to kiln, and must end by yielding. */

#include "check.h"

enum { STACK_SIZE = 1 << 20 };

#ifdef _WIN32

#include <windows.h>

typedef struct {
    void (*body)(void);
    void* handle;
} fiber;

static void* scheduler;

static void WINAPI start_fiber(void* self) {
    ULONG_PTR low = 0, high = 0;
    GetCurrentThreadStackLimits(&low, &high);
    CHECK(kiln_declare_stack((void*)low, high - low, &error));
    ((fiber*)self)->body();
}

static void make_fiber(fiber* made, void (*body)(void)) {
    if (scheduler == NULL) scheduler = ConvertThreadToFiber(NULL);
    made->body = body;
    made->handle = CreateFiberEx(0, STACK_SIZE, 0, start_fiber, made);
}

static void resume_fiber(fiber* other) { SwitchToFiber(other->handle); }
static void yield_from(fiber* self) { (void)self, SwitchToFiber(scheduler); }

#else

#include <ucontext.h>

typedef struct {
    ucontext_t context;
    char stack[STACK_SIZE];
} fiber;

static ucontext_t scheduler;

static void make_fiber(fiber* made, void (*body)(void)) {
    getcontext(&made->context);
    made->context.uc_stack = (stack_t){.ss_sp = made->stack, .ss_size = STACK_SIZE};
    makecontext(&made->context, body, 0);
    CHECK(kiln_declare_stack(made->stack, STACK_SIZE, &error));
}

static void resume_fiber(fiber* other) { swapcontext(&scheduler, &other->context); }
static void yield_from(fiber* self) { swapcontext(&self->context, &scheduler); }

#endif

#endif
