// Code that starts at a loop may take a local for the constant that it was given, but only if that store has run.
using System.Runtime.CompilerServices;
using Op = System.Reflection.Emit.OpCodes;

static class Program
{
    const int Rounds = 300_000;

    static long Plain()
    {
        int size = 7;
        long wide = -5, huge = 1L << 40;
        uint top = 0x80000001;
        ulong zeroExtended = 0x80000001;
        sbyte small = -3;
        long sum = 0;
        for (int i = 0; i < Rounds; i++) sum += i % size + wide * small + huge / (i + 1) + top / (uint)size + (long)zeroExtended + (wide ^ huge ^ top ^ small) + (long)(zeroExtended >> 1);
        return sum;
    }

    static long Chosen(bool first)
    {
        int size = first ? 7 : 9;
        long sum = 0;
        for (int i = 0; i < Rounds; i++) sum += i % size;
        return sum;
    }

    static long Changed()
    {
        int size = 7;
        long sum = 0;
        for (int i = 0; i < Rounds; i++) { sum += i % size; if (i == 1) size = 11; }
        return sum;
    }

    static long ChangedThroughAddress()
    {
        int size = 7;
        Grow(ref size);
        long sum = 0;
        for (int i = 0; i < Rounds; i++) sum += i % size;
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)] static void Grow(ref int size) => size += 6;

    /// C# cannot leave a local unset, but CIL can.
    static long Skipped(bool byException)
    {
        var method = new System.Reflection.Emit.DynamicMethod("Skipped", typeof(long), []);
        var il = method.GetILGenerator();
        var (step, sum, index) = (il.DeclareLocal(typeof(int)), il.DeclareLocal(typeof(long)), il.DeclareLocal(typeof(int)));
        var loop = il.DefineLabel();
        if (byException)
        {
            il.BeginExceptionBlock();
            il.Emit(Op.Ldnull); il.Emit(Op.Ldlen); il.Emit(Op.Pop);
        }
        else
        {
            il.Emit(Op.Ldloc, index); il.Emit(Op.Brfalse, loop);
        }
        il.Emit(Op.Ldc_I4_5); il.Emit(Op.Stloc, step);
        if (byException) { il.BeginCatchBlock(typeof(Exception)); il.Emit(Op.Pop); il.EndExceptionBlock(); }
        il.MarkLabel(loop);
        il.Emit(Op.Ldloc, sum); il.Emit(Op.Ldloc, step); il.Emit(Op.Conv_I8); il.Emit(Op.Add); il.Emit(Op.Stloc, sum);
        il.Emit(Op.Ldloc, index); il.Emit(Op.Ldc_I4_1); il.Emit(Op.Add); il.Emit(Op.Dup); il.Emit(Op.Stloc, index);
        il.Emit(Op.Ldc_I4, Rounds); il.Emit(Op.Blt, loop);
        il.Emit(Op.Ldloc, sum); il.Emit(Op.Ret);
        return method.CreateDelegate<Func<long>>()();
    }

    static void Main() =>
        Console.WriteLine($"{Plain()} {Chosen(true)} {Changed()} {ChangedThroughAddress()} {Skipped(false)} {Skipped(true)}");
}
