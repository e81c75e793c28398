using System.Globalization;
using System.Text.RegularExpressions;

/// <param name="Variables">The frame's variables, each with its type at run time.</param>
/// <param name="Own">The loaded assemblies that may have symbols.</param>
/// <param name="Folders">Where the other assemblies are, loaded or not.</param>
/// <param name="Replaced">The earlier version of an assembly, if the frame still runs that.</param>
/// <param name="Support">The path of <c>Evaluation.cs</c>.</param>
/// <param name="Output">The assembly to write. Its name is also the namespace of its <c>Evaluation</c>.</param>
sealed record ExpressionRequest(
    string Expression, string? File, int Line, int Column, Dictionary<string, string> Variables,
    string[] Own, string[] Folders, string? Replaced, string Support, string Output);

/// <summary>Names a variable that the debugger has to pass in, and says how it is held.</summary>
sealed record Input(string Name, bool ByRef, bool Span);

sealed record Compiled(Input[] Inputs, bool OnlyReads);

/// <summary>Compiles an expression, as a statement of a stopped method would mean it, into an assembly.</summary>
static class Expressions
{
    const string Inspect = "state_inspect lists this frame's names";
    const string IgnoreAccess = "System.Runtime.CompilerServices.IgnoresAccessChecksTo";
    static readonly CSharpParseOptions Language = new(LanguageVersion.Preview);

    public static Compiled Compile(ExpressionRequest request)
    {
        var written = Parse(request.Expression);
        var running = request.Replaced == null ? request.Own : [request.Replaced, .. request.Own];
        var (home, statement) = running.Select(Module.Read).OfType<Module>()
            .Select(it => (it, Frame.Find(it, request.File, request.Line, request.Column)))
            .FirstOrDefault(it => it.Item2 != null);
        var references = References.Of(request.Own, request.Folders, home?.Name);
        var frame = statement is { } found
            ? new Frame(home, found, References.Of(running, request.Folders, home.Name), references)
            : null;

        var names = new Names(frame, request.Variables);
        var expression = names.Visit(written).ToFullString();
        var inputs = names.Used.Select(name => Declare(name, frame, request)).ToList();
        var space = Path.GetFileNameWithoutExtension(request.Output);
        var support =
            CSharpSyntaxTree.ParseText(File.ReadAllText(request.Support).Replace("DeaExpression", space), Language);

        CSharpCompilation With(string body) => references.Compilation.AddSyntaxTrees(
            support, CSharpSyntaxTree.ParseText(Source(space, frame, references, inputs, body), Language));

        var compilation = With($"return global::{space}.Evaluation.Keep(\n{expression}\n);");
        var model = compilation.GetSemanticModel(compilation.SyntaxTrees[1]);
        var value = model.SyntaxTree.GetRoot().DescendantNodes().OfType<ReturnStatementSyntax>().First()
            .DescendantNodes().OfType<ArgumentSyntax>().First().Expression;
        RefuseAssignments(model, value, names);
        if (model.GetTypeInfo(value).Type?.SpecialType == SpecialType.System_Void)
            compilation = With($"{expression}\n; return \"void\";");

        using var output = new MemoryStream();
        // Renaming the compilation itself would have it read all of its references again.
        var emitted = compilation.Emit(output, options: new(outputNameOverride: Path.GetFileName(request.Output)));
        if (!emitted.Success)
            throw Explain(emitted.Diagnostics);
        var image = output.ToArray();
        references.Restore(image);
        File.WriteAllBytes(request.Output, image);
        return new([.. inputs.Select(it => it.Input)], Effects.OnlyReads(model.GetOperation(value)));
    }

    static ExpressionSyntax Parse(string text)
    {
        var tokens = SyntaxFactory.ParseTokens(text, options: Language).Reverse();
        foreach (var dollar in tokens.Where(it => it.Text == "$" && text.AsSpan(it.SpanStart).StartsWith("$exception"))
            .ToList())
            text = text.Remove(dollar.SpanStart, 1).Insert(dollar.SpanStart, "__");
        var parsed = SyntaxFactory.ParseExpression(text.TrimEnd().TrimEnd(';'), options: Language);
        if (parsed.GetDiagnostics().FirstOrDefault(it => it.Severity == DiagnosticSeverity.Error) is { } error)
            throw new Refusal("eval_failed", Describe(error), "Give one C# expression, not a statement");
        if (parsed.DescendantNodesAndSelf(it => it is not LambdaExpressionSyntax)
            .Any(it => it is AwaitExpressionSyntax))
            throw new Refusal(
                "eval_failed", "await needs the program to run", "Read .Result of a task that has finished");
        if (parsed.DescendantNodes().Any(it => it is BaseExpressionSyntax))
            throw new Refusal("eval_failed", "base is out of reach", "Cast this to the base type");
        return parsed;
    }

