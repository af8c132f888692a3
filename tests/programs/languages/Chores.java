import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** For each byte of input: computes, sleeps, writes, allocates, and waits for a monitor. */
public class Chores {
    static final List<ByteBuffer> kept = new ArrayList<>();
    static volatile long total;

    static void compute() {
        for (long end = System.nanoTime() + 30_000_000; System.nanoTime() < end;)
            for (int i = 0; i < 10_000; i++)
                total += i;
    }

    static void rest() {
        try {
            Thread.sleep(20);
        } catch (InterruptedException never) {
        }
    }

    static void save() throws IOException {
        try (var out = new FileOutputStream("/dev/null")) {
            out.write(new byte[1 << 16]);
        }
    }

    static void keep() {
        kept.add(ByteBuffer.allocateDirect(100_000));
    }

    static synchronized void contend() {
        rest();
    }

    public static void main(String[] arguments) throws Exception {
        System.out.println("ready");
        while (System.in.read() >= 0) {
            compute();
            save();
            keep();
            var rival = new Thread(Chores::contend);
            rival.start();
            contend();
            rival.join();
            System.out.println("done");
        }
    }
}
