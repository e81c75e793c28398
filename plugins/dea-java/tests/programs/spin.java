class Spin {
    static int tick(int ticks) {
        return ticks + 1; // @tick
    }

    static int spin() throws InterruptedException {
        int ticks = 0;
        int running = 1;
        System.out.println("spinning");
        while (running != 0) {
            ticks = tick(ticks); // @loop
            Thread.sleep(2);
        }
        return 7;
    }

    public static void main(String[] args) throws InterruptedException {
        int result = spin(); // @spin
        System.out.println(result); // @after
    }
}
