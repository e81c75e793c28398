using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;

namespace Dea;

/// <summary>
/// Works out from the methods on a stack whether an exception will be caught. While a method runs a `catch` or a
/// `finally`, its frame still gives the place in the `try`. Where that may be so, only the debugger knows.
/// </summary>
[DebuggerNonUserCode]
static class Handlers
{
    /// <summary>The most bytes that it takes to store an exception in a field and leave.</summary>
    const int StoreAndLeave = 15;

    /// <summary>What each place in a `try` has caught last in this thread, and from which callee.</summary>
    [ThreadStatic] static Dictionary<(MethodBase, int), (MethodBase? Callee, Type Type, int Id)>? caught;

    /// <summary>
    /// Looks at the frames from the innermost down to `depth`, where an async method's own catch does not count. Returns null if one of them
    /// catches it; else the blocks that would, if the debugger finds a frame in one, as `START END METHOD ASSEMBLY`.
    /// </summary>
    public static List<string>? Unless(Exception exception, StackFrame[] stack, int depth)
    {
        var doubts = new List<string>();
        MethodBase? callee = null;
        for (int index = 0; index <= depth; index++)
        {
            if (stack[index].GetMethod() is not { DeclaringType: { } type } method || type.FullName == "System.Runtime.EH")
                continue;
            if (Catches(exception, method, stack[index].GetILOffset(), callee, isLast: index == depth, doubts))
                return null;
            callee = method;
        }
        return doubts;
    }

    /// <summary>Says whether an async method has a handler of its own for an exception, around any of its lines.</summary>
    public static bool MayCatch(Exception exception, MethodBase method) =>
        Catches(exception, method, offset: -1, callee: null, isLast: true, doubts: null);

    public static bool IsStateMachine(MethodBase method) =>
        method.Name == "MoveNext" && typeof(IAsyncStateMachine).IsAssignableFrom(method.DeclaringType);

    public static bool IsUsers(MethodBase method) =>
        method.Module.Assembly.GetCustomAttribute<DebuggableAttribute>()?.IsJITOptimizerDisabled == true;

    static bool Catches(Exception exception, MethodBase method, int offset, MethodBase? callee, bool isLast, List<string>? doubts)
    {
        if (method.Name == ".cctor") // the runtime throws a TypeInitializationException in its place
            return true;
        if (method.GetMethodBody() is not MethodBody body)
            return false;
        bool isAsync = IsStateMachine(method);
        var clauses = new List<ExceptionHandlingClause>(body.ExceptionHandlingClauses);
        if (isAsync && isLast)
            clauses.RemoveAt(clauses.Count - 1); // which hands the exception to the task
        var matching = clauses.FindAll(it => CaughtType(it, method, body, isAsync)?.IsInstanceOfType(exception) == true);
        if (doubts is null)
            return matching.Count > 0;
        var around = matching.FindAll(it => offset < 0 || IsWithin(offset, it.TryOffset, it.TryLength));
        bool inHandler = matching.Exists(it => clauses.Exists(outer => IsWithin(it.TryOffset, outer.HandlerOffset, outer.HandlerLength)));
        bool rethrows = false;
        if (around.Count > 0)
            inHandler |= FollowsACatch(exception, (method, offset), callee, out rethrows);
        if (!inHandler)
            return around.Count > 0;
        if (!IsUsers(method))
            return !rethrows || around.Count > 1; // a debugger gives no place in a library
        foreach (ExceptionHandlingClause it in matching)
            doubts.Add($"{it.TryOffset} {it.TryOffset + it.TryLength} {method.MetadataToken & 0xFFFFFF} {method.Module.Name}");
        return false;
    }

    /// <summary>Says whether a place has caught an exception before, and this one is not just another of the same.</summary>
    static bool FollowsACatch(Exception exception, (MethodBase, int) place, MethodBase? callee, out bool rethrows)
    {
        bool known = (caught ??= new()).TryGetValue(place, out var last);
        bool again = known && (last.Id == Id(exception) || last.Id == Id(exception.InnerException));
        caught[place] = (callee, exception.GetType(), Id(exception));
        rethrows = again && callee is null;
        return again || (known && (last.Callee != callee || last.Type != exception.GetType()));
    }

    public static int Id(Exception? exception) => RuntimeHelpers.GetHashCode(exception!);

    static bool IsWithin(int offset, int start, int length) => offset >= start && offset < start + length;

    static Type? CaughtType(ExceptionHandlingClause clause, MethodBase method, MethodBody body, bool isAsync) =>
        clause.Flags switch
        {
            ExceptionHandlingClauseOptions.Clause when isAsync && IsFinally(clause, body) => null,
            ExceptionHandlingClauseOptions.Clause => Closed(clause.CatchType),
            ExceptionHandlingClauseOptions.Filter => FilteredType(clause, method, body.GetILAsByteArray()!),
            _ => null,
        };

    /// <summary>Recognises a `finally` that awaits, as in `await using`: it is a catch that only keeps the exception.</summary>
    static bool IsFinally(ExceptionHandlingClause clause, MethodBody body) =>
        clause.CatchType == typeof(object)
        && clause.HandlerLength <= StoreAndLeave
        && body.GetILAsByteArray()![clause.HandlerOffset] != OpCodes.Pop.Value;

    /// <summary>Reads the type that a `catch (T) when (...)` tests first. What the rest will say is not known yet.</summary>
    static Type FilteredType(ExceptionHandlingClause clause, MethodBase method, byte[] code)
    {
        if (code[clause.FilterOffset] != OpCodes.Isinst.Value)
            return typeof(object);
        Type[]? own = method.IsGenericMethod ? method.GetGenericArguments() : null;
        int token = BitConverter.ToInt32(code, clause.FilterOffset + 1);
        return Closed(method.Module.ResolveType(token, method.DeclaringType!.GetGenericArguments(), own));
    }

    /// <summary>A stack does not say what a type parameter stands for.</summary>
    static Type Closed(Type? type) => type is null || type.ContainsGenericParameters ? typeof(object) : type;
}
