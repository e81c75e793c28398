global using System;
global using System.Collections.Generic;
global using System.Collections.Immutable;
global using System.IO;
global using System.Linq;
global using System.Reflection.Metadata;
global using Microsoft.CodeAnalysis;
global using Microsoft.CodeAnalysis.CSharp;
global using Microsoft.CodeAnalysis.CSharp.Syntax;
using System.Runtime.Loader;
using System.Text;
using System.Text.Json;

/// <summary>Answers dea's requests, one line of JSON each, with the Roslyn in the folders that it is given.</summary>
static class Program
{
    static readonly JsonSerializerOptions Json = new(JsonSerializerDefaults.Web);

    static void Main(string[] folders)
    {
        AssemblyLoadContext.Default.Resolving += (context, name) => folders
            .Select(folder => Path.Combine(folder, name.Name + ".dll"))
            .Where(File.Exists)
            .Select(context.LoadFromAssemblyPath)
            .FirstOrDefault();
        using var input = new StreamReader(Console.OpenStandardInput(), Encoding.UTF8);
        while (input.ReadLine() is string line)
        {
            var request = JsonDocument.Parse(line).RootElement;
            var id = request.GetProperty("id").GetInt32();
            object reply;
            try
            {
                reply = new { id, result = Answer(request.GetProperty("command").GetString(), request) };
            }
            catch (Exception error)
            {
                var cause = error.GetBaseException();
                var refusal = cause as Refusal
                    ?? new("internal", $"{cause.GetType().Name}: {cause.Message}", "Report it");
                reply = new { id, error = new { refusal.Code, refusal.Message, refusal.Hint, refusal.Details } };
            }
            Console.WriteLine(JsonSerializer.Serialize(reply, Json));
        }
    }

    static object? Answer(string? command, JsonElement request) => command switch
    {
        "expression" => Expressions.Compile(request.Deserialize<ExpressionRequest>(Json)!),
        "open" => Edits.Open(request.Deserialize<OpenRequest>(Json)!),
        "prepare" => Edits.Prepare(request.Deserialize<PrepareRequest>(Json)!),
        "commit" => Edits.Commit(),
        _ => throw new ArgumentException(command),
    };
}

/// <summary>Becomes a <c>DeaError</c>.</summary>
sealed class Refusal(string code, string message, string hint, params string[] details) : Exception(message)
{
    public string Code => code;
    public string Hint => hint;
    public string[] Details => details;
}
