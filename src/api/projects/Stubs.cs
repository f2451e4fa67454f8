// Shortens the build after an edit. kiln has this file as text, and compiles it at the first reload.

using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Text;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.CSharp.Syntax;

/// A file with stubs in place of its code. It can stand in for the real one while other files are compiled.
sealed class Stubs
{
    public static readonly Func<List<SyntaxTree>, List<SyntaxTree>, List<SyntaxTree>> Reducer = Reduce;

    static readonly ConditionalWeakTable<SyntaxTree, Stubs> known = new();

    /// The members that the compiler looks for although the code does not name them.
    static readonly HashSet<string> patterns = new((
        "Add AppendFormatted AppendLiteral AwaitOnCompleted AwaitUnsafeOnCompleted Cast Count Create Current " +
        "Deconstruct Dispose DisposeAsync Equals GetAsyncEnumerator GetAwaiter GetEnumerator GetPinnableReference " +
        "GetResult GroupBy GroupJoin IsCompleted Join Length Main MoveNext MoveNextAsync OrderBy OrderByDescending " +
        "Select SelectMany SetException SetResult SetStateMachine Slice Start Task ThenBy ThenByDescending Where").Split());

    readonly SyntaxTree source, tree;
    /// All of the file that can affect how another is compiled, apart from `named`.
    readonly string surface;
    /// The declarations that affect only the code which names them, with those names.
    readonly Dictionary<string, string[]> named = new();
    /// Those that may also change or go, since no other declaration depends on one without naming it.
    readonly HashSet<string> constants = new();
    HashSet<string> namesInCode, namesInDeclarations;
    readonly HashSet<string> partialTypes = new();
    readonly bool hasStatements;

    Stubs(SyntaxTree source)
    {
        this.source = source;
        var root = (CompilationUnitSyntax)new Rewriter().Visit(source.GetRoot());
        tree = source.WithRootAndOptions(root, source.Options);
        hasStatements = root.Members.Any(SyntaxKind.GlobalStatement);
        if (hasStatements) partialTypes.Add("Program");
        var text = new StringBuilder();
        Describe(root, text);
        surface = text.ToString();
    }

    /// Replaces the trees that cannot have been affected by the changes. Null if any of them may have been.
    static List<SyntaxTree> Reduce(List<SyntaxTree> before, List<SyntaxTree> now)
    {
        if (before.Count != now.Count) return null;
        var isKept = new bool[now.Count];
        HashSet<string> shared = new(), added = new();
        for (int i = 0; i < now.Count; i++)
        {
            if (before[i] == now[i]) continue;
            if (before[i].FilePath != now[i].FilePath) return null;
            if (now.Count(tree => tree.GetCompilationUnitRoot().Members.Any()) == 1) return null;
            Stubs old = Of(before[i]), edited = Of(now[i]);
            if (old.surface != edited.surface) return null;
            foreach (var (text, names) in old.named)
            {
                if (edited.named.ContainsKey(text)) continue;
                if (!old.constants.Contains(text)) return null;
                added.UnionWith(names);
            }
            foreach (var (text, names) in edited.named)
            {
                if (!old.named.ContainsKey(text)) added.UnionWith(names);
            }
            isKept[i] = true;
        }
        // A new name may capture uses of it. In a declaration, such as a constant, that could spread to any file.
        for (int i = 0; i < now.Count && added.Count != 0; i++)
        {
            Stubs old = Of(before[i]);
            if ((old.namesInDeclarations ??= NamesIn(old.tree)).Overlaps(added)) return null;
            isKept[i] = isKept[i] || (old.namesInCode ??= NamesIn(old.source)).Overlaps(added);
        }
        // A type is compiled from all of its parts or from none.
        for (int count = -1; count != shared.Count;)
        {
            count = shared.Count;
            for (int i = 0; i < now.Count; i++)
            {
                isKept[i] |= Of(now[i]).hasStatements || shared.Overlaps(Of(now[i]).partialTypes);
                if (isKept[i]) shared.UnionWith(Of(now[i]).partialTypes);
            }
        }
        return now.Select((tree, i) => isKept[i] ? tree : Of(tree).tree).ToList();
    }

    static Stubs Of(SyntaxTree tree) => known.GetValue(tree, source => new Stubs(source));

    void Describe(SyntaxNode node, StringBuilder text)
    {
        if (node is TypeDeclarationSyntax type && type.Modifiers.Any(SyntaxKind.PartialKeyword))
            partialTypes.Add(type.Identifier.ValueText);
        foreach (SyntaxNodeOrToken child in node.ChildNodesAndTokens())
        {
            if (child.IsToken) text.Append(child.AsToken().Text).Append(' ');
            else if (!IsHidden(child.AsNode())) DescribePart(child.AsNode(), text);
        }
    }

