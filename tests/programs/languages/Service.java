import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.FileInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Usage: Service MODE
 *
 *     report               is slow
 *     import               opens a file and keeps a buffer, 200 times
 *     leak                 prints its pid, and keeps buffers for ever
 *     stuck [JNI_LIBRARY]  prints its pid once it has deadlocked
 *     idle                 imports for each byte of input
 *     serve                the same, beside a busy HTTP server; -Dvirtual=true for virtual threads
 */
public class Service {
    static class Account {}

    static final Account savings = new Account();
    static final ReentrantLock ledger = new ReentrantLock();
    static final CountDownLatch bothHold = new CountDownLatch(2);
    static final List<ByteBuffer> cache = new ArrayList<>();
    static volatile int total;

    static void meet() {
        bothHold.countDown();
        while (bothHold.getCount() > 0)
            Thread.yield();
    }

    static void deposit() {
        synchronized (savings) {
            meet();
            ledger.lock();
        }
    }

    static void audit() {
        ledger.lock();
        meet();
        synchronized (savings) {
            total++;
        }
    }

    static void rest() {
        for (;;)
            LockSupport.park();
    }

    static int maybeRest(boolean should) {
        if (should)
            rest();
        return total;
    }

    static int inlined(boolean should) {
        return maybeRest(should) + 1;
    }

    static int compiled(boolean should) {
        return inlined(should) + 1;
    }

    static void warmThenRest() {
        for (int i = 0; i < 20_000; i++)
            total = compiled(false);
        compiled(true);
    }

    static native void throughC();

    /** By reflection, as this file must compile for Java 17. */
    static ThreadFactory threads() {
        try {
            if (!Boolean.getBoolean("virtual"))
                return Thread::new;
            Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
            var method = Class.forName("java.lang.Thread$Builder").getMethod("factory");
            return (ThreadFactory) method.invoke(builder);
        } catch (ReflectiveOperationException failure) {
            throw new RuntimeException(failure);
        }
    }

    static Thread start(String name, Runnable work) {
        Thread thread = threads().newThread(work);
        thread.setName(name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static boolean isStuck(Thread thread) {
        StackTraceElement[] frames = thread.getStackTrace();
        String top = frames.length > 0 ? frames[0].getMethodName() : "";
        return top.equals("park") || top.equals("audit") && thread.getState() == Thread.State.BLOCKED;
    }

    static void getStuck(String[] arguments) throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        threads.add(start("deposits-of-the-day", Service::deposit));
        threads.add(start("audit \u00e9\u20ac\ud83d\ude00 of the ledger", Service::audit));
        threads.add(start("warm", Service::warmThenRest));
        if (arguments.length > 1) {
            System.load(arguments[1]);
            threads.add(start("foreign", Service::throughC));
        }
        for (Thread thread : threads)
            while (!isStuck(thread))
                Thread.sleep(10);
        System.out.println(ProcessHandle.current().pid());
        rest();
    }

    static long checksum(String text) {
        long sum = 0;
        for (int round = 0; round < 40; round++)
            for (int i = 0; i < text.length(); i++)
                sum = sum * 31 + text.charAt(i);
        return sum;
    }

    static String render(int rows) {
        return IntStream.range(0, rows)
                .mapToObj(row -> String.format("<li>%d</li>", row))
                .sorted()
                .collect(Collectors.joining("\n"));
    }

    static void handle(HttpExchange exchange) throws IOException {
        String page = render(200);
        byte[] body = (page + checksum(page)).getBytes();
        exchange.sendResponseHeaders(200, body.length);
        exchange.getResponseBody().write(body);
        exchange.close();
    }

    static void ask(int port) {
        try {
            for (;;)
                try (var in = URI.create("http://127.0.0.1:" + port).toURL().openStream()) {
                    total += in.readAllBytes().length;
                }
        } catch (IOException failure) {
            throw new RuntimeException(failure);
        }
    }

    static void serve() throws IOException, InterruptedException {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        var server = HttpServer.create(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0), 0);
        server.createContext("/", Service::handle);
        server.setExecutor(Executors.newFixedThreadPool(2, threads()));
        server.start();
        start("client", () -> ask(server.getAddress().getPort()));
        while (total == 0)
            Thread.sleep(10);
    }

    static void readSettings() throws IOException {
        new FileInputStream("/dev/zero").close();
    }

    static void remember() {
        cache.add(ByteBuffer.allocateDirect(100_000));
    }

    static void importOrders() throws IOException {
        for (int i = 0; i < 200; i++) {
            readSettings();
            remember();
        }
    }

    static void leak() throws InterruptedException {
        System.out.println(ProcessHandle.current().pid());
        for (;; Thread.sleep(20))
            remember();
    }

    static void report() {
        String page = "order ".repeat(5000);
        for (int i = 0; i < 300; i++)
            total += checksum(page);
    }

    static void obey() throws IOException {
        System.out.println("ready");
        while (System.in.read() >= 0) {
            importOrders();
            System.out.println("done");
        }
        System.exit(0);
    }

    public static void main(String[] arguments) throws Exception {
        switch (arguments[0]) {
        case "report" -> report();
        case "import" -> importOrders();
        case "leak" -> leak();
        case "stuck" -> getStuck(arguments);
        case "serve" -> {
            serve();
            obey();
        }
        default -> obey();
        }
    }
}
