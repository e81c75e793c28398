using System.IO.Compression;
using System.Text;
using Microsoft.CodeAnalysis.Text;

/// <param name="Assembly">A copy of one of the program's assemblies, as it was loaded.</param>
/// <param name="Folder">Where the assemblies are that it was deployed with.</param>
/// <param name="Sources">For each of its source files that was found as it was compiled, a copy.</param>
sealed record Build(string Assembly, string Folder, Dictionary<string, string> Sources);

/// <summary>
/// Sets up an assembly's compilation again from its PDB, which lists the sources, options and references.
/// </summary>
/// <remarks>So it does not matter what built it. What source generators wrote is taken as it was.</remarks>
static class Projects
{
    const string Options = "B5FEEC05-8CD0-4A83-96DA-466284BB4BD8";
    const string ReferenceList = "7E4D4708-096E-4C5C-AEDA-CB10BA6A740D";
    const string EmbeddedSource = "0E8A571B-6926-466E-B4AD-8AB04611F5FE";

    /// <param name="packs">The folders of the frameworks' reference assemblies.</param>
    /// <returns>Nothing, if a source is missing or the language is not C#.</returns>
    public static ProjectInfo? Read(Build build, string[] packs)
    {
        var module = Module.Read(build.Assembly)!;
        var options = Module.ReadTexts(module.Record(EntityHandle.ModuleDefinition, Options))
            .Chunk(2).ToDictionary(it => it[0], it => it[1]);
        if (options.GetValueOrDefault("language") != "C#")
            return null;
        var id = ProjectId.CreateNewId(module.Name);
        List<DocumentInfo> documents = [];
        var sources = int.Parse(options["source-file-count"]); // `#line` names the other documents
        foreach (var handle in module.Pdb.Documents.Take(sources))
        {
            var document = module.Pdb.GetDocument(handle);
            var path = module.Pdb.GetString(document.Name);
            var data = build.Sources.TryGetValue(path, out var copy)
                ? File.ReadAllBytes(copy)
                : Unpack(module.Record(handle, EmbeddedSource));
            if (data == null)
                return null;
            var isSha1 = module.Pdb.GetBlobReader(document.Hash).Length == 20;
            documents.Add(
                Document(id, path, Text(data, isSha1 ? SourceHashAlgorithm.Sha1 : SourceHashAlgorithm.Sha256)));
        }
        LanguageVersionFacts.TryParse(options.GetValueOrDefault("language-version"), out var version);
        var key = module.Metadata.GetBlobContent(module.Metadata.GetAssemblyDefinition().PublicKey);
        var compiling = new CSharpCompilationOptions(
            Enum.Parse<OutputKind>(options["output-kind"]),
            moduleName: module.Metadata.GetString(module.Metadata.GetModuleDefinition().Name),
            checkOverflow: options.ContainsKey("checked"),
            allowUnsafe: true,
            cryptoPublicKey: key,
            publicSign: !key.IsEmpty,
            assemblyIdentityComparer: DesktopAssemblyIdentityComparer.Default,
            nullableContextOptions:
                Enum.Parse<NullableContextOptions>(options.GetValueOrDefault("nullable", "Disable")));
        var parsing =
            new CSharpParseOptions(version, preprocessorSymbols: options.GetValueOrDefault("define")?.Split(','))
            .WithFeatures([new("FileBasedProgram", "true"), new("InterceptorsNamespaces", "Microsoft")]);
        return ProjectInfo
            .Create(id, VersionStamp.Default, module.Name, module.Name, LanguageNames.CSharp,
                build.Assembly + ".csproj", build.Assembly,
                compiling, parsing, documents, metadataReferences: References(module, build.Folder, packs))
            .WithCompilationOutputInfo(default(CompilationOutputInfo).WithAssemblyPath(build.Assembly));
    }

    public static SourceText Text(byte[] data, SourceHashAlgorithm algorithm = SourceHashAlgorithm.Sha256) =>
        SourceText.From(data, data.Length, Encoding.UTF8, algorithm);

    public static DocumentInfo Document(ProjectId project, string path, SourceText text) => DocumentInfo.Create(
        DocumentId.CreateNewId(project), Path.GetFileName(path), filePath: path,
        loader: TextLoader.From(TextAndVersion.Create(text, VersionStamp.Create(), path)));

    static byte[]? Unpack(BlobReader? record)
    {
        if (record is not { } blob)
            return null;
        var size = blob.ReadInt32(); // which is 0 if it is not compressed
        var stored = blob.ReadBytes(blob.RemainingBytes);
        var data = size == 0 ? stored : new byte[size];
        if (size > 0)
            new DeflateStream(new MemoryStream(stored), CompressionMode.Decompress).ReadExactly(data);
        return data;
    }

    /// <summary>Finds each reference in a pack by its exact identity, or else by name beside the assembly.</summary>
    static List<MetadataReference> References(Module module, string folder, string[] packs)
    {
        List<MetadataReference> found = [];
        var blob = module.Record(EntityHandle.ModuleDefinition, ReferenceList) ?? default;
        while (blob.RemainingBytes > 0)
        {
            var (name, aliases) = (Module.ReadText(ref blob), Module.ReadText(ref blob));
            blob.Offset += 9; // its kind, time stamp and size
            var identity = blob.ReadGuid();
            var packed = packs.Select(it => Path.Combine(it, name))
                .Where(File.Exists).Select(it => AssemblyMetadata.CreateFromFile(it)).ToList();
            var beside = Path.Combine(folder, name);
            var metadata = packed.Find(it => it.GetModules()[0].GetModuleVersionId() == identity)
                ?? (File.Exists(beside)
                ? AssemblyMetadata.CreateFromImage(File.ReadAllBytes(beside))
                : packed.FirstOrDefault());
            if (metadata != null)
                found.Add(metadata.GetReference(
                    aliases: [.. aliases.Split(',', StringSplitOptions.RemoveEmptyEntries)], filePath: beside));
        }
        return found;
    }
}
