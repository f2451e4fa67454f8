using System.Reflection;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;
using static System.Reflection.MethodAttributes;

/// Writes hierarchies into one assembly, each in the namespace `Seed123` with a class `Calls`: see Probe.cs.
sealed class Writer
{
    static readonly TypeName Object = new(null, Keyword: "object"), Receiver = new(null, Keyword: "TReceiver");

    readonly MetadataBuilder metadata = new();
    readonly MethodBodyStreamEncoder bodies = new(new BlobBuilder());
    readonly Dictionary<Definition, TypeDefinitionHandle> handles = [];
    readonly Dictionary<object, EntityHandle> references = [];
    readonly List<(EntityHandle Owner, GenericParameterAttributes Flags, TypeName? Constraint)> parameters = [];
    readonly AssemblyReferenceHandle runtime;
    readonly EntityHandle objectType, valueType, concat, typeFromHandle, newDelegate, invokeDelegate;

    public Writer()
    {
        metadata.AddModule(0, Text("batch.dll"), metadata.GetOrAddGuid(Guid.NewGuid()), default, default);
        metadata.AddAssembly(Text("batch"), new(1, 0), default, default, 0, AssemblyHashAlgorithm.None);
        runtime = metadata.AddAssemblyReference(Text("System.Runtime"), new(10, 0, 0, 0), default, default, 0, default);
        AddType(0, "", "<Module>", default);
        objectType = SystemType("Object");
        valueType = SystemType("ValueType");
        concat = Reference(SystemType("String"), "Concat", MethodBlob(true, false, [Object, Object, Object]));
        typeFromHandle = Reference(SystemType("Type"), "GetTypeFromHandle", Blob(blob =>
            blob.MethodSignature().Parameters(
                1, result => result.Type().Type(SystemType("Type"), false),
                list => list.AddParameter().Type().Type(SystemType("RuntimeTypeHandle"), true))));
        EntityHandle function = metadata.AddTypeSpecification(Blob(blob => blob.TypeSpecificationSignature()
            .GenericInstantiation(SystemType("Func`1"), 1, false).AddArgument().String()));
        newDelegate = Reference(function, ".ctor", Blob(blob =>
            blob.MethodSignature(isInstanceMethod: true).Parameters(2, result => result.Void(), list =>
            {
                list.AddParameter().Type().Object();
                list.AddParameter().Type().IntPtr();
            })));
        invokeDelegate = Reference(function, "Invoke", Blob(blob => blob.MethodSignature(isInstanceMethod: true)
            .Parameters(0, result => result.Type().GenericTypeParameter(0), _ => { })));
    }

    public void Add(Hierarchy hierarchy)
    {
        string space = $"Seed{hierarchy.Seed}";
        foreach (Definition definition in hierarchy.Definitions) Define(space, definition);
        AddType(TypeAttributes.Public, space, "Calls", objectType);
        foreach (Member target in hierarchy.Targets) AddCalls(target);
        foreach (TypeName receiver in hierarchy.Receivers)
        {
            AddMethod($"receiver {receiver}", Public | Static, MethodBlob(true, false, [receiver]),
                      il => il.OpCode(ILOpCode.Ldnull));
        }
    }

    public void Save(string path)
    {
        foreach (var (owner, flags, constraint) in parameters.OrderBy(each => CodedIndex.TypeOrMethodDef(each.Owner)))
        {
            GenericParameterHandle parameter = metadata.AddGenericParameter(owner, flags, Text("T"), 0);
            if (constraint != null) metadata.AddGenericParameterConstraint(parameter, Token(constraint));
        }
        BlobBuilder image = new();
        new ManagedPEBuilder(PEHeaderBuilder.CreateLibraryHeader(), new(metadata), bodies.Builder).Serialize(image);
        File.WriteAllBytes(path, image.ToArray());
    }

    void Define(string space, Definition type)
    {
        TypeAttributes flags = TypeAttributes.Public | type.Kind switch
        {
            Kind.Interface => TypeAttributes.Interface | TypeAttributes.Abstract,
            Kind.AbstractClass => TypeAttributes.Abstract,
            Kind.Class => 0,
            _ => TypeAttributes.Sealed,
        };
        EntityHandle parent = type.Parent != null ? Token(type.Parent)
            : type.Kind == Kind.Struct ? valueType
            : type.Kind == Kind.Interface ? default : objectType;
        TypeDefinitionHandle handle = handles[type] = AddType(flags, space, type.Name, parent);
        if (type.Variance is { } variance) parameters.Add((handle, variance, null));
        foreach (TypeName listed in type.Listed) metadata.AddInterfaceImplementation(handle, Token(listed));
        foreach (Method method in type.Methods)
        {
            MethodDefinitionHandle body = AddMethod(method.Signature.Name, method.Flags, MethodBlob(method), il =>
            {
                LoadType(il, type.Open);
                il.LoadString(metadata.GetOrAddUserString($".{method.Signature}"));
                if (method.Signature.IsGeneric) LoadType(il, Receiver);
                else il.OpCode(ILOpCode.Ldnull);
                il.Call(concat);
            });
            if (method.Signature.IsGeneric) parameters.Add((body, 0, null));
            if (method.Overrides != null) metadata.AddMethodImplementation(handle, body, Token(method.Overrides));
        }
    }

