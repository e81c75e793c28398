using System.Text.RegularExpressions;

/// <summary>Rewrites an expression so that it means outside a frame's method what it would mean inside.</summary>
/// <param name="variables">The frame's variables that the debugger can read, with their types at run time.</param>
sealed class Names(Frame? frame, IReadOnlyDictionary<string, string> variables) : CSharpSyntaxRewriter
{
    /// <summary>The variables that the expression reads.</summary>
    public List<string> Used { get; } = [];

    /// <summary>Gives a variable's name in the rewritten expression, where the expression's own cannot clash.</summary>
    public static string Of(string variable) => "__" + variable.TrimStart('$');

    /// <summary>Takes dea's names out of a message of the compiler's.</summary>
    public static string Plain(string message) => Regex.Replace(
        Regex.Replace(message, @"__f__AnonymousType\d+", "anonymous type"), @"\b_\w+_g__(\w+?)_\d+(_\d+)?\b|\b__(?=\w)",
            "$1");

    public override SyntaxNode VisitThisExpression(ThisExpressionSyntax node) =>
        variables.ContainsKey("this") ? Replace(node, Use("this")) : node;

    public override SyntaxNode? VisitIdentifierName(IdentifierNameSyntax node) => Resolve(node, node);

    public override SyntaxNode? VisitGenericName(GenericNameSyntax node) =>
        Resolve(node, (SimpleNameSyntax)base.VisitGenericName(node)!);

    // `new { a }` and `(a, b)` name their members for the variables, which are about to be renamed.
    public override SyntaxNode? VisitAnonymousObjectMemberDeclarator(AnonymousObjectMemberDeclaratorSyntax node)
    {
        var visited = (AnonymousObjectMemberDeclaratorSyntax)base.VisitAnonymousObjectMemberDeclarator(node)!;
        return node is { NameEquals: null, Expression: IdentifierNameSyntax name }
            ? visited.WithNameEquals(SyntaxFactory.NameEquals(name))
            : visited;
    }

    public override SyntaxNode? VisitInvocationExpression(InvocationExpressionSyntax node) =>
        node is { Expression: IdentifierNameSyntax { Identifier.Text: "nameof" }, ArgumentList.Arguments: [var named] }
            ? Replace(node, $"\"{named.GetLastToken().ValueText}\"")
            : base.VisitInvocationExpression(node);

    SyntaxNode Resolve(SimpleNameSyntax node, SimpleNameSyntax visited)
    {
        var name = node.Identifier.ValueText;
        if (!StandsAlone(node) || IsBound(node, name))
            return visited;
        var isType = SyntaxFacts.IsInTypeOnlyContext(node) || node.Parent is QualifiedNameSyntax;
        if (!isType && node is IdentifierNameSyntax)
        {
            if (name == Of("$exception") && variables.ContainsKey("$exception"))
                return Replace(node, Use("$exception"));
            if (name != "this" && variables.ContainsKey(name))
                return Replace(node, Use(name));
            if (frame?.Constants.GetValueOrDefault(name) is string constant)
                return Replace(node, constant);
        }
        for (var outer = frame?.Type; outer != null; outer = outer.ContainingType)
            for (var type = outer; type != null; type = type.BaseType)
            {
                var members = type.GetMembers().Where(it => Means(it, name) && (!isType || it is ITypeSymbol)).ToList();
                if (members.Count == 0)
                    continue;
                if (NamesItsType(node, members[0]))
                    return visited;
                var hasThis = variables.ContainsKey("this")
                    && outer.Equals(frame!.Type, SymbolEqualityComparer.Default);
                var holder = hasThis && members.Any(it => !it.IsStatic && it is not ITypeSymbol)
                    ? Use("this")
                    : Frame.Spell(type) ?? variables.GetValueOrDefault("this");
                var member = $"{holder}.{visited.WithIdentifier(SyntaxFactory.Identifier("@" + members[0].Name))}";
                return holder == null
                    ? visited
                    : isType ? SyntaxFactory.ParseName(member).WithTriviaFrom(node) : Replace(node, member);
            }
        return visited;
    }

    string Use(string variable)
    {
        if (!Used.Contains(variable))
            Used.Add(variable);
        return Of(variable);
    }

    // In a hole of an interpolated string, the colons of `global::` would begin a format.
    static ExpressionSyntax Replace(SyntaxNode node, string code) => SyntaxFactory
        .ParseExpression(node.Ancestors().Any(it => it is InterpolationSyntax) ? code.Replace("global::", "") : code)
        .WithTriviaFrom(node);

    /// <summary>Also matches a kept parameter of a primary constructor, and a local function.</summary>
    static bool Means(ISymbol member, string name) =>
        member.Name == name || member.Name == $"_{name}_P"
            || Regex.IsMatch(member.Name, $@"^_\w+_g__{name}_\d+(_\d+)?$");

    /// <summary>Says whether this is the `Status` of `Status.Open`, where a member has the name of its type.</summary>
    static bool NamesItsType(SimpleNameSyntax node, ISymbol member) =>
        ((member as IPropertySymbol)?.Type ?? (member as IFieldSymbol)?.Type) is { } type
        && type.Name == member.Name
        && node.Parent is MemberAccessExpressionSyntax access
        && type.GetMembers(access.Name.Identifier.ValueText).Any(it => it.IsStatic);

    static bool StandsAlone(SimpleNameSyntax node) => node.Parent switch
    {
        MemberAccessExpressionSyntax access => access.Name != node,
        QualifiedNameSyntax qualified => qualified.Right != node,
        AssignmentExpressionSyntax { Parent: InitializerExpressionSyntax } assignment => assignment.Left != node,
        MemberBindingExpressionSyntax or NameColonSyntax or NameEqualsSyntax or AliasQualifiedNameSyntax => false,
        _ => node.Ancestors().All(it => it is not ExpressionColonSyntax),
    };

    /// <summary>
    /// Says whether the expression declares a name itself: in a lambda, a query, a pattern or a block.
    /// </summary>
    static bool IsBound(SyntaxNode node, string name) => node.Ancestors().Any(scope => scope switch
    {
        SimpleLambdaExpressionSyntax lambda => lambda.Parameter.Identifier.ValueText == name,
        ParenthesizedLambdaExpressionSyntax lambda =>
            lambda.ParameterList.Parameters.Any(it => it.Identifier.ValueText == name),
        QueryExpressionSyntax query => query.DescendantNodes().Any(it =>
            it is QueryClauseSyntax or QueryContinuationSyntax or JoinIntoClauseSyntax && Declares(it, name)),
        _ => scope.Parent == null && scope.DescendantNodes().Any(it =>
            it is SingleVariableDesignationSyntax or VariableDeclaratorSyntax or ForEachStatementSyntax
                && Declares(it, name)),
    });

    static bool Declares(SyntaxNode node, string name) =>
        node.ChildTokens().Any(it => it.IsKind(SyntaxKind.IdentifierToken) && it.ValueText == name);
}
