// Checks Kiln.Toolkit, under dotnet and under kiln. It prints "ok", and whether methods can be listed.

using System;
using System.Linq;
using System.Linq.Expressions;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading.Tasks;
using Kiln;
using Kiln.X86;
using static Kiln.X86.Registers;

static class Program
{
    record struct Pair(long First, double Second);
    record struct Large(long A, long B, long C);

    static readonly BenchOptions Briefly = new() { Duration = TimeSpan.Zero, Warmup = TimeSpan.Zero };

    static void Main()
    {
        Operands();
        Conventions();
        Errors();
        Lifetimes();
        Listings();
        Timing();
        Console.WriteLine("ok");
        try
        {
            Equal(true, Jit.Listing(typeof(Math).GetMethod("Max", [typeof(int), typeof(int)])!).StartsWith("static int System.Math.Max"));
            Equal(true, Jit.Listing(new Func<long, long>(Twice).Method, JitDetails.Cil).Contains("; IL_"));
            Refuses("abstract", () => Jit.Listing(typeof(IDisposable).GetMethod("Dispose")!));
            Console.WriteLine("lists methods");
        }
        catch (PlatformNotSupportedException)
        {
            Console.WriteLine("lists no methods");
        }
    }

    static T Twice<T>(T value) where T : System.Numerics.INumber<T> => value + value;

    static void Equal<T>(T expected, T actual, [CallerLineNumber] int line = 0)
    {
        if (!Equals(expected, actual)) throw new Exception($"line {line}: expected {expected}, got {actual}");
    }

    static void Throws<T>(string cause, Action action, [CallerLineNumber] int line = 0) where T : Exception
    {
        try { action(); }
        catch (T error) when (error.Message.Contains(cause)) { return; }
        throw new Exception($"line {line}: no error about {cause}");
    }

    static void Refuses(string cause, Action action, [CallerLineNumber] int line = 0) => Throws<KilnException>(cause, action, line);

    static void Encodes(string text, Action<Assembler> write, [CallerLineNumber] int line = 0)
    {
        var asm = new Assembler();
        write(asm);
        Equal(Convert.ToHexString(new Assembler(text).ToBytes()), Convert.ToHexString(asm.ToBytes()), line);
    }

    static void Operands()
    {
        Encodes("mov rax, [rdi+rcx*8-16]", a => a.mov(rax, qword[rdi + rcx * 8 - 16]));
        Encodes("lea eax, [4*r9+r8+1]", a => a.lea(eax, ptr[4 * r9 + r8 + 1]));
        Encodes("mov rax, fs:[0x28]", a => a.mov(rax, qword[0x28].Segment(fs)));
        Encodes("mov byte [8+rsp], 'a'", a => a.mov(@byte[8 + rsp], 'a'));
        Encodes("mov rax, -1; mov eax, 0xffffffff", a => { a.mov(rax, ulong.MaxValue); a.mov(eax, 0xffffffff); });
        Encodes("lock xadd [rdi], ax; rep movsb; int 0x80", a => { a.@lock().xadd(word[rdi], ax); a.rep().movsb(); a.@int(0x80); });
        Encodes("vaddps zmm0{k1}{z}, zmm31, [rax]{1to16}", a => a.vaddps(zmm0.Mask(k1).Zeroing(), zmm31, dword[rax].Broadcast()));
        Encodes("vaddps zmm0, zmm1, zmm2, {rd-sae}", a => a.vaddps(zmm0, zmm1, zmm2, Rounding.Down));
        Encodes("l: lea rax, [l+2]; jmp l", a => { Label l = a.Here(); a.lea(rax, ptr[l + 2]); a.jmp(l); });
        Encodes("db 1; align 4; dw 2; dd 3; dq 4; db 5, 6", a => { a.db(1); a.Align(4); a.dw(2); a.dd(3); a.dq(4); a.Data([5, 6]); });
        Encodes("mov eax, 7", a => { a.Define("seven", 7); a.Parse("mov eax, seven"); });
        Encodes("xtest", a => a.Emit(Enum.GetValues<Mnemonic>().Single(one => one.ToString() == "xtest")));

        // Each register has the name that text gives it.
        foreach (var property in typeof(Registers).GetProperties())
        {
            if (property.GetValue(null) is not Register register || register == rip) continue;
            Equal(property.Name, register.ToString());
            (Mnemonic, Operand, string) use = property.Name switch
            {
                [_, 'm', 'm', ..] and not ['t', ..] => (Mnemonic.vmovups, ptr[rax], "[rax]"),
                ['t', ..] => (Mnemonic.tileloadd, ptr[rax + rcx], "[rax+rcx]"),
                ['s', 't', _] => (Mnemonic.fadd, st0, "st0"),
                ['m', 'm', _] => (Mnemonic.movq, ptr[rax], "[rax]"),
                ['k', _] => (Mnemonic.kmovw, ptr[rax], "[rax]"),
                _ => (Mnemonic.mov, ptr[rax], "[rax]"),
            };
            if (register != cs) Encodes($"{use.Item1} {property.Name}, {use.Item3}", a => a.Emit(use.Item1, register, use.Item2));
        }
    }

