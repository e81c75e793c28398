using System.Reflection.Metadata.Ecma335;
using System.Text;
using System.Text.RegularExpressions;

/// <summary>Gives a variable's declared type as C# spells it; or none, if that depends on a type parameter.</summary>
sealed record Declared(string? Type, bool ByRef = false);

/// <summary>Reads from an assembly and its PDB what is in scope at one statement.</summary>
sealed class Frame
{
    const string HoistedScopes = "6DA9A61E-F8C7-4874-BE62-68BC5630DF71";
    const string TupleNames = "ED9FDF71-8879-4747-8ED3-FE5EDE3CE710";

    readonly Module module;
    readonly MethodDefinitionHandle method;
    readonly int offset;
    readonly HashSet<ISymbol> closures = new(SymbolEqualityComparer.Default);

    public Dictionary<string, Declared> Variables { get; } = [];
    public Dictionary<string, string> Constants { get; } = [];
    public List<string> Usings { get; } = [];

    /// <summary>
    /// The user's type that holds the statement, even if the compiler has moved it to one of its own.
    /// </summary>
    public INamedTypeSymbol? Type { get; }

    public static (MethodDefinitionHandle Method, int Offset)? Find(Module module, string? file, int line, int column)
    {
        var pdb = module.Pdb;
        var document = pdb.Documents.FirstOrDefault(it => pdb.GetString(pdb.GetDocument(it).Name) == file);
        foreach (var method in document.IsNil ? [] : pdb.MethodDebugInformation.ToArray())
            foreach (var point in pdb.GetMethodDebugInformation(method).GetSequencePoints())
                if (point.Document == document && point.StartLine == line && point.StartColumn == column)
                    return (method.ToDefinitionHandle(), point.Offset);
        return null;
    }

    /// <param name="running">These hold <paramref name="module"/>, and give the variables' types.</param>
    /// <param name="latest">These give the type's members, to which a reload may have added.</param>
    public Frame(Module module, (MethodDefinitionHandle, int) statement, References running, References latest)
    {
        (this.module, (method, offset)) = (module, statement);
        var name = module.NameOf(module.Metadata.GetMethodDefinition(method).GetDeclaringType());
        var (owner, written) = (running.Find(module.Name, name), name.Split("+<")[0]);
        Type = running.Find(module.Name, written);
        var scopes = module.Pdb.GetLocalScopes(method).Select(module.Pdb.GetLocalScope).ToList();
        ReadUsings(scopes.Select(it => it.ImportScope).FirstOrDefault());
        foreach (var scope in scopes.Where(it => it.StartOffset <= offset && offset < it.EndOffset).Reverse())
            ReadLocals(scope);
        var symbol = owner?.GetMembers()
            .OfType<IMethodSymbol>().FirstOrDefault(it => it.MetadataToken == MetadataTokens.GetToken(method));
        foreach (var parameter in symbol?.Parameters ?? [])
            Add(parameter.Name, parameter.Type, parameter.RefKind != RefKind.None);
        if (owner != null)
            Add("this", owner, owner.IsValueType);
        if (Type != null)
            Variables.TryAdd("this", new(Spell(Type)));
        Type = latest.Find(module.Name, written);
    }

    public static string? Spell(ITypeSymbol type) =>
        type.ToDisplayParts().Any(it => it.Kind == SymbolDisplayPartKind.TypeParameterName)
            ? null
            : type.ToDisplayString(SymbolDisplayFormat.FullyQualifiedFormat);

    /// <summary>Adds a variable; or for a closure or a state machine, the variables that it holds.</summary>
    void Add(string name, ITypeSymbol type, bool byRef = false)
    {
        if (!type.Name.StartsWith('<'))
            Variables.TryAdd(name, new(Spell(type), byRef));
        else if (closures.Add(type.OriginalDefinition))
            foreach (var field in type.GetMembers().OfType<IFieldSymbol>().Where(it => !it.IsStatic))
            {
                var hoisted = Regex.Match(field.Name, @"^<(\w+)>5__(\d+)$");
                if (!hoisted.Success || IsInScope(int.Parse(hoisted.Groups[2].Value)))
                    Add(hoisted.Success ? hoisted.Groups[1].Value : field.Name, field.Type);
            }
    }

    bool IsInScope(int hoisted)
    {
        if (module.Record(method, HoistedScopes) is not { } scopes || scopes.Length < hoisted * 8)
            return true;
        scopes.Offset = (hoisted - 1) * 8;
        var start = scopes.ReadInt32();
        return start <= offset && offset < start + scopes.ReadInt32();
    }

