using System.Collections;
using System.Reflection;
using System.Threading.Tasks;

/// <summary>Holds what the runtime and the debugger need to take one assembly's edits.</summary>
sealed record Update(
    Guid Module, byte[] Metadata, byte[] IL, byte[] Pdb, Dictionary<string, (int Old, int New)[]> MovedLines);

/// <summary>Calls Roslyn's Edit and Continue, as <c>dotnet watch</c> has it.</summary>
/// <remarks>
/// It is internal, and its signatures differ between SDKs, so arguments are chosen by their types. The wrapper that
/// <c>dotnet watch</c> calls only starts the session here, since it leaves out how lines have moved.
/// </remarks>
sealed class EditService
{
    const string Access = "Microsoft.CodeAnalysis.ExternalAccess";
    const BindingFlags Any = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static;

    // Not ChangeCustomAttributes: source generators and frameworks have read the old ones.
    static readonly ImmutableArray<string> Capabilities =
    [
        "Baseline", "AddMethodToExistingType", "AddStaticFieldToExistingType", "AddInstanceFieldToExistingType",
        "NewTypeDefinition", "UpdateParameters", "GenericUpdateMethod", "GenericAddMethodToExistingType",
        "GenericAddFieldToExistingType",
    ];

    readonly object wrapper, service;

    public EditService(Workspace workspace)
    {
        var type = Type.GetType($"{Access}.HotReload.Api.HotReloadService, {Access}.HotReload")
            ?? Type.GetType($"{Access}.Watch.Api.WatchHotReloadService, Microsoft.CodeAnalysis.Features")
            ?? throw new Refusal(
                "unavailable", "This SDK's Edit and Continue is not one that dea knows", "Use SDK 8, 9 or 10");
        Func<ValueTask<ImmutableArray<string>>> ask = () => new(Capabilities);
        var constructor = type.GetConstructors(Any).First(it => !it.IsStatic);
        wrapper = constructor.Invoke(
            Arguments(constructor, [workspace.Services, workspace.CurrentSolution.Services, Capabilities, ask]));
        Call(wrapper, "StartSessionAsync", workspace.CurrentSolution);
        service = Get(wrapper, "_encService")!;
    }

    /// <summary>
    /// Compares a solution with the last one committed. Updates stay pending until committed or discarded.
    /// </summary>
    public (List<Update> Updates, List<Diagnostic> Diagnostics) Emit(Solution solution)
    {
        var noActiveStatements = wrapper.GetType()
            .GetField("s_solutionActiveStatementSpanProvider", Any)!.GetValue(null)!;
        var results =
            Call(service, "EmitSolutionUpdateAsync", Get(wrapper, "_sessionId")!, solution, noActiveStatements)!;
        var listing = results.GetType().GetMethod("GetAllDiagnostics", Any)?.Name ?? "GetAllDiagnosticsAsync";
        var diagnostics = Call(results, listing, solution);
        var updates = Items(Get(results, "ModuleUpdates")!, "Updates").Select(it => new Update(
            (Guid)Get(it, "Module")!, Bytes(it, "MetadataDelta"), Bytes(it, "ILDelta"), Bytes(it, "PdbDelta"),
            Items(it, "SequencePoints").ToDictionary(
                file => (string)Get(file, "FileName")!,
                file => Items(file, "LineUpdates")
                    .Select(line => ((int)Get(line, "OldLine")!, (int)Get(line, "NewLine")!)).ToArray())));
        return (updates.ToList(), [.. (IEnumerable<Diagnostic>)diagnostics!]);
    }

    public void Commit() => Call(service, "CommitSolutionUpdate", Get(wrapper, "_sessionId")!);

    /// <summary>Forgets the pending updates. SDKs differ on whether a refused edit leaves any.</summary>
    public void Discard()
    {
        try
        {
            Call(service, "DiscardSolutionUpdate", Get(wrapper, "_sessionId")!);
        }
        catch (TargetInvocationException error) when (error.InnerException is InvalidOperationException)
        {
        }
    }

    static object? Get(object holder, string name) =>
        holder.GetType().GetProperty(name, Any)?.GetValue(holder)
            ?? holder.GetType().GetField(name, Any)?.GetValue(holder);

    static IEnumerable<object> Items(object holder, string name) => ((IEnumerable)Get(holder, name)!).Cast<object>();

    static byte[] Bytes(object holder, string name) => [.. (ImmutableArray<byte>)Get(holder, name)!];

    /// <summary>Calls a method, and waits for its result.</summary>
    static object? Call(object target, string name, params object[] offered)
    {
        var method = target.GetType()
            .GetMethods(Any).Where(it => it.Name == name).MinBy(it => it.GetParameters().Length)!;
        var result = method.Invoke(target, Arguments(method, offered));
        if ((result?.GetType().GetMethod("AsTask")?.Invoke(result, null) ?? result) is not Task task)
            return result;
        task.Wait();
        return Get(task, "Result");
    }

    /// <summary>Gives each parameter the argument of its type; or else an empty collection, or the default.</summary>
    static object?[] Arguments(MethodBase method, object[] offered) =>
        method.GetParameters().Select(it => it.ParameterType).Select(type =>
    {
        var collection = type.Name == "IImmutableSet`1"
            ? typeof(ImmutableHashSet<>).MakeGenericType(type.GenericTypeArguments)
            : type;
        return offered.FirstOrDefault(type.IsInstanceOfType) ?? collection.GetField("Empty")?.GetValue(null);
    }).ToArray();
}
