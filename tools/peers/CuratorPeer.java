// Times Curator's InterProcessMutex for tools/compare, which describes the lines read and written.
// All sessions share this JVM, which favours Curator: it is compiled once and stays warm.

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Scanner;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.retry.RetryOneTime;

public final class CuratorPeer {
    private static final String SOLD = "/curator/sold";

    private final int sessions, threads, locks, holdMs, leadInMs, durationMs;
    private final boolean stock;
    private final CountDownLatch start = new CountDownLatch(1);
    private final Queue<Long> waitsNs = new ConcurrentLinkedQueue<>();
    private final AtomicLong sales = new AtomicLong();
    private long startNs, endNs;

    private CuratorPeer(Scanner in) {
        stock = in.next().equals("stock");
        sessions = in.nextInt();
        threads = in.nextInt();
        locks = in.nextInt();
        holdMs = in.nextInt();
        leadInMs = in.nextInt();
        durationMs = in.nextInt();
    }

    private static long readSold(CuratorFramework session) throws Exception {
        return Long.parseLong(new String(session.getData().forPath(SOLD), StandardCharsets.UTF_8));
    }

    private static byte[] bytes(long count) {
        return Long.toString(count).getBytes(StandardCharsets.UTF_8);
    }

    private Void contend(CuratorFramework session) throws Exception {
        start.await();
        for (long askedNs; (askedNs = System.nanoTime()) < endNs;) {
            String path = "/curator/lock-" + ThreadLocalRandom.current().nextInt(locks);
            InterProcessMutex mutex = new InterProcessMutex(session, path);
            mutex.acquire();
            if (stock) {
                session.setData().forPath(SOLD, bytes(readSold(session) + 1));
                sales.incrementAndGet();
            }
            long grantedNs = System.nanoTime();
            if (startNs <= grantedNs && grantedNs < endNs)
                waitsNs.add(grantedNs - askedNs);
            if (holdMs > 0 && grantedNs < endNs)
                Thread.sleep(holdMs);
            mutex.release();
        }
        return null;
    }

    private void run(String hosts) throws Exception {
        ExecutorService pool = Executors.newCachedThreadPool();
        List<CuratorFramework> opened = new ArrayList<>();
        List<Future<Void>> clients = new ArrayList<>();
        for (int i = 0; i < sessions; i++) {
            CuratorFramework session =
                CuratorFrameworkFactory.newClient(hosts, new RetryOneTime(100));
            session.start();
            session.blockUntilConnected();
            opened.add(session);
            for (int j = 0; j < threads; j++)
                clients.add(pool.submit(() -> contend(session)));
        }
        opened.get(0).create().orSetData().creatingParentsIfNeeded().forPath(SOLD, bytes(0));

        startNs = System.nanoTime() + leadInMs * 1_000_000L;
        endNs = startNs + durationMs * 1_000_000L;
        start.countDown();
        for (Future<Void> client : clients)
            client.get();
        if (readSold(opened.get(0)) != sales.get())
            throw new IllegalStateException("an update was lost");
        opened.forEach(CuratorFramework::close);
        pool.shutdown();
        System.out.println(waitsNs);
    }

    public static void main(String[] arguments) {
        try (Scanner in = new Scanner(System.in)) {
            while (in.hasNext())
                new CuratorPeer(in).run(arguments[0]);
        } catch (Exception e) {
            e.printStackTrace();
            System.exit(1);
        }
    }
}
