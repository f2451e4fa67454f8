// Kiln.Toolkit beside Iced and mmap, and its calls beside a plain function pointer. Prints rows of `name|nanoseconds`,
// each the best of several rounds that alternate.

using System;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Kiln;
using Kiln.X86;
using I = Iced.Intel.AssemblerRegisters;
using static Kiln.X86.Registers;

static unsafe class Program
{
    const int Page = 4096, Read = 1, Write = 2, Execute = 4, PrivateAnonymous = 0x22;

    [DllImport("libc")] static extern byte* mmap(void* address, nuint size, int protection, int flags, int file, long offset);
    [DllImport("libc")] static extern int mprotect(void* address, nuint size, int protection);
    [DllImport("libc")] static extern int munmap(void* address, nuint size);

    static void Main()
    {
        Race(2000,
            ("Kiln.Toolkit", count => Repeat(count, WithKiln)),
            ("Kiln.Toolkit, for Win64", count => Repeat(count, WithKilnForWin64)),
            ("Kiln.Toolkit, from text", count => Repeat(count, WithKilnFromText)),
            ("Iced, `mmap` and `mprotect`", count => Repeat(count, () => WithIced(seals: true))),
            ("Iced, and `mmap` of a writable and executable page", count => Repeat(count, () => WithIced(seals: false))));

        using var add = new Assembler("mov rax, rdi; add rax, rsi; ret").ToFunction<long, long, long>();
        using var win64 = new Assembler("mov rax, rcx; add rax, rdx; ret").ToFunction<long, long, long>(Abi.Win64);
        using var mixed = new Assembler("lea rax, [rdi+1]; ret").ToFunction<double, long, long>();
        var plain = (delegate* unmanaged<long, long, long>)Publish(seals: true);
        Race(500_000,
            ("A call through `Invoke`", count => CallFunction(add, count)),
            ("The same for Win64", count => CallFunction(win64, count)),
            ("The same with a `double` and a `long`", count => CallMixed(mixed, count)),
            ("A call through `Pointer`", count => CallPointer(add.Pointer, count)),
            ("A call of Iced's code through `delegate* unmanaged`", count => CallPointer(plain, count)));
    }

    /// <summary>Each contestant returns the sum of its results, which are all 1.</summary>
    static void Race(int count, params (string Name, Func<int, long> Run)[] contestants)
    {
        double[] best = [.. contestants.Select(_ => double.MaxValue)];
        for (var whole = Stopwatch.StartNew(); whole.Elapsed.TotalSeconds < 2;)
        {
            for (int i = 0; i < best.Length; i++)
            {
                long start = Stopwatch.GetTimestamp();
                if (contestants[i].Run(count) != count) throw new InvalidOperationException($"{contestants[i].Name} is wrong");
                best[i] = Math.Min(best[i], Stopwatch.GetElapsedTime(start).TotalNanoseconds / count);
            }
        }
        for (int i = 0; i < best.Length; i++) Console.WriteLine(FormattableString.Invariant($"{contestants[i].Name}|{best[i]}"));
    }

    static long Repeat(int count, Func<long> once)
    {
        long sum = 0;
        while (count-- > 0) sum += once();
        return sum;
    }

    static long WithKiln()
    {
        using var asm = new Assembler();
        asm.mov(rax, rdi);
        asm.add(rax, rsi);
        asm.ret();
        using var add = asm.ToFunction<long, long, long>();
        return add.Invoke(3, -2);
    }

    static long WithKilnForWin64()
    {
        using var asm = new Assembler();
        asm.mov(rax, rcx);
        asm.add(rax, rdx);
        asm.ret();
        using var add = asm.ToFunction<long, long, long>(Abi.Win64);
        return add.Invoke(3, -2);
    }

    static long WithKilnFromText()
    {
        using var asm = new Assembler("mov rax, rdi; add rax, rsi; ret");
        using var add = asm.ToFunction<long, long, long>();
        return add.Invoke(3, -2);
    }

    static long WithIced(bool seals)
    {
        byte* code = Publish(seals);
        long result = ((delegate* unmanaged<long, long, long>)code)(3, -2);
        munmap(code, Page);
        return result;
    }

    static byte* Publish(bool seals)
    {
        var asm = new Iced.Intel.Assembler(64);
        asm.mov(I.rax, I.rdi);
        asm.add(I.rax, I.rsi);
        asm.ret();
        byte* page = mmap(null, Page, seals ? Read | Write : Read | Write | Execute, PrivateAnonymous, -1, 0);
        using var stream = new UnmanagedMemoryStream(page, 0, Page, FileAccess.Write);
        asm.Assemble(new Iced.Intel.StreamCodeWriter(stream), (ulong)page);
        if (seals) mprotect(page, Page, Read | Execute);
        return page;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long CallFunction(Function<long, long, long> add, int count)
    {
        long sum = 0;
        while (count-- > 0) sum = add.Invoke(sum, 1);
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long CallMixed(Function<double, long, long> next, int count)
    {
        long sum = 0;
        while (count-- > 0) sum = next.Invoke(0.5, sum);
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long CallPointer(delegate* unmanaged<long, long, long> add, int count)
    {
        long sum = 0;
        while (count-- > 0) sum = add(sum, 1);
        return sum;
    }
}
