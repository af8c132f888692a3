import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.TreeMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.locks.ReentrantLock;

/** As troubles.c. */
public class Troubles {
    interface Work {
        void run() throws Exception;
    }

    static class Account {}

    static final Account savings = new Account(), current = new Account();
    static final ReentrantLock pool = new ReentrantLock(true);
    static final CountDownLatch both = new CountDownLatch(2);

    static void buildIndex() {
        TreeMap<Integer, Integer> index = new TreeMap<>();
        for (int i = 0; i < 20000; i++) index.put(i * 7919 % 10007, i);
    }

    static void writeLog() throws Exception {
        synchronized (savings) {
            Thread.sleep(5);
        }
    }

    static void borrowConnection() throws Exception {
        pool.lock();
        Thread.sleep(5);
        pool.unlock();
    }

    static void transfer(Account from, Account to) throws Exception {
        synchronized (from) {
            both.countDown();
            both.await();
            synchronized (to) {
                to.notify();
            }
        }
    }

    static void retryLater() throws Exception {
        Thread.sleep(50);
    }

    static void runTool() throws Exception {
        new ProcessBuilder("sleep", "0.3").start().waitFor();
    }

    static void repeat(int threads, Work work) {
        while (threads-- > 0)
            Executors.newSingleThreadExecutor().submit(() -> {
                while (true) work.run();
            });
    }

    public static void main(String[] arguments) throws Exception {
        ((ThreadPoolExecutor) Executors.newFixedThreadPool(4)).prestartAllCoreThreads();
        switch (arguments[0]) {
            case "compute" -> {
                for (int i = 0; i < 30; i++) buildIndex();
                repeat(1, Troubles::buildIndex);
            }
            case "convoy" -> repeat(6, Troubles::writeLog);
            case "reentrant" -> repeat(6, Troubles::borrowConnection);
            case "sleep" -> repeat(1, Troubles::retryLater);
            case "child" -> repeat(1, Troubles::runTool);
            default -> {
                repeat(1, () -> transfer(savings, current));
                repeat(1, () -> transfer(current, savings));
                both.await();
            }
        }
        ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        System.out.println("ready");
        listener.accept();
    }
}
