/** Hot loops for the compiler, null checks that become SIGSEGV, threads, and garbage. */
public class Churn {
    static int length(String text) {
        try {
            return text.length();
        } catch (NullPointerException expected) {
            return -1;
        }
    }

    public static void main(String[] arguments) throws Exception {
        long[] sums = new long[3];
        Thread[] threads = new Thread[sums.length];
        for (int t = 0; t < threads.length; t++) {
            int self = t;
            threads[t] = new Thread(() -> {
                for (int i = 1; i <= 200_000; i++) {
                    sums[self] += length(i % 50_000 == 0 ? null : Integer.toString(i));
                    if (i % 1000 == 0)
                        sums[self] += new java.io.File("/").exists() ? 1 : 0;
                }
            });
            threads[t].start();
        }
        for (Thread thread : threads)
            thread.join();
        System.gc();
        System.out.println(java.util.Arrays.toString(sums));
    }
}
