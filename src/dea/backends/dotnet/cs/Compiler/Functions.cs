/// <summary>Names a function as dea shows it in a stack, with its first line.</summary>
sealed record Function(string File, int Line, string Name);

/// <summary>Finds the functions whose own code differs between two versions of a file.</summary>
static class Functions
{
    public static IEnumerable<Function> Edited(SyntaxNode? before, SyntaxNode after)
    {
        var old = (before == null ? [] : All(before)).Select(it => (NameOf(it), Code(it))).ToList();
        return All(after).Where(it => !old.Remove((NameOf(it), Code(it))))
            .Select(it => new Function(after.SyntaxTree.FilePath, FirstLine(it), NameOf(it)))
            .ToList();
    }

    static IEnumerable<SyntaxNode> All(SyntaxNode root) => root.DescendantNodesAndSelf().Where(IsFunction);

    static bool IsFunction(SyntaxNode node) => node switch
    {
        CompilationUnitSyntax file => file.Members.Any(it => it is GlobalStatementSyntax),
        AccessorDeclarationSyntax accessor => accessor.Body != null || accessor.ExpressionBody != null,
        _ => node is BaseMethodDeclarationSyntax or LocalFunctionStatementSyntax or AnonymousFunctionExpressionSyntax
            or PropertyDeclarationSyntax { ExpressionBody: not null }
                or IndexerDeclarationSyntax { ExpressionBody: not null },
    };

    static int FirstLine(SyntaxNode function) => ((function as CompilationUnitSyntax)?.Members[0] ?? function)
        .GetLocation().GetLineSpan().StartLinePosition.Line + 1;

    /// <summary>Joins a function's tokens, without those of the functions and types in it.</summary>
    static string Code(SyntaxNode function) => string.Join(' ', function.DescendantTokens(it =>
        it == function || !(IsFunction(it) || it is BaseTypeDeclarationSyntax or BaseNamespaceDeclarationSyntax
            or UsingDirectiveSyntax)));

    static string NameOf(SyntaxNode function) =>
        $"{function.FirstAncestorOrSelf<TypeDeclarationSyntax>()?.Identifier.ValueText ?? "Program"}.{Own(function)}";

    static string Own(SyntaxNode? node) => node switch
    {
        null or CompilationUnitSyntax => "Main",
        MethodDeclarationSyntax method => method.Identifier.ValueText,
        LocalFunctionStatementSyntax local => local.Identifier.ValueText,
        AnonymousFunctionExpressionSyntax => Own(node.Ancestors().FirstOrDefault(it =>
            it is AccessorDeclarationSyntax or (MemberDeclarationSyntax and not GlobalStatementSyntax))) + ".lambda",
        AccessorDeclarationSyntax accessor => $"{accessor.Keyword}_{Member(accessor.Parent!.Parent!)}",
        BasePropertyDeclarationSyntax property => $"get_{Member(property)}",
        OperatorDeclarationSyntax operation => $"operator {operation.OperatorToken}",
        ConversionOperatorDeclarationSyntax conversion => $"operator {conversion.Type}",
        DestructorDeclarationSyntax => "Finalize",
        _ => "ctor",
    };

    static string Member(SyntaxNode node) =>
        (node as PropertyDeclarationSyntax)?.Identifier.ValueText
            ?? (node as EventDeclarationSyntax)?.Identifier.ValueText ?? "Item";
}