    void DescribePart(SyntaxNode node, StringBuilder text)
    {
        string[] names = NamesFor(node);
        if (names != null) text = new StringBuilder(PathOf(node.Parent));
        Describe(node, text);
        if (names == null) return;
        named[text.ToString()] = names;
        if (node is FieldDeclarationSyntax field && field.Modifiers.Any(SyntaxKind.ConstKeyword)) constants.Add(text.ToString());
    }

    static string PathOf(SyntaxNode node) => node switch
    {
        TypeDeclarationSyntax type => $"{PathOf(type.Parent)}{type.Identifier.ValueText}`{type.Arity}.",
        BaseNamespaceDeclarationSyntax space => $"{PathOf(space.Parent)}{space.Name}.",
        _ => "",
    };

    /// Null unless code must use one of these names to be affected by the declaration.
    static string[] NamesFor(SyntaxNode node)
    {
        if (node is not MemberDeclarationSyntax member || member.Modifiers.Any(SyntaxKind.PartialKeyword)) return null;
        if (member is BaseTypeDeclarationSyntax type)
        {
            // An extension block has no name, and the compiler knows some types by their namespaces.
            bool extends = type is TypeDeclarationSyntax outer &&
                outer.Members.Any(inner => inner is TypeDeclarationSyntax { Identifier.RawKind: 0 });
            string path = PathOf(node.Parent), name = type.Identifier.ValueText;
            if (extends || node.Parent is TypeDeclarationSyntax || path.StartsWith("System.", StringComparison.Ordinal) ||
                path.StartsWith("Microsoft.", StringComparison.Ordinal))
                return null;
            return name.EndsWith("Attribute", StringComparison.Ordinal) ? [name, name[..^"Attribute".Length]] : [name];
        }
        if (node.Parent is not ClassDeclarationSyntax || member.AttributeLists.Count != 0 ||
            member.Modifiers.Any(SyntaxKind.RequiredKeyword))
            return null;
        string[] names = member switch
        {
            MethodDeclarationSyntax { ExplicitInterfaceSpecifier: null } method => [method.Identifier.ValueText],
            PropertyDeclarationSyntax { ExplicitInterfaceSpecifier: null } property => [property.Identifier.ValueText],
            BaseFieldDeclarationSyntax field => field.Declaration.Variables.Select(each => each.Identifier.ValueText).ToArray(),
            _ => null,
        };
        return names == null || patterns.Overlaps(names) ? null : names;
    }

    static HashSet<string> NamesIn(SyntaxTree tree) =>
        tree.GetRoot().DescendantNodes().OfType<SimpleNameSyntax>().Select(name => name.Identifier.ValueText).ToHashSet();

    /// Whether only the code of its own class can depend on a member.
    static bool IsHidden(SyntaxNode node)
    {
        if (node is GlobalStatementSyntax) return true;
        bool isPlain = node is FieldDeclarationSyntax or MethodDeclarationSyntax { ExplicitInterfaceSpecifier: null }
            or PropertyDeclarationSyntax { ExplicitInterfaceSpecifier: null };
        return isPlain && node.Parent is ClassDeclarationSyntax && ((MemberDeclarationSyntax)node).Modifiers.All(
            word => word.Kind() is not (SyntaxKind.PublicKeyword or SyntaxKind.InternalKeyword
                or SyntaxKind.ProtectedKeyword or SyntaxKind.ConstKeyword));
    }

    sealed class Rewriter : CSharpSyntaxRewriter
    {
        static readonly ExpressionSyntax nothing = SyntaxFactory.ParseExpression("throw null");
        static readonly StatementSyntax stub = SyntaxFactory.ParseStatement("{ throw null; }");
        /// kiln looks for this in the image, and takes no code from a type that has it.
        static readonly AttributeListSyntax mark = SyntaxFactory.ParseMemberDeclaration(
            "[global::System.Diagnostics.CodeAnalysis.UnconditionalSuppressMessage(\"kiln:stand-in\", \"\")] class C {}")
            .AttributeLists[0];

        public override SyntaxNode Visit(SyntaxNode node)
        {
            switch (node)
            {
                case GlobalStatementSyntax or AttributeListSyntax: return node;
                case BlockSyntax: return stub;
                case ArrowExpressionClauseSyntax arrow: return arrow.WithExpression(nothing);
                case EqualsValueClauseSyntax { Parent: PropertyDeclarationSyntax }: return null;
                case EqualsValueClauseSyntax { Parent.Parent.Parent: BaseFieldDeclarationSyntax field }
                    when !field.Modifiers.Any(SyntaxKind.ConstKeyword):
                    return null;
            }
            SyntaxNode result = base.Visit(node);
            if (result is not MemberDeclarationSyntax member) return result;
            int async = member.Modifiers.IndexOf(SyntaxKind.AsyncKeyword);
            if (async >= 0) return member.WithModifiers(member.Modifiers.RemoveAt(async));
            bool isType = member is BaseTypeDeclarationSyntax or DelegateDeclarationSyntax;
            return isType && node.Parent is not TypeDeclarationSyntax ? member.AddAttributeLists(mark) : member;
        }
    }
}