    static (Input Input, string Type) Declare(string name, Frame? frame, ExpressionRequest request)
    {
        var declared = frame?.Variables.GetValueOrDefault(name);
        var type = declared?.Type ?? request.Variables[name].Replace("<>f__", "__f__");
        if (type.EndsWith('*'))
            throw new Refusal("eval_failed", $"{name} is a pointer, which is out of reach", $"Evaluate {name} alone");
        var span = Regex.Match(type, @"^(?:global::)?System\.(?:ReadOnly)?Span<(.*)>$");
        return (new(name, declared?.ByRef ?? false, span.Success), span.Success ? span.Groups[1].Value + "[]" : type);
    }

    static string Source(
        string space, Frame? frame, References references, List<(Input Input, string Type)> inputs, string body)
    {
        string[] usings = [.. frame?.Usings ?? [], "System", "System.Linq", "System.Collections.Generic"];
        var home = frame?.Type?.ContainingNamespace is { IsGlobalNamespace: false } own
            ? $"{own}.Expression__"
            : "Expression__";
        var known = usings.Distinct()
            .Where(it => it.Contains(' ') || Exists(references.Compilation.GlobalNamespace, it));
        var spans = inputs.Where(it => it.Input.Span).Select(it => it.Type).Distinct();
        var ignoring = references.Own.Select(it => $"[assembly: {IgnoreAccess}(\"{it.Name}\")]");
        var locals = inputs.Select((it, at) =>
            $"var {Names.Of(it.Input.Name)} = values__[{at}] is null ? default : ({it.Type})values__[{at}];");
        return $$"""
            {{string.Concat(known.Select(it => $"using {it};"))}}
            {{string.Concat(ignoring)}}
            namespace {{home}} { static class Body { public static string Compute(object[] values__) {
                {{string.Concat(locals)}}
                {{body}}
            } } }
            namespace {{space}} { partial class Evaluation {
                static string Compute(object[] values) => global::{{home}}.Body.Compute(values);
                {{string.Concat(spans.Select(type => $"public Evaluation Put({type} items) => Put((object)items);"))}}
            } }
            """;
    }

    /// <summary>A file may import a namespace of an assembly that is not deployed with the program.</summary>
    static bool Exists(INamespaceSymbol root, string name) => name.Split('.')
        .Aggregate((INamespaceSymbol?)root, (outer, part) =>
            outer?.GetNamespaceMembers().FirstOrDefault(it => it.Name == part)) != null;

    /// <summary>The expression gets copies of the variables, so what it wrote to one would be lost.</summary>
    static void RefuseAssignments(SemanticModel model, ExpressionSyntax value, Names names)
    {
        var flow = model.AnalyzeDataFlow(value);
        if (names.Used.FirstOrDefault(name =>
            flow?.Succeeded == true && flow.WrittenInside.Any(it => it.Name == Names.Of(name))) is string written)
            throw new Refusal("eval_failed", $"This expression would only change a copy of {written}",
                $"Evaluate {written}, with assign");
    }

    static Refusal Explain(IEnumerable<Diagnostic> diagnostics)
    {
        var error = diagnostics.First(it => it.Severity == DiagnosticSeverity.Error);
        var hint = error.Id switch
        {
            "CS0103" => $"{Inspect}. A lambda has only the variables that it captures",
            "CS0411" when error.GetMessage().Contains(".Keep") => "Give it a type, by a cast",
            "CS1061" => "Variables have their declared types here: cast to the type that has it",
            "CS0122" => "Evaluate the path to that member alone, with no cast, lambda or call",
            "CS7036" when error.GetMessage().Contains("g__") =>
                "A local function that captures variables is out of reach: write out its body",
            "CS0306" or "CS9244" => "Evaluate one of its members",
            _ => Inspect,
        };
        var isResult = error.GetMessage().Contains(".Keep");
        return new("eval_failed", isResult ? "The expression has no value that can be kept" : Describe(error), hint);
    }

    static string Describe(Diagnostic error)
    {
        var message = Names.Plain(error.GetMessage(CultureInfo.InvariantCulture));
        return error.Id + " " + Regex.Replace(message, @" and no accessible extension.*| \(are you missing.*", "");
    }
}
