class Loop
{
    static int checksum(int count)
    {
        int total = 0, item; // @first
        for (int index = 0; index < count; index++)
        {
            item = index * 2; // @double
            // @comment
            total += item; // @add
        }
        return total; // @return
    }

    static void Main()
    {
        int result = checksum(60); // @call
        System.Console.WriteLine(result); // @print
    }
}
