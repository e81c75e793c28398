var app = WebApplication.CreateBuilder(args).Build();
app.MapGet("/hello/{name}", (string name) =>
{
    string greeting = Environment.GetEnvironmentVariable("GREETING");
    return $"{greeting} {name}"; // @handler
});
app.MapGet("/share/{people}", (int people) =>
{
    return 100 / people; // @divide
});
app.MapGet("/later/{people}", async (int people) =>
{
    await Task.Delay(1);
    return 100 / people; // @later
});
app.Run();
