// Builds random types with random faults, and methods whose CIL has been damaged. Each must be refused with an ordinary
// exception or accepted, and never crash the runtime. Damaged CIL is compiled but not run, since it may be unsafe.
// With the arguments FIRST COUNT, it prints the outcome of each of those seeds instead, to compare with dotnet's;
// a third argument adds what was damaged, and the message.
// not on dotnet: some of these crash it, or make it loop
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using static System.Reflection.Emit.OpCodes;

int first = args.Length > 0 ? int.Parse(args[0]) : 0, count = args.Length > 1 ? int.Parse(args[1]) : 600;
var outcomes = new SortedSet<string>(StringComparer.Ordinal);
for (int seed = first; seed < first + count; seed++)
{
    string outcome = "accepted";
    var damage = new Damage(seed);
    try
    {
        if (seed % 3 == 0) damage.Types();
        else if (seed % 3 == 1) damage.Instructions();
        else damage.Bytes();
    }
    catch (Exception error)
    {
        outcome = error.GetType().Name;
        damage.Notes.Add(error.Message);
    }
    if (args.Length > 0) Console.WriteLine($"{seed} {damage.Stage}: {outcome}{(args.Length > 2 ? $" {string.Join("; ", damage.Notes)}" : "")}");
    outcomes.Add(outcome);
}
string[] usual = ["accepted", "BadImageFormatException", "InvalidProgramException", "TypeLoadException"];
string[] occasional = ["ArgumentException", "InvalidOperationException", "NotSupportedException", "FormatException", "ArgumentOutOfRangeException", "InvalidCastException"];
Console.WriteLine($"seen: {string.Join(" ", usual.Intersect(outcomes))}");
Console.WriteLine($"unexpected: {string.Join(" ", outcomes.Except(usual).Except(occasional))}");

class Damage(int seed)
{
    const BindingFlags Declared = BindingFlags.DeclaredOnly | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static;
    static readonly OpCode[] AllOpcodes = [.. typeof(OpCodes).GetFields().Select(f => (OpCode)f.GetValue(null)!).Where(op => op.OpCodeType != OpCodeType.Nternal)];
    static readonly Type[] Known = [typeof(int), typeof(double), typeof(string), typeof(object), typeof(Guid), typeof(Span<int>), typeof(IDisposable), typeof(Exception)];
    static readonly MethodInfo Parse = typeof(int).GetMethod("Parse", [typeof(string)])!;

    readonly Random random = new(seed);
    readonly List<Type> types = [.. Known];
    public string Stage = "define";
    public List<string> Notes = [];

    T Any<T>(IReadOnlyList<T> items) => items[random.Next(items.Count)];
    bool Rarely(int odds = 8) => random.Next(odds) == 0;
    int Flip(int bits) => Rarely() ? 1 << random.Next(bits) : 0;
    ModuleBuilder NewModule() => AssemblyBuilder.DefineDynamicAssembly(new($"Damaged{seed}"), AssemblyBuilderAccess.Run).DefineDynamicModule("M");

    Type AnyType() => random.Next(16) switch
    {
        0 => AnyType().MakeArrayType(),
        1 => Any(types).MakeByRefType(),
        2 => Any(types).MakePointerType(),
        3 => typeof(KeyValuePair<,>).MakeGenericType(Any(types), Any(types)),
        _ => Any(types),
    };

    public void Types()
    {
        var module = NewModule();
        var builders = new List<TypeBuilder>();
        for (int i = random.Next(1, 4); i > 0; i--)
        {
            (TypeAttributes flags, Type? parent) = random.Next(8) switch
            {
                0 => (TypeAttributes.Interface | TypeAttributes.Abstract, null),
                1 or 2 => (TypeAttributes.Sealed | TypeAttributes.SequentialLayout, typeof(ValueType)),
                3 => (TypeAttributes.Sealed, Any([typeof(Enum), typeof(MulticastDelegate), Any(types)])),
                4 => (TypeAttributes.Abstract, typeof(Exception)),
                _ => (default(TypeAttributes), (Type?)null),
            };
            builders.Add(module.DefineType($"T{i}", (TypeAttributes.Public | flags) ^ (TypeAttributes)Flip(9), parent, Rarely() ? random.Next(20) : 0));
            types.Add(builders[^1]);
            if (!Rarely()) continue;
            var parameter = builders[^1].DefineGenericParameters("T")[0];
            parameter.SetGenericParameterAttributes((GenericParameterAttributes)(Flip(6) | Flip(6)));
            types.Add(parameter);
            if (Rarely(3)) parameter.SetBaseTypeConstraint(Any(types));
        }
        foreach (TypeBuilder type in builders) AddMembers(type);
        Stage = "create";
        Type[] created = [.. builders.Select(type => type.CreateType())];
        Stage = "use";
        foreach (Type type in created) Use(type);
    }

    void AddMembers(TypeBuilder type)
    {
        if (Rarely()) type.AddInterfaceImplementation(Any(types));
        if (!type.IsInterface) type.DefineConstructor(MethodAttributes.Public, CallingConventions.Standard, []).GetILGenerator().Emit(Ret);
        for (int i = random.Next(3); i > 0; i--)
        {
            var field = type.DefineField($"F{i}", AnyType(), (FieldAttributes.Public | (Rarely(3) ? FieldAttributes.Static : 0)) ^ (FieldAttributes)Flip(16));
            if (Rarely()) field.SetOffset(random.Next(20));
        }
        for (int i = random.Next(3); i > 0; i--)
        {
            var flags = MethodAttributes.Public | Any<MethodAttributes>([0, MethodAttributes.Static, MethodAttributes.Virtual, MethodAttributes.Virtual | MethodAttributes.NewSlot]);
            var method = type.DefineMethod(Rarely() ? Any(["Invoke", "Finalize", ".cctor"]) : Any(["M", "Dispose", "ToString"]), flags ^ (MethodAttributes)Flip(16),
                                           Rarely(2) ? null : AnyType(), Rarely(2) ? Type.EmptyTypes : [AnyType()]);
            if (Rarely()) method.SetImplementationFlags((MethodImplAttributes)(1 << random.Next(13)));
            if (Rarely(16)) type.DefineMethodOverride(method, Any([typeof(IDisposable).GetMethod("Dispose")!, typeof(object).GetMethod("ToString")!, Parse, method]));
            if (!method.IsAbstract && !Rarely(16)) method.GetILGenerator().ThrowException(typeof(TimeoutException));
        }
    }