    void ReadLocals(LocalScope scope)
    {
        var pdb = module.Pdb;
        var signature = pdb.GetMethodDebugInformation(method).LocalSignature;
        var types = signature.IsNil ? []
            : module.Metadata.GetStandaloneSignature(signature).DecodeLocalSignature(new TypeSpeller(module), null);
        foreach (var handle in scope.GetLocalVariables())
        {
            var (name, type) =
                (pdb.GetString(pdb.GetLocalVariable(handle).Name), types[pdb.GetLocalVariable(handle).Index]);
            if (name.StartsWith("CS$"))
                foreach (var closure in Type?.GetTypeMembers()
                    .Where(it => Regex.IsMatch(type, $@"\.{Regex.Escape(it.Name)}\b")) ?? [])
                    Add(name, closure);
            else
            {
                var names = new Queue<string>(Module.ReadTexts(module.Record(handle, TupleNames)));
                Variables.TryAdd(
                    name, new(type.Contains('!') ? null : Named(type.TrimEnd('&'), names), type.EndsWith('&')));
            }
        }
        foreach (var constant in scope.GetLocalConstants().Select(pdb.GetLocalConstant))
        {
            var blob = pdb.GetBlobReader(constant.Signature);
            var kind = (ConstantTypeCode)blob.ReadByte();
            if (kind > ConstantTypeCode.String)
                continue;
            var value = blob.ReadConstant(kind)!;
            var type = blob.RemainingBytes > 1 || (blob.RemainingBytes > 0 && value is not string)
                ? new TypeSpeller(module).Spell(blob.ReadTypeHandle())
                : $"global::System.{kind}";
            Constants.TryAdd(
                pdb.GetString(constant.Name), $"(({type})({SymbolDisplay.FormatPrimitive(value, true, false)}))");
        }
    }

    /// <summary>Names the elements of the tuples in a type. The PDB lists those of an outer tuple first.</summary>
    static string Named(string type, Queue<string> names)
    {
        var syntax = SyntaxFactory.ParseTypeName(type);
        var elements = syntax.DescendantNodesAndSelf().OfType<TupleTypeSyntax>().SelectMany(it => it.Elements).ToList();
        if (elements.Count == names.Count)
            foreach (var (element, name) in elements.Zip(names)
                .Where(it => it.Second != "").OrderByDescending(it => it.First.Span.End))
                type = type.Insert(element.Span.End, $" @{name}");
        return type;
    }

    void ReadUsings(ImportScopeHandle scope)
    {
        var (pdb, speller) = (module.Pdb, new TypeSpeller(module));
        string Text(BlobHandle blob) => Encoding.UTF8.GetString(pdb.GetBlobBytes(blob));
        for (; !scope.IsNil; scope = pdb.GetImportScope(scope).Parent)
            foreach (var import in pdb.GetImportScope(scope).GetImports())
            {
                var directive = import.Kind switch
                {
                    ImportDefinitionKind.ImportNamespace => Text(import.TargetNamespace),
                    ImportDefinitionKind.ImportType => $"static {speller.Spell(import.TargetType)}",
                    ImportDefinitionKind.AliasNamespace => $"{Text(import.Alias)} = {Text(import.TargetNamespace)}",
                    ImportDefinitionKind.AliasType => $"{Text(import.Alias)} = {speller.Spell(import.TargetType)}",
                    _ => null,
                };
                if (directive != null)
                    Usings.Add(directive);
            }
    }
}

/// <summary>
/// Spells a type of a signature as C# does. A type parameter is "!", and a reference ends in "&amp;".
/// </summary>
sealed class TypeSpeller(Module module) : ISignatureTypeProvider<string, object?>
{
    public string Spell(EntityHandle type) => type.Kind == HandleKind.TypeSpecification
        ? module.Metadata.GetTypeSpecification((TypeSpecificationHandle)type).DecodeSignature(this, null)
        : "global::" + References.Speakable(module.NameOf(type)).Replace('+', '.');

    public string GetGenericInstantiation(string type, ImmutableArray<string> arguments)
    {
        if (type.StartsWith("global::System.ValueTuple`") && arguments.Length is > 1 and < 8)
            return $"({string.Join(", ", arguments)})";
        var used = 0;
        return Regex.Replace(type, @"`(\d+)", it =>
            $"<{string.Join(", ", arguments[used..(used += int.Parse(it.Groups[1].Value))])}>");
    }

    // In C#, the brackets of the outer array come first.
    static string ArrayOf(string element, int rank) =>
        element.Insert(Regex.Match(element, @"(\[,*\])*$").Index, $"[{new string(',', rank - 1)}]");

    public string GetArrayType(string element, ArrayShape shape) => ArrayOf(element, shape.Rank);
    public string GetSZArrayType(string element) => ArrayOf(element, 1);
    public string GetByReferenceType(string element) => element + "&";
    public string GetPointerType(string element) => element + "*";
    public string GetPinnedType(string element) => element;
    public string GetModifiedType(string modifier, string type, bool isRequired) => type;
    public string GetFunctionPointerType(MethodSignature<string> signature) => "void*";
    public string GetGenericMethodParameter(object? context, int index) => "!";
    public string GetGenericTypeParameter(object? context, int index) => "!";
    public string GetPrimitiveType(PrimitiveTypeCode code) => $"global::System.{code}";
    public string GetTypeFromDefinition(MetadataReader reader, TypeDefinitionHandle handle, byte kind) => Spell(handle);
    public string GetTypeFromReference(MetadataReader reader, TypeReferenceHandle handle, byte kind) => Spell(handle);
    public string GetTypeFromSpecification(
        MetadataReader reader, object? context, TypeSpecificationHandle handle, byte kind) => Spell(handle);
}
