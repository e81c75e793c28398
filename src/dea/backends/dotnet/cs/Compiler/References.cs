using System.Reflection.Metadata.Ecma335;
using System.Text;
using System.Text.RegularExpressions;

/// <summary>Gives the compiler a program's assemblies, with all that is in the user's own made public.</summary>
/// <remarks>Only the compiler sees these copies. What it makes runs against the real ones.</remarks>
sealed class References
{
    /// <summary>Matches the names of anonymous types, of kept constructor parameters and of local functions.</summary>
    static readonly Regex Unspeakable = new(@"^<>f__AnonymousType|^<\w+>P$|^<.*>g__");
    static readonly Dictionary<string, MetadataReference?> Libraries = [];
    static readonly Dictionary<string, References> Known = [];

    readonly Dictionary<string, string> renamed = [];

    public List<Module> Own { get; }
    public CSharpCompilation Compilation { get; }

    /// <param name="home">
    /// The assembly of the frame. Where two have an internal type of one name, its own counts.
    /// </param>
    public static References Of(string[] own, string[] folders, string? home)
    {
        var key = string.Join('\n', [home, .. own, .. folders]);
        return Known.GetValueOrDefault(key) ?? (Known[key] = new(own, folders, home));
    }

    References(string[] own, string[] folders, string? homeName)
    {
        Own = own.Select(Module.Read).OfType<Module>().DistinctBy(it => it.Name).ToList();
        var home = Own.Find(it => it.Name == homeName);
        var taken = home?.Metadata.TypeDefinitions.Select(it => home.NameOf(it)).ToHashSet() ?? [];
        var opened = Own.Select(it => MetadataReference.CreateFromImage(Open(it, it == home ? [] : taken)));
        var others = folders
            .SelectMany(folder => Directory.GetFiles(folder, "*.dll"))
            .DistinctBy(Path.GetFileName)
            .Where(path => !Own.Any(it => it.Name == Path.GetFileNameWithoutExtension(path)))
            .Select(Library)
            .OfType<MetadataReference>();
        var options = new CSharpCompilationOptions(
            OutputKind.DynamicallyLinkedLibrary, allowUnsafe: true, concurrentBuild: false, warningLevel: 0);
        Compilation = CSharpCompilation.Create("Expression", null, [.. opened, .. others], options);
    }

    /// <summary>Finds a type by its name in metadata.</summary>
    public INamedTypeSymbol? Find(string assembly, string type) =>
        Compilation.SourceModule.ReferencedAssemblySymbols.First(it => it.Name == assembly).GetTypeByMetadataName(type);

    /// <summary>Spells a name that the compiler made as an identifier of the same length.</summary>
    public static string Speakable(string name) =>
        Unspeakable.IsMatch(name) ? Regex.Replace(name, "[<>|$.]", "_") : name;

    /// <summary>Puts the real names back into a compiled assembly.</summary>
    public void Restore(Span<byte> image)
    {
        foreach (var (speakable, real) in renamed)
            if (image.IndexOf(Encoding.UTF8.GetBytes(speakable + "\0")) is >= 0 and var at)
                Encoding.UTF8.GetBytes(real, image[at..]);
    }

    static MetadataReference? Library(string path)
    {
        if (Libraries.TryGetValue(path, out var known))
            return known;
        try
        {
            var metadata = AssemblyMetadata.CreateFromFile(path);
            var isAssembly = metadata.GetModules()[0].GetMetadataReader().IsAssembly;
            return Libraries[path] = isAssembly ? metadata.GetReference(filePath: path) : null;
        }
        catch (Exception error) when (error is BadImageFormatException or IOException) // it is native
        {
            return Libraries[path] = null;
        }
    }

    /// <summary>Copies an assembly and changes its flags and names in place. See ECMA-335, II.22 and II.23.1.</summary>
    byte[] Open(Module module, HashSet<string> taken)
    {
        const int Public = 1, NestedPublic = 2, PublicMember = 6;
        var (image, metadata) = (module.Image.ToArray(), module.Metadata);

        void Change(EntityHandle row, TableIndex table, int column, int access, StringHandle name)
        {
            var at = module.MetadataStart + metadata.GetTableMetadataOffset(table) + column
                + (MetadataTokens.GetRowNumber(row) - 1) * metadata.GetTableRowSize(table);
            image[at] = (byte)(image[at] & ~7 | access);
            if (metadata.GetString(name) is var real && Speakable(real) is var speakable && speakable != real)
            {
                at = module.MetadataStart + metadata.GetHeapMetadataOffset(HeapIndex.String);
                Encoding.UTF8.GetBytes(speakable, image.AsSpan(at + MetadataTokens.GetHeapOffset(name)));
                renamed[speakable] = real;
            }
        }

        foreach (var handle in metadata.TypeDefinitions.Skip(1)) // the first stands for the module
        {
            var type = metadata.GetTypeDefinition(handle);
            var name = module.NameOf(handle);
            if (taken.Contains(name) || name.StartsWith("System.")) // a stand-in for a newer framework's type
                continue;
            Change(handle, TableIndex.TypeDef, 0, type.IsNested ? NestedPublic : Public, type.Name);
            var events = type.GetEvents().Select(it => metadata.GetEventDefinition(it).Name).ToList();
            foreach (var field in type.GetFields().Where(it => !events.Contains(metadata.GetFieldDefinition(it).Name)))
                Change(field, TableIndex.Field, 0, PublicMember, metadata.GetFieldDefinition(field).Name);
            foreach (var method in type.GetMethods())
                Change(method, TableIndex.MethodDef, 6, PublicMember, metadata.GetMethodDefinition(method).Name);
        }
        return image;
    }
}