    static void Use(Type type)
    {
        foreach (MemberInfo member in type.GetMembers(Declared)) _ = member.ToString();
        if (type.IsInterface || type.ContainsGenericParameters) return;
        foreach (Type contract in type.GetInterfaces()) type.GetInterfaceMap(contract);
        if (type.IsAbstract || type.TypeInitializer != null) return;
        GC.SuppressFinalize(RuntimeHelpers.GetUninitializedObject(type));
        _ = Array.CreateInstance(type, 2).GetValue(1);
    }

    /// A loop, a call and exception clauses, with a few instructions left out, repeated or added.
    public void Instructions()
    {
        var type = NewModule().DefineType("T", TypeAttributes.Public);
        var field = type.DefineField("F", typeof(int), FieldAttributes.Public | FieldAttributes.Static);
        var method = type.DefineMethod("Run", MethodAttributes.Public | MethodAttributes.Static, typeof(int), [typeof(string)]);
        var il = method.GetILGenerator();
        il.DeclareLocal(typeof(int));
        il.DeclareLocal(Any(Known));
        Label top = il.DefineLabel(), end = il.DefineLabel();

        void Stray(OpCode op)
        {
            Notes.Add($"{op} at {il.ILOffset}");
            if (op.OperandType is OperandType.InlineBrTarget or OperandType.ShortInlineBrTarget) il.Emit(op, Rarely(2) ? top : end);
            else if (op.OperandType is OperandType.InlineNone) il.Emit(op);
            else if (op.OperandType is OperandType.ShortInlineVar or OperandType.ShortInlineI) il.Emit(op, (byte)random.Next(4));
            else il.Emit(op, Any([field.MetadataToken, method.MetadataToken, type.MetadataToken, 0x01000001, 0x0A000001, 0x11000001, 0x70000001, random.Next()]));
        }

        Action[] steps =
        [
            () => il.Emit(Ldarg_0), () => il.Emit(Call, Parse), () => il.Emit(Stloc_0), () => il.Emit(Ldsfld, field), () => il.Emit(Ldloc_0),
            () => il.Emit(Add), () => il.Emit(Box, typeof(int)), () => il.Emit(Callvirt, typeof(object).GetMethod("GetHashCode")!), () => il.Emit(Stsfld, field),
        ];
        void Write()
        {
            foreach (Action step in steps)
            {
                if (Rarely(40)) Stray(Any(AllOpcodes));
                if (Rarely(80)) Notes.Add($"step {Array.IndexOf(steps, step)} left out at {il.ILOffset}");
                else step();
            }
        }
        il.MarkLabel(top);
        Write();
        il.BeginExceptionBlock();
        Write();
        il.BeginCatchBlock(typeof(FormatException));
        il.Emit(Pop);
        il.BeginFinallyBlock();
        Write();
        il.EndExceptionBlock();
        il.Emit(Ldloc_0);
        il.Emit(Brtrue, top);
        il.MarkLabel(end);
        il.Emit(Ldloc_0);
        il.Emit(Ret);
        Stage = "create";
        MethodInfo created = type.CreateType().GetMethod("Run")!;
        Stage = "compile";
        RuntimeHelpers.PrepareMethod(created.MethodHandle);
    }

    /// A dynamic method with a few bytes changed in its code, its locals or its exception clause.
    public void Bytes()
    {
        var method = new DynamicMethod("Run", typeof(int), [typeof(string)]);
        var info = method.GetDynamicILInfo();
        byte[] parse = BitConverter.GetBytes(info.GetTokenFor(Parse.MethodHandle)), caught = BitConverter.GetBytes(info.GetTokenFor(typeof(FormatException).TypeHandle));
        byte[] code = [0x02, 0x28, .. parse, 0x0A, 0xDE, 5, 0x26, 0x15, 0x0A, 0xDE, 0, 0x06, 0x2A];
        byte[] locals = [0x07, 2, 0x08, 0x1D, 0x0E], clauses = [0x01, 16, 0, 0, 0, 0, 0, 0, 9, 9, 0, 5, .. caught];
        for (int i = random.Next(1, 3); i > 0; i--)
        {
            byte[] part = Any([code, code, locals, clauses]);
            // The element types 0x21 and 0x22 precede the address of a type, which no runtime can check.
            part[random.Next(part.Length)] = (byte)(part == locals || Rarely(2) ? random.Next(0x21) : random.Next(256));
        }
        Notes.AddRange(new[] { code, locals, clauses }.Select(Convert.ToHexString));
        info.SetCode(code, 8);
        info.SetLocalSignature(locals);
        info.SetExceptions(clauses);
        Stage = "compile";
        RuntimeHelpers.PrepareMethod(Handle(method));
    }

    [UnsafeAccessor(UnsafeAccessorKind.Method, Name = "GetMethodDescriptor")]
    static extern RuntimeMethodHandle Handle(DynamicMethod method);
}
