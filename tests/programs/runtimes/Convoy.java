/* Threads that queue for one monitor, beside one that computes. */
public class Convoy {
    static final Object shared = new Object();
    static volatile long sum;

    static void hold() {
        synchronized (shared) {
            try {
                Thread.sleep(20);
            } catch (InterruptedException unexpected) {
            }
        }
    }

    public static void main(String[] arguments) {
        for (int i = 0; i < 6; i++)
            new Thread(() -> {
                while (true)
                    hold();
            }).start();
        System.out.println("ready");
        while (true)
            sum++;
    }
}
