using System.Globalization;
using System.Text;
using Microsoft.CodeAnalysis.Emit;

sealed record OpenRequest(Build[] Builds, string[] Packs);

/// <param name="Assembly">As in its <see cref="Build"/>.</param>
/// <param name="Copy">A file with the new text.</param>
sealed record Edit(string Assembly, string Path, string Copy);

/// <param name="Output">The folder for the files that come of it.</param>
sealed record PrepareRequest(Edit[] Edits, string Output);

/// <param name="Built">A whole build of the new text, which is only ever read.</param>
/// <param name="Deltas">
/// The files of the metadata, the IL, the PDB and the moved lines; none if no code differs.
/// </param>
sealed record Change(string Assembly, string Built, string[] Deltas, Lambda[] Lambdas);

sealed record Prepared(List<Change> Changes, List<Function> Functions, List<string> Notes);

/// <summary>Turns edited source into the deltas that a running program takes.</summary>
static class Edits
{
    static EditService service = null!;
    static (Solution Solution, Dictionary<string, Lambdas> Lambdas) running, pending;
    static bool hasUpdates;

    /// <returns>The assemblies that can take edits.</returns>
    public static string[] Open(OpenRequest request)
    {
        var projects = request.Builds.Select(it => Projects.Read(it, request.Packs)).OfType<ProjectInfo>().ToList();
        ProjectInfo? Behind(MetadataReference reference) =>
            projects.Find(it =>
                it.AssemblyName == Path.GetFileNameWithoutExtension(((PortableExecutableReference)reference).FilePath));
        var linked = projects.Select(project => project
            .WithProjectReferences(project.MetadataReferences.Select(Behind)
                .OfType<ProjectInfo>().Select(it => new ProjectReference(it.Id)))
            .WithMetadataReferences(project.MetadataReferences.Where(it => Behind(it) == null)));
        var workspace = new AdhocWorkspace();
        workspace.AddSolution(SolutionInfo.Create(SolutionId.CreateNewId(), VersionStamp.Default, projects: linked));
        service = new EditService(workspace);
        running = (workspace.CurrentSolution,
            projects.ToDictionary(it => it.OutputFilePath!, it => Lambdas.Of(Module.Read(it.OutputFilePath!)!)));
        return [.. running.Lambdas.Keys];
    }

    /// <summary>Changes nothing that a later request sees, until <see cref="Commit"/>.</summary>
    public static Prepared Prepare(PrepareRequest request)
    {
        service.Discard();
        var (solution, prepared) = (running.Solution, new Prepared([], [], []));
        foreach (var edit in request.Edits)
        {
            var project = solution.Projects.First(it => it.OutputFilePath == edit.Assembly);
            var text = Projects.Text(File.ReadAllBytes(edit.Copy));
            var old = project.Documents.FirstOrDefault(it => it.FilePath == edit.Path);
            solution = old?.WithText(text).Project.Solution
                ?? solution.AddDocument(Projects.Document(project.Id, edit.Path, text));
            var fresh = solution.GetProject(project.Id)!.Documents.First(it => it.FilePath == edit.Path);
            prepared.Functions.AddRange(
                Functions.Edited(old?.GetSyntaxRootAsync().Result, fresh.GetSyntaxRootAsync().Result!));
        }
        var edited = solution.Projects.Where(project => request.Edits.Any(it => it.Assembly == project.OutputFilePath))
            .ToList();
        var builds = edited.ToDictionary(it => it.Id, it => BuildWhole(it, request.Output));

        var (updates, diagnostics) = service.Emit(solution);
        if (Describe(diagnostics, DiagnosticSeverity.Error) is [var first, ..] errors)
            throw new Refusal(
                "unsupported", first, "Nothing has changed. Undo that edit, or use session_restart", errors[1..]);
        prepared.Notes.AddRange(Describe(diagnostics.Where(it => it.Id.StartsWith("ENC")), DiagnosticSeverity.Warning));
        (pending, hasUpdates) = ((solution, new(running.Lambdas)), updates.Count > 0);
        foreach (var project in edited)
        {
            var assembly = project.OutputFilePath!;
            var metadata = Module.Read(assembly)!.Metadata;
            var update = updates.Find(it => it.Module == metadata.GetGuid(metadata.GetModuleDefinition().Mvid));
            if (update != null)
                pending.Lambdas[assembly] = running.Lambdas[assembly].After(update);
            prepared.Changes.Add(new(assembly, builds[project.Id], Write(update, builds[project.Id]),
                [.. pending.Lambdas[assembly].Known.Values]));
        }
        return prepared;
    }

    public static bool Commit()
    {
        if (hasUpdates)
            service.Commit();
        running = pending;
        return hasUpdates;
    }

    static string BuildWhole(Project project, string folder)
    {
        var path = Path.Combine(folder, Path.GetFileName(project.OutputFilePath!));
        using var assembly = File.Create(path);
        using var symbols = File.Create(Path.ChangeExtension(path, ".pdb"));
        var options =
            new EmitOptions(debugInformationFormat: DebugInformationFormat.PortablePdb, pdbFilePath: symbols.Name);
        var emitted = project.GetCompilationAsync().Result!.Emit(assembly, symbols, options: options);
        var errors = Describe(emitted.Diagnostics, DiagnosticSeverity.Error);
        if (errors.Length > 0)
            throw new Refusal("build_failed", $"The edit has {errors.Length} error{(errors.Length > 1 ? "s" : "")}",
                "Nothing has changed. Fix it, and reload again", errors);
        return path;
    }

    static string[] Describe(IEnumerable<Diagnostic> diagnostics, DiagnosticSeverity severity) => diagnostics
        .Where(it => it.Severity == severity)
        .Select(it =>
            (Where: it.Location.GetLineSpan(), Text: $"{it.Id} {it.GetMessage(CultureInfo.InvariantCulture)}"))
        .Select(it => it.Where.IsValid
            ? $"{Path.GetFileName(it.Where.Path)}:{it.Where.StartLinePosition.Line + 1} {it.Text}"
            : it.Text)
        .Distinct()
        .ToArray();

    /// <summary>Writes an update's files. That of the moved lines is in netcoredbg's format.</summary>
    static string[] Write(Update? update, string stem)
    {
        if (update == null)
            return [];
        var lines = new BlobBuilder();
        lines.WriteInt32(update.MovedLines.Count);
        foreach (var (file, moves) in update.MovedLines)
        {
            lines.WriteInt32(Encoding.UTF8.GetByteCount(file));
            lines.WriteUTF8(file);
            lines.WriteInt32(moves.Length);
            foreach (var number in moves.SelectMany(it => new[] { it.New, it.Old }))
                lines.WriteInt32(number);
        }
        string[] files = [$"{stem}.metadata", $"{stem}.il", $"{stem}.symbols", $"{stem}.lines"];
        foreach (var (file, data) in files.Zip([update.Metadata, update.IL, update.Pdb, lines.ToArray()]))
            File.WriteAllBytes(file, data);
        return files;
    }
}
