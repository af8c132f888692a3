import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/** Usage: FixedWork THREADS. Those wait. For each byte of input, it computes and prints how long. */
public class FixedWork {
    static final int DEPTH = 30;
    static volatile long result;

    static void descend(int depth, Runnable work) {
        if (depth > 0)
            descend(depth - 1, work);
        else
            work.run();
    }

    static void idle(CountDownLatch started) {
        started.countDown();
        for (;;)
            LockSupport.park();
    }

    static void compute() {
        long sum = result;
        for (int i = 0; i < 300_000_000; i++)
            sum = sum * 31 + (sum >> 7);
        result = sum + 1;
    }

    public static void main(String[] arguments) throws Exception {
        var started = new CountDownLatch(Integer.parseInt(arguments[0]));
        for (long count = started.getCount(); count > 0; count--) {
            var thread = new Thread(() -> descend(DEPTH, () -> idle(started)));
            thread.setDaemon(true);
            thread.start();
        }
        started.await();
        do {
            long start = System.nanoTime();
            descend(DEPTH, FixedWork::compute);
            System.out.println(System.nanoTime() - start + "\nready");
        } while (System.in.read() >= 0);
    }
}
