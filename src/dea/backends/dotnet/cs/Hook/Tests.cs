using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Dea;

/// <summary>Knows the tests of xUnit, NUnit and MSTest, and the exceptions that do not fail them.</summary>
[DebuggerNonUserCode]
static class Tests
{
    const string NUnit = "NUnit.Framework.", MSTest = "Microsoft.VisualStudio.TestTools.UnitTesting.";
    const BindingFlags Any = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static;

    /// <summary>What the attributes derive from that mark a test, or a method that runs before or after one.</summary>
    static readonly string[] Marks =
    [
        "Xunit.FactAttribute", "Xunit.v3.IFactAttribute",
        NUnit + "Interfaces.ISimpleTestBuilder", NUnit + "Interfaces.ITestBuilder",
        NUnit + "SetUpAttribute", NUnit + "TearDownAttribute",
        NUnit + "OneTimeSetUpAttribute", NUnit + "OneTimeTearDownAttribute",
        MSTest + "TestMethodAttribute", MSTest + "TestInitializeAttribute", MSTest + "TestCleanupAttribute",
        MSTest + "ClassInitializeAttribute", MSTest + "ClassCleanupAttribute",
        MSTest + "AssemblyInitializeAttribute", MSTest + "AssemblyCleanupAttribute",
    ];

    /// <summary>The methods of a test class that a runner calls without a mark.</summary>
    static readonly string[] Lifetime = [".ctor", "InitializeAsync", "Dispose", "DisposeAsync"];

    static readonly string[] Skips =
    [
        "Xunit.SkipException", MSTest + "AssertInconclusiveException",
        NUnit + "IgnoreException", NUnit + "InconclusiveException", NUnit + "SuccessException",
    ];

    /// <summary>Finds the innermost test that a runner has called, and returns its depth.</summary>
    public static int Find(StackFrame[] stack, out MethodBase? test)
    {
        for (int depth = 0; depth < stack.Length; depth++)
        {
            test = AsWritten(stack[depth].GetMethod());
            // One that another test has called is only its helper.
            if (test is not null && IsTest(test) && !IsCalledByItsOwn(test, stack, depth))
                return depth;
        }
        test = null;
        return -1;
    }

    public static string Name(MethodBase test) => $"{test.DeclaringType!.FullName}.{test.Name.TrimStart('.')}";

    /// <summary>Says whether an exception that leaves a test fails it.</summary>
    public static bool Fails(MethodBase test, Exception exception)
    {
        if (IsAny(exception.GetType(), Skips) || exception.Message?.StartsWith("$XunitDynamicSkip$") == true)
            return false;
        foreach (CustomAttributeData attribute in test.GetCustomAttributesData())
            foreach (Type expected in ExpectedBy(attribute))
                if (expected.IsInstanceOfType(exception))
                    return false;
        return true;
    }

    /// <summary>Lists the types in MSTest's `ExpectedException`, or in the `SkipExceptions` of an xUnit fact.</summary>
    static List<Type> ExpectedBy(CustomAttributeData attribute)
    {
        var types = new List<Type>();
        if (IsAny(attribute.AttributeType, MSTest + "ExpectedExceptionBaseAttribute"))
            types.Add(attribute.ConstructorArguments is [{ Value: Type given }, ..] ? given : typeof(Exception));
        foreach (CustomAttributeNamedArgument named in attribute.NamedArguments)
            if (named is { MemberName: "SkipExceptions", TypedValue.Value: IEnumerable<CustomAttributeTypedArgument> all })
                foreach (CustomAttributeTypedArgument each in all)
                    types.Add((Type)each.Value!);
        return types;
    }

    static bool IsTest(MethodBase method)
    {
        if (IsMarked(method))
            return true;
        string name = method.Name[(method.Name.LastIndexOf('.') is > 0 and var dot ? dot + 1 : 0)..];
        return Array.IndexOf(Lifetime, name) >= 0 && Array.Exists(method.DeclaringType!.GetMethods(Any), IsMarked);
    }

    static bool IsMarked(MethodBase method)
    {
        foreach (CustomAttributeData attribute in method.GetCustomAttributesData())
            if (IsAny(attribute.AttributeType, Marks))
                return true;
        return false;
    }

    static bool IsCalledByItsOwn(MethodBase test, StackFrame[] stack, int depth) =>
        depth + 1 < stack.Length
        && !Handlers.IsStateMachine(stack[depth].GetMethod()!)
        && stack[depth + 1].GetMethod()?.Module == test.Module;

    /// <summary>Gives the async method for its state machine's `MoveNext`.</summary>
    static MethodBase? AsWritten(MethodBase? method)
    {
        if (method?.DeclaringType is not Type type)
            return null;
        if (!Handlers.IsStateMachine(method) || type.DeclaringType is not Type owner)
            return method;
        foreach (MethodInfo candidate in owner.GetMethods(Any | BindingFlags.DeclaredOnly))
            if (candidate.GetCustomAttribute<AsyncStateMachineAttribute>()?.StateMachineType.Name == type.Name)
                return candidate;
        return null;
    }

    static bool IsAny(Type type, params string[] names)
    {
        for (Type? it = type; it is not null; it = it.BaseType)
            if (Array.IndexOf(names, it.FullName) >= 0)
                return true;
        foreach (Type it in type.GetInterfaces())
            if (Array.IndexOf(names, it.FullName) >= 0)
                return true;
        return false;
    }
}
