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

    readonly SyntaxTree tree;
    /// All of the file that can affect how another is compiled.
    readonly string surface;
    readonly HashSet<string> partialTypes = new();
    readonly bool hasStatements;

    Stubs(SyntaxTree source)
    {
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
        var shared = new HashSet<string>();
        for (int i = 0; i < now.Count; i++)
        {
            if (before[i] == now[i]) continue;
            if (before[i].FilePath != now[i].FilePath) return null;
            if (now.Count(tree => tree.GetCompilationUnitRoot().Members.Any()) == 1) return null;
            if (Of(before[i]).surface != Of(now[i]).surface) return null;
            isKept[i] = true;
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
            else if (!IsHidden(child.AsNode())) Describe(child.AsNode(), text);
        }
    }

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