    /// One method for each way to reach `target`. Its parameter gives the type that a receiver must have.
    void AddCalls(Member target)
    {
        EntityHandle token = Token(target);
        BlobHandle ofInt = Blob(blob => blob.MethodSpecificationSignature(1).AddArgument().Int32());
        if (target.Signature.IsGeneric) token = metadata.AddMethodSpecification(token, ofInt);

        void Add(string way, bool isGeneric, Action<InstructionEncoder> write)
        {
            BlobHandle signature = MethodBlob(true, isGeneric, [isGeneric ? Receiver : target.Owner]);
            MethodDefinitionHandle method = AddMethod($"{way} {target}", Public | Static, signature, write);
            if (isGeneric) parameters.Add((method, 0, target.Owner));
        }

        void Call(InstructionEncoder il, ILOpCode call, bool isConstrained)
        {
            if (target.Signature.Parameter == TypeName.Int) il.LoadConstantI4(0);
            else if (target.Signature.Parameter != null) il.OpCode(ILOpCode.Ldnull);
            if (isConstrained) Emit(il, ILOpCode.Constrained, Token(Receiver));
            Emit(il, call, token);
        }

        bool isStatic = target.Method.Is(Static);
        if (target.Owner.Definition!.Kind == Kind.Interface)
        {
            Add(isStatic ? "call" : "constrained", true, il =>
            {
                if (!isStatic) il.LoadArgumentAddress(0);
                Call(il, isStatic ? ILOpCode.Call : ILOpCode.Callvirt, true);
            });
        }
        if (!isStatic)
        {
            Add("callvirt", false, il =>
            {
                il.LoadArgument(0);
                Call(il, ILOpCode.Callvirt, false);
            });
        }
        if (target.Signature.Parameter != null) return;
        Add("delegate", isStatic, il =>
        {
            il.OpCode(isStatic ? ILOpCode.Ldnull : ILOpCode.Ldarg_0);
            if (isStatic) Emit(il, ILOpCode.Constrained, Token(Receiver));
            else il.OpCode(ILOpCode.Dup);
            Emit(il, isStatic ? ILOpCode.Ldftn : ILOpCode.Ldvirtftn, token);
            Emit(il, ILOpCode.Newobj, newDelegate);
            Emit(il, ILOpCode.Callvirt, invokeDelegate);
        });
    }

    static void Emit(InstructionEncoder il, ILOpCode code, EntityHandle token)
    {
        il.OpCode(code);
        il.Token(token);
    }

    void LoadType(InstructionEncoder il, TypeName type)
    {
        Emit(il, ILOpCode.Ldtoken, Token(type));
        il.Call(typeFromHandle);
    }

    TypeDefinitionHandle AddType(TypeAttributes flags, string space, string name, EntityHandle parent) =>
        metadata.AddTypeDefinition(
            flags, Text(space), Text(name), parent, MetadataTokens.FieldDefinitionHandle(1),
            MetadataTokens.MethodDefinitionHandle(metadata.GetRowCount(TableIndex.MethodDef) + 1));

    MethodDefinitionHandle AddMethod(string name, MethodAttributes flags, BlobHandle signature,
                                     Action<InstructionEncoder> write)
    {
        InstructionEncoder il = new(new BlobBuilder());
        write(il);
        il.OpCode(ILOpCode.Ret);
        return metadata.AddMethodDefinition(flags | HideBySig, 0, Text(name), signature,
                                            flags.HasFlag(Abstract) ? -1 : bodies.AddMethodBody(il),
                                            MetadataTokens.ParameterHandle(1));
    }

    StringHandle Text(string text) => metadata.GetOrAddString(text);
    EntityHandle SystemType(string name) => metadata.AddTypeReference(runtime, Text("System"), Text(name));

    EntityHandle Reference(EntityHandle owner, string name, BlobHandle signature) =>
        metadata.AddMemberReference(owner, Text(name), signature);

    EntityHandle Once(object key, Func<EntityHandle> add) =>
        references.TryGetValue(key, out EntityHandle known) ? known : references[key] = add();

    EntityHandle Token(TypeName type) =>
        type is { Definition: not null, Argument: null } ? handles[type.Definition]
            : Once(type, () => metadata.AddTypeSpecification(
                Blob(blob => Encode(blob.TypeSpecificationSignature(), type))));

    EntityHandle Token(Member member) =>
        Once(member, () => Reference(Token(member.Owner), member.Signature.Name, MethodBlob(member.Method)));

    BlobHandle Blob(Action<BlobEncoder> write)
    {
        BlobBuilder builder = new();
        write(new(builder));
        return metadata.GetOrAddBlob(builder);
    }

    BlobHandle MethodBlob(Method method) =>
        MethodBlob(method.Is(Static), method.Signature.IsGeneric, method.Signature.Parameter is { } type ? [type] : []);

    BlobHandle MethodBlob(bool isStatic, bool isGeneric, TypeName[] types) =>
        Blob(blob => blob.MethodSignature(default, isGeneric ? 1 : 0, !isStatic).Parameters(
            types.Length, result => result.Type().String(),
            list => Array.ForEach(types, type => Encode(list.AddParameter().Type(), type))));

    void Encode(SignatureTypeEncoder encoder, TypeName type)
    {
        bool isStruct = type.Definition?.Kind == Kind.Struct;
        if (type == TypeName.T) encoder.GenericTypeParameter(0);
        else if (type == Receiver) encoder.GenericMethodTypeParameter(0);
        else if (type == TypeName.Int) encoder.Int32();
        else if (type == Object) encoder.Object();
        else if (type.Argument == null) encoder.Type(handles[type.Definition!], isStruct);
        else Encode(encoder.GenericInstantiation(handles[type.Definition!], 1, isStruct).AddArgument(), type.Argument);
    }
}
