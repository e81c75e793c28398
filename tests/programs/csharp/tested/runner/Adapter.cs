using Microsoft.VisualStudio.TestPlatform.ObjectModel;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Adapter;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Logging;

[FileExtension(".dll"), DefaultExecutorUri(Id), ExtensionUri(Id)]
public class Adapter : ITestDiscoverer, ITestExecutor
{
    const string Id = "executor://small";

    public void DiscoverTests(IEnumerable<string> sources, IDiscoveryContext _, IMessageLogger log, ITestCaseDiscoverySink sink) { }

    public void RunTests(IEnumerable<TestCase> tests, IRunContext context, IFrameworkHandle handle) { }

    public void RunTests(IEnumerable<string> sources, IRunContext context, IFrameworkHandle handle)
    {
        var filter = context.GetTestCaseFilter(["FullyQualifiedName"], _ => TestCaseProperties.FullyQualifiedName);
        foreach (string source in sources)
            foreach (var method in Runner.Tests(System.Reflection.Assembly.LoadFrom(source)))
            {
                var test = new TestCase($"{method.DeclaringType}.{method.Name}", new Uri(Id), source);
                if (filter?.MatchTestCase(test, _ => test.FullyQualifiedName) != false)
                    handle.RecordResult(new TestResult(test) { Outcome = Runner.Passes(method) ? TestOutcome.Passed : TestOutcome.Failed });
            }
    }

    public void Cancel() { }
}