    static unsafe void Conventions()
    {
        using var add = new Assembler("mov rax, rcx; add rax, rdx; ret").ToFunction<ulong, ulong, ulong>(Abi.Win64);
        Equal(44ul, add.Invoke(31, 13));
        Equal(44ul, add.Pointer(31, 13));

        // Stack arguments, the home space, and a register that the wrapper must save.
        using var mixed = new Assembler("""
            mov [rsp+8], rcx
            mov [rsp+32], r9
            lea rbx, [rcx+r8*2]
            add rbx, [rsp+40]
            imul rbx, [rsp+56]
            cvtsi2sd xmm0, rbx
            addsd xmm0, xmm1
            cvtss2sd xmm3, xmm3
            mulsd xmm0, xmm3
            subsd xmm0, [rsp+48]
            ret
            """).ToFunction<long, double, long, float, long, double, long, double>(Abi.Win64);
        Equal(((1 + 2 * 3 + 5) * 7 + 0.5) * 4 - 6, mixed.Invoke(1, 0.5, 3, 4, 5, 6, 7));

        using var eighth = new Assembler("mov rbx, [rsp+16]; lea rax, [rbx+r9]; ret").ToFunction<long, long, long, long, long, long, long, long, long>(Abi.SysV);
        Equal(14L, eighth.Invoke(1, 2, 3, 4, 5, 6, 7, 8));
        using var isZero = new Assembler("test di, di; mov eax, 0x100; sete al; ret").ToFunction<char, bool>(Abi.SysV);
        Equal((true, false), (isZero.Invoke('\0'), isZero.Invoke('\u0100')));
        using var small = new Assembler("lea eax, [rdi+rsi]; add eax, edx; ret").ToFunction<sbyte, ushort, DayOfWeek, int>(Abi.SysV);
        Equal(65535, small.Invoke(-2, 65535, DayOfWeek.Tuesday));
        using var scaled = new Assembler("sub edi, esi; cvtsi2ss xmm2, edi; cvtsd2ss xmm0, xmm0; divss xmm0, xmm1; mulss xmm0, xmm2; ret")
            .ToFunction<double, int, float, short, float>(Abi.SysV);
        Equal(12f, scaled.Invoke(6, 1, 2, -3));

        // Only the host's convention takes structures.
        bool windows = OperatingSystem.IsWindows();
        using var pair = new Assembler(windows
            ? "mov rax, [rdx]; inc rax; mov [rcx], rax; movsd xmm0, [rdx+8]; addsd xmm0, xmm0; movsd [rcx+8], xmm0; mov rax, rcx; ret"
            : "lea rax, [rdi+1]; addsd xmm0, xmm0; ret").ToFunction<Pair, Pair>();
        Equal(new Pair(2, 5), pair.Invoke(new(1, 2.5)));
        using var large = new Assembler(windows ? "mov rbx, [rcx+16]; lea rax, [rbx+rdx]; ret" : "mov rbx, [rsp+24]; lea rax, [rbx+rdi]; ret")
            .ToFunction<Large, long, long>();
        Equal(13L, large.Invoke(new(1, 2, 3), 10));

        using var masm = new Assembler(".code\nf PROC\nlea rax, [rcx+1]\nret\nf ENDP\nEND").ToFunction<long, long>();
        Equal((Abi.Win64, 5L), (masm.Abi, masm.Invoke(4)));
        using var second = new Assembler("f: ret\ng: mov eax, 2\nret").ToFunction<int>(options: new() { Entry = "g" });
        Equal(2, second.Invoke());

        var asm = new Assembler();
        asm.jmp((delegate* unmanaged<int, int>)&Negate);
        using var back = asm.ToFunction<int, int>();
        Equal(-3, back.Invoke(3));
    }

    [UnmanagedCallersOnly]
    static int Negate(int value) => -value;

