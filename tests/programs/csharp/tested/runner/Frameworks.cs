using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Threading.Tasks;

public static class Runner
{
    public static IEnumerable<MethodInfo> Tests(Assembly assembly) =>
        assembly.GetTypes().SelectMany(it => it.GetMethods()).Where(it => it.IsDefined(typeof(Mark)));

    public static bool Passes(MethodInfo test)
    {
        try
        {
            (test.Invoke(Activator.CreateInstance(test.DeclaringType), null) as Task)?.GetAwaiter().GetResult();
            return true;
        }
        catch (Exception)
        {
            return false;
        }
    }
}

public class Mark : Attribute;

namespace Xunit
{
    public class FactAttribute : Mark { public Type[] SkipExceptions { get; set; } }
    public class TheoryAttribute : FactAttribute;
    public class EqualException(string message) : Exception(message);

    public static class Assert
    {
        public static void Equal(int expected, int actual)
        {
            if (expected != actual)
                throw new EqualException($"Values differ\nExpected: {expected}\nActual:   {actual}");
        }

        public static void Skip(string why) => throw new Exception("$XunitDynamicSkip$" + why);

        public static void Throws<T>(Action code)
        {
            try { code(); } catch (Exception error) when (error is T) { return; }
            throw new Exception("Nothing was thrown");
        }

        public static async Task ThrowsAsync<T>(Func<Task> code)
        {
            try { await code(); } catch (Exception) { return; }
            throw new Exception("Nothing was thrown");
        }
    }
}

namespace NUnit.Framework
{
    namespace Interfaces { public interface ISimpleTestBuilder; }
    public class TestAttribute : Mark, Interfaces.ISimpleTestBuilder;
    public class AssertionException : Exception;
    public class IgnoreException : Exception;
    public class SuccessException : Exception;
}

namespace Microsoft.VisualStudio.TestTools.UnitTesting
{
    public class TestMethodAttribute : Mark;
    public class AssertFailedException : Exception;
    public class AssertInconclusiveException : Exception;
    public class ExpectedExceptionBaseAttribute : Attribute;
    public class ExpectedExceptionAttribute(Type type) : ExpectedExceptionBaseAttribute { public Type Type => type; }
}
