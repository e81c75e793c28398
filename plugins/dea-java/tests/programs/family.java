import java.io.*;

class Family {
    public static void main(String[] args) throws IOException {
        Process child = new ProcessBuilder("setsid", "sh", "-c", "echo $$; exec sleep 600").start();
        System.out.println("child " + new BufferedReader(new InputStreamReader(child.getInputStream())).readLine());
        System.in.read(); // @wait
    }
}
