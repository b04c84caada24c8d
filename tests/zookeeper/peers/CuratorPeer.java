import java.util.Scanner;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.locks.InterProcessLock;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.framework.recipes.locks.InterProcessReadWriteLock;
import org.apache.curator.retry.RetryOneTime;

/** Curator's locks behind the line protocol of interop.c. */
public class CuratorPeer {
    public static void main(String[] arguments) throws Exception {
        try (CuratorFramework client =
                CuratorFrameworkFactory.newClient(arguments[0], new RetryOneTime(100))) {
            client.start();
            InterProcessLock lock = null;
            for (Scanner input = new Scanner(System.in); input.hasNextLine(); ) {
                String[] words = input.nextLine().split(" ");
                if (words[0].equals("release")) {
                    lock.release();
                } else {
                    lock = words[0].equals("read")
                            ? new InterProcessReadWriteLock(client, words[1]).readLock()
                            : new InterProcessMutex(client, words[1]);
                    lock.acquire();
                }
                System.out.println();
            }
        }
    }
}
