using System;
using System.Diagnostics;
using System.Net.Sockets;
using System.Text;

namespace Dea;

/// <summary>Talks to `commands.py`: one connection for each message, which an answer of one byte may follow.</summary>
[DebuggerNonUserCode]
static class Server
{
    static readonly string Address = Environment.GetEnvironmentVariable("DEA_DOTNET_SOCKET") ?? "";

    public static int Ask(params string[] fields)
    {
        using Socket socket = Tell(fields);
        return Answer(socket);
    }

    public static Socket Tell(params string[] fields)
    {
        var socket = new Socket(AddressFamily.Unix, SocketType.Stream, ProtocolType.Unspecified);
        socket.Connect(new UnixDomainSocketEndPoint(Address));
        socket.Send(Encoding.ASCII.GetBytes(Encode(fields) + "\n"));
        return socket;
    }

    /// <summary>Waits for the answer. It is -1 if the server hangs up.</summary>
    public static int Answer(Socket socket)
    {
        var answer = new byte[1];
        return socket.Receive(answer) == 1 ? answer[0] : -1;
    }

    /// <summary>Joins texts as in a URL's query, so that no debugger has to escape anything in them.</summary>
    public static string Encode(params string[] fields) => string.Join('&', Array.ConvertAll(fields, Escape));

    static string Escape(string field)
    {
        var escaped = new StringBuilder();
        foreach (char it in Encoding.UTF8.GetBytes(field))
            escaped.Append(it is < ' ' or > '~' or '%' or '&' or '"' or '\\' ? $"%{(int)it:X2}" : it.ToString());
        return escaped.ToString();
    }
}
