using System.Reflection.PortableExecutable;

/// <summary>Holds one of the program's assemblies with its portable PDB, as they were when first read.</summary>
sealed class Module(string path, ImmutableArray<byte> image, PEReader file, MetadataReaderProvider symbols)
{
    static readonly Dictionary<string, Module?> Known = [];

    public string Path => path;
    public ImmutableArray<byte> Image => image;
    public int MetadataStart => file.PEHeaders.MetadataStartOffset;
    public MetadataReader Metadata { get; } = file.GetMetadataReader();
    public MetadataReader Pdb { get; } = symbols.GetMetadataReader();
    public string Name => Metadata.GetString(Metadata.GetAssemblyDefinition().Name);

    /// <summary>Reads an assembly, unless it has no symbols.</summary>
    public static Module? Read(string path)
    {
        if (!Known.TryGetValue(path, out var module))
        {
            var image = File.ReadAllBytes(path).ToImmutableArray();
            var file = new PEReader(image);
            static Stream? Open(string pdb) => File.Exists(pdb) ? new MemoryStream(File.ReadAllBytes(pdb)) : null;
            var found = file.TryOpenAssociatedPortablePdb(path, Open, out var symbols, out _);
            Known[path] = module = found ? new Module(path, image, file, symbols!) : null;
        }
        return module;
    }

    /// <summary>Finds a record of the PDB by its kind, as the specification of portable PDBs numbers them.</summary>
    public BlobReader? Record(EntityHandle owner, string kind) => Pdb.GetCustomDebugInformation(owner)
        .Select(Pdb.GetCustomDebugInformation)
        .Where(it => Pdb.GetGuid(it.Kind) == new Guid(kind))
        .Select(it => (BlobReader?)Pdb.GetBlobReader(it.Value))
        .FirstOrDefault();

    /// <summary>Reads a string that ends in a zero byte.</summary>
    public static string ReadText(ref BlobReader blob)
    {
        var text = blob.ReadUTF8(blob.IndexOf(0));
        blob.ReadByte();
        return text;
    }

    public static List<string> ReadTexts(BlobReader? record)
    {
        List<string> texts = [];
        for (var blob = record ?? default; blob.RemainingBytes > 0;)
            texts.Add(ReadText(ref blob));
        return texts;
    }

    /// <summary>Gives a type's name as <c>Shop.Cart`1+Line</c>.</summary>
    public string NameOf(EntityHandle type)
    {
        if (type.Kind == HandleKind.TypeDefinition)
        {
            var own = Metadata.GetTypeDefinition((TypeDefinitionHandle)type);
            return Join(own.IsNested ? own.GetDeclaringType() : null, own.Namespace, own.Name);
        }
        var foreign = Metadata.GetTypeReference((TypeReferenceHandle)type);
        var scope = foreign.ResolutionScope;
        return Join(scope.Kind == HandleKind.TypeReference ? scope : null, foreign.Namespace, foreign.Name);
    }

    string Join(EntityHandle? outer, StringHandle space, StringHandle name) => outer is { } type
        ? $"{NameOf(type)}+{Metadata.GetString(name)}"
        : $"{Metadata.GetString(space)}.{Metadata.GetString(name)}".TrimStart('.');
}
