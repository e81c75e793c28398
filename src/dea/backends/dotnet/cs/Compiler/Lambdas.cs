using System.Reflection.Metadata.Ecma335;

/// <summary>Gives a lambda's name in the running program, as <c>TYPE.METHOD</c>, and where its code begins.</summary>
sealed record Lambda(string Name, string File, int Line, int Column);

/// <summary>
/// Follows an assembly's lambdas through its updates. A new build of the same text would number them anew.
/// </summary>
/// <param name="Readers">The metadata of the assembly, and then that of each update.</param>
/// <param name="Types">The types' own names, by token.</param>
/// <param name="Known">By token.</param>
sealed record Lambdas(ImmutableList<MetadataReader> Readers, ImmutableDictionary<int, string> Types,
    ImmutableDictionary<int, Lambda> Known)
{
    static readonly List<MetadataReaderProvider> InUse = [];

    public static Lambdas Of(Module module)
    {
        var metadata = module.Metadata;
        var types = metadata.TypeDefinitions.ToImmutableDictionary(
            it => MetadataTokens.GetToken(it), it => metadata.GetString(metadata.GetTypeDefinition(it).Name));
        var known = ImmutableDictionary.CreateBuilder<int, Lambda>();
        foreach (var handle in metadata.MethodDefinitions)
        {
            var method = metadata.GetMethodDefinition(handle);
            var name = $"{types[MetadataTokens.GetToken(method.GetDeclaringType())]}.{metadata.GetString(method.Name)}";
            if (Located(name, module.Pdb, handle.ToDebugInformationHandle()) is { } lambda)
                known[MetadataTokens.GetToken(handle)] = lambda;
        }
        return new([metadata], types, known.ToImmutable());
    }

    /// <summary>
    /// Reads an update. Its tables have only the rows that changed, and its map gives each one's token.
    /// </summary>
    public Lambdas After(Update update)
    {
        InUse.Add(MetadataReaderProvider.FromMetadataImage([.. update.Metadata]));
        var delta = InUse[^1].GetMetadataReader();
        var readers = Readers.Add(delta);
        var all = new MetadataAggregator(readers[0], readers.RemoveAt(0));
        string Text(StringHandle name)
        {
            var handle = (StringHandle)all.GetGenerationHandle(name, out var generation);
            return readers[generation].GetString(handle);
        }
        List<int> Tokens(MetadataReader reader, HandleKind kind) => reader.GetEditAndContinueMapEntries()
            .Where(it => it.Kind == kind).Select(it => MetadataTokens.GetToken(it)).ToList();

        var types = Types.SetItems(Tokens(delta, HandleKind.TypeDefinition).Select((token, row) =>
            KeyValuePair.Create(
                token, Text(delta.GetTypeDefinition(MetadataTokens.TypeDefinitionHandle(row + 1)).Name))));
        var known = Known.ToImmutableDictionary(it => it.Key, it => Moved(it.Value, update)).ToBuilder();
        var log = delta.GetEditAndContinueLogEntries().ToList();
        var owners = log.Zip(log.Skip(1)).Where(it => it.First.Operation == EditAndContinueOperation.AddMethod)
            .ToDictionary(
                it => MetadataTokens.GetToken(it.Second.Handle), it => types[MetadataTokens.GetToken(it.First.Handle)]);
        using var symbols = MetadataReaderProvider.FromPortablePdbImage([.. update.Pdb]);
        var pdb = symbols.GetMetadataReader();
        var located = Tokens(pdb, HandleKind.MethodDebugInformation).Select(it => it & 0xFFFFFF).ToList();
        foreach (var (token, row) in Tokens(delta, HandleKind.MethodDefinition).Select((token, row) => (token, row)))
        {
            var own = Text(delta.GetMethodDefinition(MetadataTokens.MethodDefinitionHandle(row + 1)).Name);
            var name = known.GetValueOrDefault(token)?.Name ?? $"{owners.GetValueOrDefault(token)}.{own}";
            var at = located.IndexOf(token & 0xFFFFFF);
            known.Remove(token);
            if (at >= 0 && Located(name, pdb, MetadataTokens.MethodDebugInformationHandle(at + 1)) is { } lambda)
                known[token] = lambda;
        }
        return new(readers, types, known.ToImmutable());
    }

    static Lambda? Located(string name, MetadataReader pdb, MethodDebugInformationHandle method) =>
        !name.Contains(">b__")
            ? null
            : pdb.GetMethodDebugInformation(method).GetSequencePoints().Where(it => !it.IsHidden)
            .Select(it =>
                new Lambda(name, pdb.GetString(pdb.GetDocument(it.Document).Name), it.StartLine, it.StartColumn))
            .FirstOrDefault();

    /// <summary>Each move holds from its line, counted from 0, up to the next.</summary>
    static Lambda Moved(Lambda lambda, Update update)
    {
        var move = update.MovedLines.GetValueOrDefault(lambda.File, []).LastOrDefault(it => it.Old < lambda.Line);
        return lambda with { Line = lambda.Line + move.New - move.Old };
    }
}