    static void Errors()
    {
        var asm = new Assembler();
        Refuses("operands", () => asm.mov(rax, ecx));
        Refuses("line 2", () => asm.Parse("nop\nmov rax,"));
        Refuses("prefix", () => asm.rep().db(1));
        Refuses("operand is empty", () => asm.push(default(Operand)));
        Refuses("no register", () => asm.push(default(Register)));
        Refuses("scaled", () => asm.lea(rax, ptr[rcx * 3]));
        Refuses("no mnemonic", () => asm.Emit((Mnemonic)9999));
        Refuses("no code", () => asm.ToProcedure());
        asm.nop();
        Equal("90", Convert.ToHexString(asm.ToBytes()));
        Refuses("run off its end", () => asm.ToProcedure());
        asm.jmp("end");
        Refuses("`end` is used but never bound", () => asm.ToProcedure());
        asm.Bind("end");
        Refuses("bound twice", () => asm.Bind("end"));
        asm.ret();
        Refuses("structure", () => asm.ToFunction<Pair, int>(OperatingSystem.IsWindows() ? Abi.SysV : Abi.Win64));
        Refuses("convention", () => asm.ToProcedure((Abi)7));
    }

    static unsafe void Lifetimes()
    {
        var asm = new Assembler("mov eax, 7; ret");
        var seven = asm.ToFunction<int>();
        nint lent = Lend(asm);
        asm.Dispose();
        Throws<ObjectDisposedException>("Assembler", () => asm.nop());
        GC.Collect();
        GC.WaitForPendingFinalizers();
        Equal(7, ((delegate* unmanaged<int>)lent)());
        Equal(6, Code.At(lent).Bytes.Length);

        nint address = seven.Address;
        seven.Dispose();
        seven.Dispose();
        Throws<ObjectDisposedException>("Function", () => seven.Invoke());
        Refuses("", () => Code.At(address));
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static unsafe nint Lend(Assembler asm) => (nint)asm.ToFunction<int>().Pointer;

    static void Listings()
    {
        var code = new Code([0x75, 0x01, 0xc3, 0xe8, 0x08, 0, 0, 0, 0xc3], 0x100);
        Equal(new Target(TargetKind.Call, 0x110, 0x103, ""), code.Targets().Single());
        Equal(new Instruction(0x102, 1, "ret", ""), code.Instructions()[1]);
        Equal("L0000: inc %eax\n", new Code([0x40], bits: 32).Disassemble(ListingOptions.AttSyntax));
        Equal("", new Code([]).Disassemble());
        using var caller = new Assembler("extern llabs\njmp llabs").ToFunction<long, long>(options: new() { Name = "absolute" });
        Equal(5L, caller.Invoke(-5));
        var asm = new Assembler();
        asm.jmp(caller.Address);
        using var outer = asm.ToProcedure();
        Equal("absolute", outer.Code.Targets().Single().Symbol);
    }

    static void Timing()
    {
        Measurement array = Bench.Measure(() => new byte[1000], Briefly);
        Equal(1024, Math.Round(array.AllocatedBytes));
        Equal(true, array.Samples.Count >= 3 && array.ToString().Contains("1024 bytes allocated"));
        Equal(512, Math.Round(Bench.Measure((int size) => new byte[size], [1000], Briefly with { OperationsPerCall = 2 }).AllocatedBytes));

        int started = 0, finished = 0;
        Bench.Measure(async () => { started++; await Task.Delay(1); finished++; }, Briefly);
        Equal(true, started >= 3 && started == finished);
        Equal(true, Bench.Measure(((Expression<Func<int>>)(() => 1)).Compile(), Briefly).Samples.Count >= 3);
        Equal(true, Bench.Measure(new Func<string>(12.ToString), Briefly).Samples.Count >= 3);
        Throws<FormatException>("x", () => Bench.Measure(() => int.Parse("x"), Briefly));
        Throws<ArgumentException>("async void", () => Bench.Measure(new Action(async () => await Task.Yield()), Briefly));

        long[] calls = GC.AllocateArray<long>(1, pinned: true);
        using var count = new Assembler("inc qword [rcx]; ret").ToProcedure<nint>(Abi.Win64);
        Equal(true, count.Measure(Marshal.UnsafeAddrOfPinnedArrayElement(calls, 0), Briefly).Samples.Count >= 3 && calls[0] >= 3);
        Equal(true, Bench.MeasureSnippet("imul rax, rax", options: Briefly).Samples.Count >= 1);
        if (OperatingSystem.IsWindows()) return;  // where a fault in a snippet ends the process
        Refuses("faulted", () => Bench.MeasureSnippet("nop", init: "mov rax, [0]"));
    }
}
