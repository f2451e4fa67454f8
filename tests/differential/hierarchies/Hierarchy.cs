using System.Reflection;
using static System.Reflection.GenericParameterAttributes;
using static System.Reflection.MethodAttributes;

/// Random interfaces, classes and structs that load. Few names and arguments are used, so that many things collide.
/// They go beyond what C# accepts: a diamond may be ambiguous, and inherited interfaces need not be listed.
sealed class Hierarchy
{
    public readonly int Seed;
    public readonly List<Definition> Definitions = [];
    /// The closed types to make objects of, and the closed methods to call on them.
    public readonly List<TypeName> Receivers = [];
    public readonly List<Member> Targets = [];

    readonly Random random;
    readonly List<TypeName> arguments = [];

    public Hierarchy(int seed)
    {
        Seed = seed;
        random = new(seed);
        foreach (string name in (string[])["A", "B", "C"])
        {
            Definitions.Add(new(name, Kind.Class) { Parent = arguments.LastOrDefault() });
            arguments.Add(Definitions[^1].Open);
        }
        if (Chance(40)) arguments.Add(TypeName.Int);
        int first = Definitions.Count;
        for (int i = 0, count = random.Next(1, 6); i < count; i++) Definitions.Add(NewInterface($"I{i}"));
        for (int i = 0, count = random.Next(3, 8); i < count; i++) Definitions.Add(NewClass($"K{i}", first));

        foreach (Definition definition in Definitions.Skip(first))
        {
            TypeName[] closed = [.. arguments.Select(definition.Open.With).Distinct()];
            if (definition.Kind is not (Kind.Interface or Kind.AbstractClass)) Receivers.AddRange(closed);
            if (definition.Kind == Kind.Struct) continue;
            Targets.AddRange(closed.SelectMany(type => type.Members).Where(member => member.Method.Is(Public)));
        }
    }

    public override string ToString() => string.Join("\n", Definitions);

    bool Chance(int percent) => random.Next(100) < percent;
    T Pick<T>(params T[] choices) => choices[random.Next(choices.Length)];
    TypeName Argument(bool allowsT) => allowsT && Chance(55) ? TypeName.T : Pick([.. arguments]);

    Signature NewSignature(bool allowsT) =>
        new(Chance(80) ? "M" : "N", Chance(35) ? Argument(allowsT) : null, Chance(12));

    static void Add(Definition owner, Method method)
    {
        if (owner.Methods.All(other => other.Signature != method.Signature)) owner.Methods.Add(method);
    }

    static void AddExplicit(Definition owner, Member member, MethodAttributes flags) =>
        Add(owner, new(member.Signature with { Name = $"{owner.Name}X{owner.Methods.Count}" }, flags, member));

    static IEnumerable<Member> Declarations(TypeName type) => type.Members.Where(member => member.Method.Is(Public));

    void ListInterfaces(Definition owner, int count)
    {
        Definition[] choices = [.. Definitions.Where(each => each.Kind == Kind.Interface)];
        for (int i = 0; i < count && choices.Length != 0; i++)
        {
            Definition chosen = Pick(choices);
            bool allowsT = owner.Variance == None || (owner.Variance != null && owner.Variance == chosen.Variance);
            TypeName listed = chosen.Open.With(Argument(allowsT));
            // A type may not list two interfaces that some argument makes the same, though its base may have one.
            var all = owner.Listed.Append(listed).SelectMany(each => each.Interfaces.Prepend(each)).Distinct();
            bool unifies = all.GroupBy(each => each.Definition, each => each.Argument)
                .Any(alike => alike.Count() > 1 && alike.Contains(TypeName.T));
            if (unifies) continue;
            TypeName[] added = Chance(50) ? [listed] : [listed, .. listed.Interfaces];
            owner.Listed.AddRange([.. added.Except(owner.Listed)]);
        }
    }

    Definition NewInterface(string name)
    {
        Definition type = new(name, Kind.Interface,
                              Pick<GenericParameterAttributes?>(null, None, Covariant, Covariant, Contravariant));
        ListInterfaces(type, random.Next(3));
        for (int i = random.Next(type.Listed.Count == 0 ? 1 : 0, 3); i > 0; i--)
        {
            Add(type, new(NewSignature(type.Variance is None or Contravariant),
                          Public | Virtual | (Chance(25) ? Static : NewSlot) | (Chance(55) ? Abstract : 0)));
        }
        foreach (Member inherited in type.Open.Interfaces.SelectMany(Declarations))
        {
            if (type.Variance == Covariant && inherited.Signature.Parameter == TypeName.T || !Chance(40)) continue;
            MethodAttributes flags = inherited.Method.Is(Static) ? Static : Virtual | Final;
            AddExplicit(type, inherited, Private | flags | (Chance(20) ? Abstract | Virtual : 0));
        }
        return type;
    }

    Definition NewClass(string name, int firstBase)
    {
        Kind kind = Pick(Kind.Class, Kind.Class, Kind.Class, Kind.Class, Kind.AbstractClass, Kind.AbstractClass,
                         Kind.SealedClass, Kind.Struct);
        bool isGeneric = Chance(45);
        Definition type = new(name, kind, isGeneric ? None : null);
        Definition[] bases =
            [.. Definitions.Skip(firstBase).Where(each => each.Kind is Kind.Class or Kind.AbstractClass)];
        if (kind != Kind.Struct && bases.Length != 0 && Chance(90))
            type.Parent = (Chance(70) ? bases[^1] : Pick(bases)).Open.With(Argument(isGeneric));
        ListInterfaces(type, random.Next(4));

        Member[] inherited = [.. type.Open.Ancestors.SelectMany(Declarations)];
        foreach (Member member in inherited)
        {
            if (Chance(20)) Add(type, NewVirtual(member.Signature));
            else if (Chance(4)) AddExplicit(type, member, Public | Virtual | NewSlot);
        }
        if (Chance(40)) Add(type, NewVirtual(NewSignature(isGeneric)));
        foreach (Member member in type.Open.Interfaces.SelectMany(Declarations)) Implement(type, member, inherited);
        // A method that is not public implements nothing by its name.
        if (Chance(15)) Add(type, new(NewSignature(isGeneric), Family | Virtual | NewSlot));
        return type;
    }

    Method NewVirtual(Signature signature) => new(signature, Public | Virtual | (Chance(50) ? NewSlot : 0));

    void Implement(Definition type, Member member, Member[] inherited)
    {
        bool isStatic = member.Method.Is(Static);
        bool isNew = type.Parent == null || !type.Parent.Interfaces.Contains(member.Owner);
        bool hasDefault = !member.Method.Is(Abstract) || type.Open.Interfaces.SelectMany(each => each.Members).Any(
            other => other.Method.Overrides is { } target &&
                     target with { Owner = target.Owner.With(other.Owner.Argument) } == member);
        bool isInherited = isNew ? !isStatic && inherited.Any(other => other.Signature == member.Signature)
                                 : type.Open.Ancestors.Any(each => each.Definition!.Kind == Kind.Class &&
                                                                   each.Interfaces.Contains(member.Owner));
        if ((type.Kind == Kind.AbstractClass || hasDefault || isInherited) && Chance(70)) return;
        if (isStatic) AddExplicit(type, member, Private | Static);
        else if (Chance(50)) Add(type, NewVirtual(member.Signature));
        else AddExplicit(type, member, Virtual | NewSlot | (Chance(80) ? Private | Final : Public));
    }
}
