// Assembles, calls, lists and times machine code. It runs as a project with the package, or as it is with `kiln run`.

using Kiln;
using Kiln.X86;
using static Kiln.X86.Registers;

// Code for Windows' convention can be called on Linux too.
var asm = new Assembler();
asm.lea(rax, ptr[rcx + rdx]);
asm.ret();
using var add = asm.ToFunction<ulong, ulong, ulong>(Abi.Win64);
Console.WriteLine(add.Invoke(31, 13));

// A dot product of two pairs. rbx belongs to the caller, so kiln saves and restores it.
asm = new Assembler();
var (x1, x2, y1, y2) = (rcx, rdx, r8, r9);
asm.mov(rbx, y1);
asm.imul(rbx, y2);
asm.imul(x1, x2);
asm.lea(rax, ptr[x1 + rbx]);
asm.ret();
using var dot = asm.ToFunction<long, long, long, long, long>(Abi.Win64);
Console.WriteLine(dot.Invoke(5, 2, 10, 20));

// Labels, memory, and a raw function pointer. This code is for Linux's convention.
asm = new Assembler();
asm.xor(eax, eax);
asm.Bind("next");
asm.add(rax, qword[rdi + rsi * 8 - 8]);
asm.dec(rsi);
asm.jnz("next");
asm.ret();
using var sum = asm.ToFunction<nint, long, long>(Abi.SysV);
unsafe
{
    delegate* unmanaged<nint, long, long> pointer = sum.Pointer;
    fixed (long* numbers = new long[] { 1, 2, 3 }) Console.WriteLine(pointer((nint)numbers, 3));
}
Console.Write(sum.Code.Disassemble());

// The time-stamp counter, from text.
using var ticks = new Assembler("rdtsc; shl rdx, 32; or rax, rdx; ret").ToFunction<ulong>();
Console.WriteLine($"{ticks.Invoke()} ticks since the processor started");

// Where does a function go?
asm = new Assembler();
asm.jmp(sum.Address);
using var forward = asm.ToFunction<nint, long, long>(Abi.SysV);
Target target = forward.Code.Targets().Single();
Console.WriteLine($"{target.Kind} to sum: {target.Address == (ulong)sum.Address}");

// What does one instruction cost? Time a thousand in a function, and divide.
asm = new Assembler();
for (int i = 0; i < 1000; i++) asm.imul(rax, rax);
asm.ret();
using var chain = asm.ToProcedure();
Measurement each = chain.Measure(new() { OperationsPerCall = 1000 });
Console.WriteLine($"imul takes {each.Cycles.Value:F1} cycles");

// Any delegate can be timed. Printing the result draws its distribution.
Console.Write(Bench.Measure(() => Guid.NewGuid().ToString()));
